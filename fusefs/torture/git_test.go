package torture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// racedFile is saved and read while git works on it.
type racedFile struct {
	name string
	*editions
	// save is nil for a file that no editor changes.
	save  saver
	check func(view string) error
}

// gitRace is a mounted repository.
type gitRace struct {
	*mounttest.Tree
	files    []racedFile
	switched *editions
	// ids are the blobs that git may find.
	ids []string
	// alone makes the gits take turns, with a pause in which the kernel's caches fill again.
	alone bool
	turn  sync.Mutex
}

func TestGitRace(t *testing.T) {
	for name, alone := range map[string]bool{"many gits": false, "one git at a time": true} {
		t.Run(name, func(t *testing.T) {
			g := newGitRace(t, alone)
			c := newCrowd(g.Tree)
			for _, file := range g.files {
				g.editAndRead(c, file)
			}
			g.runGit(c)
			time.Sleep(*gitTime / 2)
			c.stop()
			g.Run(g.Source, `git fsck --no-dangling`)
			wantNoTemps(g.Tree)
		})
	}
}

func newGitRace(t *testing.T, alone bool) *gitRace {
	// git stats a tracked file before it opens it, and fails on any file system if it
	// has changed size in between. So only the steady editions, of one size, are
	// tracked; the varied ones are for hash-object, which opens first.
	steady, varied := newEditions("gbk,crlf", 90, 90, 90), newEditions("gbk,crlf", 3, 900, 70)
	// git writes each of these in one piece.
	switched := newEditions("gbk,crlf", fewLines...)
	g := &gitRace{Tree: mounttest.New(t, nil), switched: switched, alone: alone}
	turning := newEditions("gbk", 0, 70)
	turning.views[0] = strings.Repeat("// still ASCII.\n", 8)
	turning.stored[0] = turning.views[0]
	g.files = []racedFile{
		{"steady/overwritten.c", steady, overwrite, steady.lines},
		{"steady/truncated.c", steady, overwriteThenTruncate, steady.lines},
		{"steady/renamed.c", steady, tempAndRename, steady.whole},
		{"varied/overwritten.c", varied, overwrite, varied.lines},
		{"varied/renamed.c", varied, tempAndRename, varied.whole},
		{"varied/turning.c", turning, g.turnLegacy(turning), func(view string) error { return turningLines(view, turning) }},
		{"quiet.c", varied, nil, varied.whole},
		{"switched.c", switched, nil, switched.lines},
	}
	for _, file := range g.files {
		g.Put(file.name, file.bytes(0))
	}
	for _, stored := range slices.Concat(steady.stored, varied.stored, turning.stored) {
		g.Put("../blob", stored)
		g.ids = append(g.ids, strings.TrimSpace(g.Run(g.Root, `git hash-object blob`)))
	}
	g.Run(g.Source, `git init -q . && git config gc.auto 0 && echo /varied > .git/info/exclude`)
	for edition, stored := range switched.stored {
		g.Put("switched.c", stored)
		g.Run(g.Source, fmt.Sprintf(`git add . && git commit -qm edition && git tag v%d`, edition))
	}
	g.Mount()
	return g
}

// turnLegacy saves over a file that is made plain ASCII again behind the mount,
// so that git and the readers share one node until it gains other text.
func (g *gitRace) turnLegacy(e *editions) saver {
	return func(path, text string) error {
		if text == e.view(0) {
			return tempAndRename(g.Behind("varied/turning.c"), text)
		}
		return overwrite(path, text)
	}
}

// turningLines accepts any lines of the second edition, after some of the first or none.
func turningLines(view string, e *editions) error {
	if strings.HasPrefix(view, e.view(0)) {
		view = e.view(1)[:len(e.view(0))] + view[len(e.view(0)):]
	}
	return e.lines(view)
}

func (g *gitRace) editAndRead(c *crowd, file racedFile) {
	path := g.In(file.name)
	if file.save != nil {
		c.repeat("save "+file.name, func(turn int) error {
			time.Sleep(time.Duration(turn%7*4) * time.Millisecond) // lets the kernel's caches fill
			return file.save(path, file.view(turn))
		})
	}
	c.repeat("read "+file.name, func(turn int) error {
		time.Sleep(time.Duration(turn%5*2) * time.Millisecond)
		info, err := os.Stat(path)
		if err == nil && info.Size()%lineSize != 0 {
			return fmt.Errorf("stat gave %d bytes, which no view has", info.Size())
		}
		if err == nil {
			err = readAndCheck(path, turn, file.check)
		}
		if file.name == "switched.c" && errors.Is(err, fs.ErrNotExist) {
			return nil // git checkout unlinks it first
		}
		return err
	})
}

func (g *gitRace) runGit(c *crowd) {
	hash, staged := []string{"hash-object"}, []string{"rev-parse", ":quiet.c"}
	for _, file := range g.files {
		if file.name != "switched.c" {
			hash = append(hash, file.name)
		}
		if strings.HasPrefix(file.name, "steady/") {
			staged = append(staged, ":"+file.name)
		}
	}
	c.repeat("git hash-object", func(int) error { return g.wantBlobs(hash...) })
	c.repeat("git status", func(int) error {
		// Another git changes the size of switched.c, which this one could meet on any file system.
		out, err := g.git("--no-optional-locks", "status", "--porcelain", "--", ":!switched.c")
		if strings.Contains(out, "quiet.c") {
			return fmt.Errorf("git saw a change that nobody made: %q", out)
		}
		return err
	})
	// These take the index's lock, so they take turns.
	c.repeat("git add, diff and checkout", func(turn int) error {
		_, added := g.git("add", "-u", "steady", "quiet.c")
		return errors.Join(added, g.wantBlobs(staged...), g.diff(), g.checkOut(turn%len(g.switched.stored)))
	})
}

// wantBlobs runs a git that prints object ids.
func (g *gitRace) wantBlobs(args ...string) error {
	out, err := g.git(args...)
	for i, id := range strings.Fields(out) {
		if !slices.Contains(g.ids, id) {
			return fmt.Errorf("git %s %s: %s is no edition's stored bytes", args[0], args[i+1], id)
		}
	}
	return err
}

func (g *gitRace) diff() error {
	out, err := g.git("diff", "--", "steady", "quiet.c")
	for _, sign := range []string{"读取", "quiet.c", "Binary", "No newline"} {
		if strings.Contains(out, sign) {
			return fmt.Errorf("git diff got the view or its size: %q is in %.300q", sign, out)
		}
	}
	return err
}

func (g *gitRace) checkOut(edition int) error {
	if _, err := g.git("checkout", "-q", fmt.Sprint("v", edition), "--", "switched.c"); err != nil {
		return err
	}
	view, err1 := readFile(g.In("switched.c"))
	stored, err2 := readFile(g.Behind("switched.c"))
	if view != g.switched.view(edition) || stored != g.switched.bytes(edition) {
		return errors.Join(fmt.Errorf("edition %d was checked out as %s, and reads %s", edition, sketch(stored), sketch(view)), err1, err2)
	}
	return nil
}

// git runs in the mount, and counts a warning as a failure.
func (g *gitRace) git(args ...string) (string, error) {
	if g.alone {
		g.turn.Lock()
		defer g.turn.Unlock()
		time.Sleep(10 * time.Millisecond)
	}
	var warnings strings.Builder
	cmd := exec.Command("git", append([]string{"-C", g.Dir}, args...)...)
	cmd.Env, cmd.Stderr = g.Env, &warnings
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 {
		return "", errors.Join(fmt.Errorf("git %s: %s", args[0], &warnings), err)
	}
	return string(out), nil
}

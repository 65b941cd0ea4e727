package torture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/internal/mounttest"
)

// gitRace is a repository whose files are saved and read while git works on it.
type gitRace struct {
	*mounttest.Tree
	// The editions of steady have one size, since git add and git diff stat a
	// file before they open it and fail on any file system if it has changed size.
	steady, varied *editions
}

// raced are the files that are saved, and how.
var raced = map[string]saver{"overwritten.c": overwrite, "renamed.c": tempAndRename, "linked.c": overwriteThenTruncate}

func TestGitRace(t *testing.T) {
	g := gitRace{mounttest.New(t, nil), newEditions("gbk,crlf", 90, 90, 90), newEditions("gbk,crlf", 3, 900, 70)}
	for name := range raced {
		g.Put("steady/"+name, g.steady.bytes(0))
		g.Put("varied/"+name, g.varied.bytes(0))
	}
	g.Put("quiet.c", g.varied.bytes(1))
	g.Run(g.Source, `git init -q . && git config gc.auto 0 && ln steady/linked.c .git/link`)
	for edition, stored := range g.varied.stored {
		g.Put("switched.c", stored)
		g.Run(g.Source, fmt.Sprintf(`git add . && git commit -qm edition && git tag v%d`, edition))
	}
	g.Mount()

	c := newCrowd(g.Tree)
	g.edit(c)
	g.read(c)
	g.runGit(c)
	time.Sleep(*gitTime)
	c.stop()

	g.Run(g.Source, `git fsck --no-dangling`)
	g.Want("quiet.c", g.varied.view(1), g.varied.bytes(1))
	wantNoTemps(g.Tree)
}

func (g gitRace) edit(c *crowd) {
	for dir, e := range map[string]*editions{"steady/": g.steady, "varied/": g.varied} {
		for name, save := range raced {
			c.repeat("save "+dir+name, func(turn int) error {
				time.Sleep(time.Duration(turn%8) * time.Millisecond) // lets the kernel's caches fill
				return save(g.In(dir+name), e.view(turn))
			})
		}
	}
}

func (g gitRace) read(c *crowd) {
	checks := map[string]func(string) error{
		"quiet.c": g.varied.whole, "steady/renamed.c": g.steady.whole, "varied/renamed.c": g.varied.whole,
		"steady/overwritten.c": g.steady.lines, "varied/overwritten.c": g.varied.lines, "steady/linked.c": g.steady.lines,
		"switched.c": g.varied.lines,
	}
	for name, check := range checks {
		c.repeat("read "+name, func(turn int) error {
			time.Sleep(time.Duration(turn%3) * time.Millisecond)
			info, err := os.Stat(g.In(name))
			if err == nil && info.Size()%lineSize != 0 {
				return fmt.Errorf("stat gave %d bytes, which no view has", info.Size())
			}
			if err == nil {
				err = readAndCheck(g.In(name), turn, check)
			}
			if name == "switched.c" && errors.Is(err, fs.ErrNotExist) {
				return nil // git checkout unlinks it first
			}
			return err
		})
	}
}

func (g gitRace) runGit(c *crowd) {
	var ids []string
	for _, stored := range slices.Concat(g.steady.stored, g.varied.stored) {
		g.Put("../blob", stored)
		ids = append(ids, strings.TrimSpace(g.Run(g.Root, `git hash-object blob`)))
	}
	wantStored := func(args ...string) error {
		out, err := g.git(args...)
		for id := range strings.FieldsSeq(out) {
			if err == nil && !slices.Contains(ids, id) {
				err = fmt.Errorf("git %s: %s is no edition's stored bytes, in %q", args, id, out)
			}
		}
		return err
	}
	for name := range raced {
		c.repeat("git hash-object "+name, func(int) error { return wantStored("hash-object", "steady/"+name, "varied/"+name, "quiet.c") })
	}
	c.repeat("git status", func(int) error {
		out, err := g.git("--no-optional-locks", "status", "--porcelain")
		if strings.Contains(out, "quiet.c") {
			return fmt.Errorf("git saw a change that nobody made: %q", out)
		}
		return err
	})
	// These take the index's lock, so they take turns.
	c.repeat("git add, diff and checkout", func(turn int) error {
		_, added := g.git("add", "-u", "steady", "quiet.c")
		staged := wantStored("rev-parse", ":steady/overwritten.c", ":steady/renamed.c", ":steady/linked.c", ":quiet.c")
		return errors.Join(added, staged, g.diff(), g.checkOut(turn%len(g.varied.stored)))
	})
}

func (g gitRace) diff() error {
	out, err := g.git("diff", "--", "steady", "quiet.c")
	for _, sign := range []string{"读取", "quiet.c", "Binary", "No newline"} {
		if strings.Contains(out, sign) {
			return fmt.Errorf("git diff got the view or its size: %q is in %.300q", sign, out)
		}
	}
	return err
}

func (g gitRace) checkOut(edition int) error {
	if _, err := g.git("checkout", "-q", fmt.Sprint("v", edition), "--", "switched.c"); err != nil {
		return err
	}
	view, err1 := readFile(g.In("switched.c"))
	stored, err2 := readFile(g.Behind("switched.c"))
	if view != g.varied.view(edition) || stored != g.varied.bytes(edition) {
		return errors.Join(fmt.Errorf("edition %d was checked out as %s, and reads %s", edition, sketch(stored), sketch(view)), err1, err2)
	}
	return nil
}

// git runs in the mount, and counts a warning as a failure.
func (g gitRace) git(args ...string) (string, error) {
	var warnings strings.Builder
	cmd := exec.Command("git", append([]string{"-C", g.Dir}, args...)...)
	cmd.Env, cmd.Stderr = g.Env, &warnings
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 {
		return "", errors.Join(fmt.Errorf("git %s: %s", args, &warnings), err)
	}
	return string(out), nil
}

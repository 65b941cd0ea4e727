package torture

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// victim is a file that is being saved when the server is killed.
type victim struct {
	name string
	save saver
	// content is the text after a number of saves, and written what that save writes.
	content, written func(turn int) string
	linked           bool
	// done counts the saves that returned.
	done atomic.Int64
}

func rewritten(name string, save saver, e *editions, linked bool) *victim {
	return &victim{name: name, save: save, content: e.view, written: e.view, linked: linked}
}

func appended(name string, lines int) *victim {
	written := func(turn int) string { return strings.Repeat(line(0, turn), lines) }
	content := func(turn int) string {
		var text strings.Builder
		for i := range turn + 1 {
			text.WriteString(written(i))
		}
		return text.String()
	}
	return &victim{name: name, save: appendTo, content: content, written: written}
}

// victimGroups are saved side by side, a group at a time.
var victimGroups = []struct {
	name string
	make func() []*victim
}{
	{"small", func() []*victim {
		// Only the remembered form says that the last two of these are GBK with CRLF.
		e := newEditions(victimForm, fewLines...)
		e.views = append(e.views, "状态", "int ascii;")
		return []*victim{
			rewritten("overwritten.c", overwrite, e, false), rewritten("truncated.c", overwriteThenTruncate, e, false),
			rewritten("renamed.c", tempAndRename, e, false), rewritten("linked.c", overwrite, e, true),
		}
	}},
	{"append", func() []*victim { return []*victim{appended("short.log", 1), appended("long.log", 500)} }},
	{"large", func() []*victim {
		e := newEditions(victimForm, 9000, 6000, 12_000)
		return []*victim{rewritten("overwritten.c", overwrite, e, false), rewritten("renamed.c", tempAndRename, e, false)}
	}},
	{"large-linked", func() []*victim {
		return []*victim{rewritten("linked.c", overwrite, newEditions(victimForm, 9000, 6000, 12_000), true)}
	}},
}

const victimForm = "gbk,crlf"

func TestKill(t *testing.T) {
	// A new tree now and then keeps the logs and the undo history small.
	const killsPerTree = 25
	each := (*kills + len(victimGroups) - 1) / len(victimGroups)
	for _, group := range victimGroups {
		for first := 0; first < each; first += killsPerTree {
			t.Run(fmt.Sprint(group.name, "/", first), func(t *testing.T) {
				tree, victims := mounttest.New(t, nil), group.make()
				for _, v := range victims {
					tree.Put(v.name, mounttest.Encode(victimForm, v.content(0)))
					if v.linked {
						must(t, os.Link(tree.Behind(v.name), tree.Behind(v.name+".link")))
					}
				}
				tree.Mount()
				for kill := first; kill < min(each, first+killsPerTree) && !t.Failed(); kill++ {
					killDuringSaves(tree, victims, kill, kill%5 == 2)
				}
			})
		}
	}
}

func killDuringSaves(tree *mounttest.Tree, victims []*victim, kill int, orderly bool) {
	r, c := random(kill), newCrowd(tree)
	// Going by a descriptor keeps the writers out of the bare folder once the mount is gone.
	dir := hold(tree, ".", os.O_RDONLY)
	var killed atomic.Bool
	start, before := time.Now(), victims[0].done.Load()
	for _, v := range victims {
		c.running.Go(func() {
			// Programs do not know that the end is coming, so they save until that fails.
			for {
				if err := v.save(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), v.name), v.written(int(v.done.Load())+1)); err != nil {
					if !killed.Load() {
						c.count("save "+v.name, err)
					}
					return
				}
				v.done.Add(1)
			}
		})
	}
	// One save shows how long they take here. The kill comes anywhere in the next two.
	tree.Eventually("a save returned", func() bool { return victims[0].done.Load() > before || tree.T.Failed() })
	pause := time.Duration(r.Int64N(2 * int64(time.Since(start))))
	if kill%2 == 0 {
		time.Sleep(pause)
	} else {
		awaitChange(tree.Behind(victims[0].name), 2*time.Since(start))
	}
	killed.Store(true)
	if orderly {
		tree.Stop()
	} else {
		tree.Kill()
	}
	c.stop()
	_ = dir.Close() // its server is gone
	for _, v := range victims {
		// The program's own temp file is not the mount's to remove.
		must(tree.T, os.RemoveAll(tree.Behind(v.name+".new")))
	}

	if orderly {
		wantNoTemps(tree)
	}
	byCommand := kill%3 == 0
	if byCommand {
		tree.Run(tree.Source, "utf8fs scan . >/dev/null")
	} else {
		tree.Mount()
	}
	wantNoTemps(tree)
	for _, v := range victims {
		v.settle(tree)
	}
	if byCommand {
		tree.Mount()
	}
	for _, v := range victims {
		text := v.content(int(v.done.Load()))
		tree.Want(v.name, text, mounttest.Encode(victimForm, text))
		if v.linked {
			tree.Want(v.name+".link", text, mounttest.Encode(victimForm, text))
		}
	}
}

// awaitChange returns the moment a file is first touched, which is the worst for a kill.
func awaitChange(path string, limit time.Duration) {
	old, _ := os.Stat(path)
	for start := time.Now(); old != nil && time.Since(start) < limit; {
		if now, err := os.Stat(path); err != nil || !now.ModTime().Equal(old.ModTime()) {
			return
		}
	}
}

// settle finds out whether the save that was cut off took effect. One that had returned must have.
func (v *victim) settle(tree *mounttest.Tree) {
	done, stored := int(v.done.Load()), tree.Stored(v.name)
	switch stored {
	case mounttest.Encode(victimForm, v.content(done)):
	case mounttest.Encode(victimForm, v.content(done+1)):
		v.done.Add(1)
	default:
		logRefusals(tree.T, tree)
		tree.T.Fatalf("%s is neither old nor new after %d saves: %s", v.name, done, sketch(stored))
	}
}

// A kill would lose a file that is saved like this, on any file system. An orderly end must not.
func TestStopDuringUnlinkAndCreate(t *testing.T) {
	v := rewritten("a.c", unlinkAndCreate, newEditions(victimForm, fewLines...), false)
	tree := mounttest.Mounted(t, mounttest.Files{v.name: mounttest.Encode(victimForm, v.content(0))})
	for kill := range *kills / 4 {
		killDuringSaves(tree, []*victim{v}, kill, true)
	}
}

package torture

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/internal/mounttest"
)

// onEachMount runs a test for a converted and a plain file, on both kinds of mount.
func onEachMount(t *testing.T, test func(t *testing.T, form string, flags ...string)) {
	for _, form := range []string{"gbk,crlf", "utf-8"} {
		t.Run("writable/"+form, func(t *testing.T) { test(t, form) })
		t.Run("read-only/"+form, func(t *testing.T) { test(t, form, "--read-only") })
	}
}

// unlessReplaced passes the error of a reader whose file was replaced behind a
// read-only mount. That mount is not told of opens, so like NFS it cannot hold the old file.
func unlessReplaced(readOnly bool, err error) error {
	if readOnly && errors.Is(err, syscall.ESTALE) {
		return nil
	}
	return err
}

// A change is complete before the file is read again, with its old pages and size in the kernel.
func TestChangeBehindShowsWhole(t *testing.T) {
	onEachMount(t, func(t *testing.T, form string, flags ...string) {
		e, r := newEditions(form, 3, 70, 70, 20, 150, 5300, 64), random(0)
		tree := mounttest.Mounted(t, mounttest.Files{"a.c": e.bytes(0)}, flags...)
		const inPlace = 2
		ways := []saver{overwrite, overwriteThenTruncate, tempAndRename, unlinkAndCreate}
		old := e.view(0)
		for turn := range *changes {
			edition, way := r.IntN(len(e.views)), r.IntN(len(ways))
			must(t, ways[way](tree.Behind("a.c"), e.bytes(edition)))
			tree.Eventually("the change showed", func() (shown bool) {
				must(t, unlessReplaced(len(flags) > 0, readAndCheck(tree.In("a.c"), turn, func(got string) error {
					// Only a writable mount checks the source at each open.
					shown = got == e.view(edition)
					if late := got == old || way < inPlace && overtaken(got, old, e.view(edition)); !shown && (!late || len(flags) == 0) {
						return fmt.Errorf("change %d, way %d: read %s\nwas %s\nis %s", turn, way, sketch(got), sketch(old), sketch(e.view(edition)))
					}
					return nil
				})))
				return shown
			})
			old = e.view(edition)
		}
	})
}

// overtaken reports whether got is what a reader gets if a rewrite in place
// comes in the middle of its reading: some of the old text, and all the rest of the new.
func overtaken(got, old, now string) bool {
	at := 0
	for at+lineSize <= min(len(got), len(old)) && got[at:at+lineSize] == old[at:at+lineSize] {
		at += lineSize
	}
	return got[at:] == now[min(at, len(now)):]
}

// Each change is one system call, so a reader of the source itself would always get whole lines.
func TestChangesBehindRaceReaders(t *testing.T) {
	onEachMount(t, func(t *testing.T, form string, flags ...string) {
		varied, steady := newEditions(form, 3, 70, 20, 150, 5300), newEditions(form, 70, 70, 70)
		log, storedLine := varied.bytes(4), len(varied.bytes(0))/3
		tree := mounttest.Mounted(t, mounttest.Files{
			"replaced.c": varied.bytes(0), "rewritten.c": steady.bytes(0), "grown.c": log[:3*storedLine], "shrunk.c": log,
		}, flags...)
		c := newCrowd(tree)
		checks := map[string]func(string) error{"replaced.c": varied.whole, "rewritten.c": steady.lines, "grown.c": varied.lines, "shrunk.c": varied.lines}
		for name, check := range checks {
			for range 2 {
				c.repeat("read "+name, func(turn int) error {
					return unlessReplaced(len(flags) > 0 && name == "replaced.c", readAndCheck(tree.In(name), turn, check))
				})
			}
		}
		turns := min(*changes, 5000)
		for turn := range *changes {
			c.count("replace", tempAndRename(tree.Behind("replaced.c"), varied.bytes(turn)))
			c.count("rewrite", writeFile(tree.Behind("rewritten.c"), 0, steady.bytes(turn)))
			if turn < turns {
				c.count("grow", appendTo(tree.Behind("grown.c"), log[(3+turn)*storedLine:][:storedLine]))
				c.count("shrink", os.Truncate(tree.Behind("shrunk.c"), int64(len(log)-(turn+1)*storedLine)))
			}
			time.Sleep(time.Duration(turn%4*turn%16) * time.Millisecond)
		}
		c.stop()
		for name, want := range map[string]string{
			"replaced.c": varied.view(*changes - 1), "rewritten.c": steady.view(*changes - 1),
			"grown.c": varied.view(4)[:(3+turns)*lineSize], "shrunk.c": varied.view(4)[:len(varied.view(4))-turns*lineSize],
		} {
			tree.Eventually(name+" showed its last change", func() bool {
				got, _ := readFile(tree.In(name))
				return got == want
			})
		}
	})
}

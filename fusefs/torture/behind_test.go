package torture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// mountKind is a way of keeping the kernel's caches true.
type mountKind struct {
	name  string
	flags []string
	// repository makes a read-only mount see each open, as a writable one does.
	repository bool
}

var (
	seeingOpens = []mountKind{{name: "writable"}, {"read-only repository", []string{"--read-only"}, true}}
	readOnly    = mountKind{name: "read-only", flags: []string{"--read-only"}}
)

// tree is empty, and not yet mounted.
func (k mountKind) tree(t *testing.T, flags ...string) *mounttest.Tree {
	tree := mounttest.New(t, nil, append(flags, k.flags...)...)
	if k.repository {
		tree.Run(tree.Source, "git init -q .")
	}
	return tree
}

// onEachMount runs a test for a converted and a plain file.
func onEachMount(t *testing.T, kinds []mountKind, test func(form string, tree *mounttest.Tree)) {
	for _, kind := range kinds {
		for _, form := range []string{"gbk,crlf", "utf-8"} {
			t.Run(kind.name+"/"+form, func(t *testing.T) { test(form, kind.tree(t)) })
		}
	}
}

// changeBehind makes changes that are complete before the file is read again,
// with its old pages and size in the kernel.
func changeBehind(form string, tree *mounttest.Tree, await func(old, now string, inPlace bool)) {
	e, r := newEditions(form, 3, 70, 70, 20, 150, 5300, 64), random(0)
	tree.Put("a.c", e.bytes(0))
	tree.Mount()
	ways := []saver{overwrite, overwriteThenTruncate, tempAndRename, unlinkAndCreate}
	old := tree.View("a.c")
	for range *changes {
		edition, way := r.IntN(len(e.views)), r.IntN(len(ways))
		must(tree.T, ways[way](tree.Behind("a.c"), e.bytes(edition)))
		await(old, e.view(edition), way < 2)
		old = e.view(edition)
	}
}

func TestChangeBehindShowsAtOpen(t *testing.T) {
	onEachMount(t, seeingOpens, func(form string, tree *mounttest.Tree) {
		r := random(1)
		changeBehind(form, tree, func(_, now string, _ bool) {
			must(tree.T, readAndCheck(tree.In("a.c"), r.IntN(2), func(got string) error { return difference(got, now) }))
		})
	})
}

// A mount that is not told of opens shows the old text for a moment. Like NFS,
// it cannot hold a file that was replaced, and may fail its reader.
func TestChangeBehindShowsWhole(t *testing.T) {
	onEachMount(t, []mountKind{readOnly}, func(form string, tree *mounttest.Tree) {
		changeBehind(form, tree, func(old, now string, inPlace bool) {
			tree.Eventually("the change showed", func() bool {
				got, err := readFile(tree.In("a.c"))
				if errors.Is(err, syscall.ESTALE) && !inPlace {
					return false
				}
				must(tree.T, err)
				if got != now && got != old && (!inPlace || !overtaken(got, old, now)) {
					tree.T.Fatalf("in place: %v; read %s\nwas %s\nis %s", inPlace, sketch(got), sketch(old), sketch(now))
				}
				return got == now
			})
		})
	})
}

// Readers who hold the file, and so its pages, meet each change in the middle of their reading.
func TestChangeBehindNeverPads(t *testing.T) {
	onEachMount(t, append(seeingOpens, readOnly), func(form string, tree *mounttest.Tree) {
		e, r := newEditions(form, 3, 70, 70, 20, 150, 5300, 64), random(0)
		tree.Put("a.c", e.bytes(5))
		tree.Mount()
		held, err := open(tree.In("a.c"), os.O_RDONLY)
		must(tree.T, err)
		defer held.Close()
		c := newCrowd(tree)
		var reads atomic.Int64
		for range 2 {
			buf := make([]byte, len(e.longest))
			c.repeat("read", func(int) error {
				n, err := held.ReadAt(buf, 0)
				switch at := bytes.IndexByte(buf[:n], 0); {
				case at >= 0:
					return fmt.Errorf("a NUL at %d of %d bytes", at, n)
				case errors.Is(err, syscall.EIO):
					return nil // two readers may both be beyond the new end, and a change may follow a change
				case err != nil && !errors.Is(err, io.EOF):
					return err
				}
				reads.Add(1)
				return nil
			})
		}
		defer c.stop()
		got := make([]byte, len(e.longest))
		for turn := range *changes {
			edition := r.IntN(len(e.views))
			c.count("change", overwrite(tree.Behind("a.c"), e.bytes(edition)))
			time.Sleep(time.Duration(r.IntN(4)*r.IntN(12)) * time.Millisecond)
			if before := reads.Load(); turn%8 == 7 {
				// A file at rest must read, for the racing readers too, and as what it is.
				tree.Eventually("the held file showed the change", func() bool {
					n, _ := held.ReadAt(got, 0)
					return string(got[:n]) == e.view(edition) && reads.Load() > before
				})
			}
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
	onEachMount(t, seeingOpens, func(form string, tree *mounttest.Tree) {
		varied, steady := newEditions(form, 3, 70, 20, 150, 5300), newEditions(form, 70, 70, 70)
		log, storedLine := varied.bytes(4), len(varied.bytes(0))/3
		tree.Put("replaced.c", varied.bytes(0))
		tree.Put("rewritten.c", steady.bytes(0))
		tree.Put("grown.c", log[:3*storedLine])
		tree.Put("shrunk.c", log)
		tree.Mount()
		c := newCrowd(tree)
		checks := map[string]func(string) error{"replaced.c": varied.whole, "rewritten.c": steady.lines, "grown.c": varied.lines, "shrunk.c": varied.lines}
		for name, check := range checks {
			for range 2 {
				c.repeat("read "+name, func(turn int) error { return readAndCheck(tree.In(name), turn, check) })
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

// A file can lose its name between the server's stat of it and the reading that gives its size.
func TestReplacedFileNeverShowsItsStoredSize(t *testing.T) {
	onEachMount(t, append(seeingOpens, readOnly), func(form string, tree *mounttest.Tree) {
		e := newEditions(form, 3, 70, 20)
		tree.Put("a.c", e.bytes(0))
		tree.Mount()
		c := newCrowd(tree)
		for range 2 {
			c.repeat("stat", func(int) error {
				info, err := os.Stat(tree.In("a.c"))
				if err == nil && info.Size()%lineSize != 0 {
					return fmt.Errorf("%d bytes, which no view has", info.Size())
				}
				return err
			})
		}
		for turn := range 25 * *changes {
			c.count("replace", tempAndRename(tree.Behind("a.c"), e.bytes(turn)))
		}
		c.stop()
	})
}

// A file that is empty or plain when the server checks it can be legacy text when it reads.
func TestRewriteBehindNeverShowsStoredBytes(t *testing.T) {
	onEachMount(t, seeingOpens, func(form string, tree *mounttest.Tree) {
		e, plain := newEditions(form, 3, 70, 20), newEditions("utf-8", 70)
		legacy := mounttest.Encode("gbk", "读取")
		tree.Put("a.c", e.bytes(0))
		tree.Mount()
		c := newCrowd(tree)
		for range 2 {
			c.repeat("read", func(int) error {
				got, err := readFile(tree.In("a.c"))
				if strings.Contains(got, "\r") || strings.Contains(got, legacy) {
					return fmt.Errorf("stored bytes: %s", sketch(got))
				}
				// A file that never rests cannot be measured.
				if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.EIO) {
					return nil
				}
				return err
			})
		}
		for turn := range 25 * *changes {
			way := []saver{overwrite, unlinkAndCreate}[turn/100%2]
			c.count("rewrite", way(tree.Behind("a.c"), e.bytes(turn)))
			c.count("rewrite", way(tree.Behind("a.c"), plain.bytes(0)))
		}
		c.stop()
	})
}

package torture

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

// twoMounts serves one source twice, with one state folder.
func twoMounts(t *testing.T, files mounttest.Files) [2]*mounttest.Tree {
	first := mounttest.New(t, files)
	second := *first
	second.Dir += "2"
	first.Mount()
	second.Mount()
	t.Cleanup(second.Stop)
	return [2]*mounttest.Tree{first, &second}
}

// keepOpen appends through one descriptor, as a script does whose output is redirected.
func keepOpen(tree *mounttest.Tree, name string) func(text string) error {
	f := hold(tree, name, os.O_WRONLY|os.O_APPEND)
	return func(text string) error {
		_, err := f.WriteString(text)
		return errors.Join(err, flush(f))
	}
}

func TestTwoMountsAppend(t *testing.T) {
	for _, form := range []string{"gbk,crlf", "utf-16le,bom,crlf", "utf-8"} {
		t.Run(form, func(t *testing.T) {
			const writers = 6
			trees := twoMounts(t, mounttest.Files{"a.log": mounttest.Encode(form, mounttest.Chinese)})
			c := newCrowd(trees[0])
			for writer := range writers {
				tree := trees[writer%2]
				add := func(text string) error { return appendTo(tree.In("a.log"), text) }
				if writer >= writers-2 {
					add = keepOpen(tree, "a.log")
				}
				c.running.Go(func() {
					for number := range *changes {
						c.count("append", add(line(writer, number)))
					}
				})
			}
			c.running.Wait()
			c.stop()
			view := trees[0].View("a.log")
			trees[1].Want("a.log", view, mounttest.Encode(form, view))
			next := make([]int, writers)
			for got := range strings.Lines(strings.TrimPrefix(view, mounttest.Chinese)) {
				writer := int(got[min(editionAt, len(got)-1)] - 'a')
				if writer >= writers || got != line(writer, next[writer]) {
					t.Fatalf("after %v lines of each writer comes %q", next, got)
				}
				next[writer]++
			}
			if slices.Min(next) != *changes {
				t.Errorf("the writers have %v lines, want %d each", next, *changes)
			}
		})
	}
}

// A save may be refused as a conflict, but the file is always one whole edition.
func TestTwoMountsSave(t *testing.T) {
	for name, inPlace := range map[string]bool{"overwrite": true, "rename": false} {
		t.Run(name, func(t *testing.T) {
			e := newEditions("gbk,crlf", fewLines...)
			trees := twoMounts(t, mounttest.Files{"a.c": e.bytes(0)})
			c := newCrowd(trees[0])
			c.repeat("read the source", func(int) error { return e.storedWhole(trees[0].Behind("a.c")) })
			var writers sync.WaitGroup
			for writer, tree := range trees {
				save, check := saver(overwrite), e.lines
				if temp := tree.In(fmt.Sprint("temp", writer)); !inPlace {
					save, check = func(path, text string) error { return renameFrom(temp, path, text) }, e.whole
				}
				c.repeat("read", func(turn int) error { return readAndCheck(tree.In("a.c"), turn, check) })
				writers.Go(func() {
					for turn := range *changes {
						if err := save(tree.In("a.c"), e.view(turn+writer)); !errors.Is(err, syscall.EIO) {
							c.count("save", err)
						}
					}
				})
			}
			writers.Wait()
			c.stop()
			for _, refusal := range trees[0].Log(records.Refused) {
				if refusal.Reason != records.Conflict {
					t.Fatalf("a save was refused as %s: %s", refusal.Reason, refusal.Message)
				}
			}
			for writer, tree := range trees {
				must(t, tree.Write("a.c", e.view(writer)))
				trees[1-writer].Want("a.c", e.view(writer), e.bytes(writer))
			}
			wantNoTemps(trees[0])
		})
	}
}

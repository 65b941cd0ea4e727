package torture

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// contested is a file that two writers save and two readers read.
type contested struct {
	name, form string
	counts     []int
	// inPlace is nil for a file that is saved by rename, and so always reads whole.
	inPlace saver
}

var (
	fewLines  = []int{3, 70, 20, 150}
	manyLines = []int{5300, 100, 6000} // on both sides of the size at which files are indexed
)

var contestedFiles = []contested{
	{"gbk/overwritten.c", "gbk,crlf", fewLines, overwrite},
	{"gbk/renamed.c", "gbk,crlf", fewLines, nil},
	{"gbk/linked.c", "gbk,crlf", fewLines, overwrite},
	{"gbk/large.c", "gbk,crlf", manyLines, nil},
	{"wide/overwritten.rc", "utf-16le,bom,crlf", []int{40, 40, 40}, overwriteThenTruncate},
	{"wide/renamed.rc", "utf-16le,bom,crlf", fewLines, nil},
	{"plain/overwritten.txt", "utf-8", fewLines, overwrite},
	{"plain/renamed.txt", "utf-8", fewLines, nil},
}

func TestStress(t *testing.T) {
	t.Run("local", func(t *testing.T) { stress(t, (*mounttest.Tree).Mount) })
	t.Run("remote", func(t *testing.T) { stress(t, func(tree *mounttest.Tree) { tree.Unwatched() }) })
}

func stress(t *testing.T, mount func(*mounttest.Tree)) {
	tree, contents := mounttest.New(t, nil), map[string]*editions{}
	for _, file := range contestedFiles {
		contents[file.name] = newEditions(file.form, file.counts...)
		tree.Put(file.name, contents[file.name].bytes(0))
	}
	must(t, os.Link(tree.Behind("gbk/linked.c"), tree.Behind("gbk/link.c")))
	mount(tree)
	idle := descriptors(tree)

	// The first third fills the caches that have a fixed size.
	contest(tree, contents, *stressTime/3)
	warm := residentBytes(tree)
	contest(tree, contents, *stressTime*2/3)
	const slack = 64 << 20
	if now := residentBytes(tree); now > warm*3/2+slack {
		t.Errorf("the server grew from %d MiB to %d MiB", warm>>20, now>>20)
	} else {
		t.Logf("the server went from %d MiB to %d MiB", warm>>20, now>>20)
	}
	tree.Eventually("the server closed its files", func() bool { return descriptors(tree) <= idle })

	for name, e := range contents {
		if edition := slices.Index(e.stored, tree.Stored(name)); edition < 0 {
			t.Errorf("%s is stored as no edition: %s", name, sketch(tree.Stored(name)))
		} else {
			tree.Want(name, e.view(edition), e.bytes(edition))
		}
	}
	wantNoTemps(tree)
}

// contest runs 16 writers and 16 readers.
func contest(tree *mounttest.Tree, contents map[string]*editions, length time.Duration) {
	c := newCrowd(tree)
	for _, file := range contestedFiles {
		path, e := tree.In(file.name), contents[file.name]
		for worker := range 2 {
			save, check := file.inPlace, e.lines
			if save == nil {
				temp := fmt.Sprintf("%s.%d", path, worker)
				save, check = func(path, text string) error { return renameFrom(temp, path, text) }, e.whole
			}
			c.repeat("save "+file.name, func(turn int) error { return save(path, e.view(turn+worker)) })
			c.repeat("read "+file.name, func(turn int) error { return readAndCheck(path, turn, check) })
		}
	}
	time.Sleep(length)
	c.stop()
	// Two rewrites in place may have interleaved, as on any file system.
	for _, file := range contestedFiles {
		if file.inPlace != nil {
			must(tree.T, contents[file.name].lines(tree.View(file.name)))
			must(tree.T, tree.Write(file.name, contents[file.name].view(0)))
		}
	}
}

// descriptors counts what the server holds open in the source.
func descriptors(tree *mounttest.Tree) (count int) {
	dir := fmt.Sprintf("/proc/%d/fd/", tree.PID())
	entries, err := os.ReadDir(dir)
	must(tree.T, err)
	for _, entry := range entries {
		if target, _ := os.Readlink(dir + entry.Name()); strings.HasPrefix(target, tree.Source) {
			count++
		}
	}
	// The rest is a pool of journals and pipes, one for each request under way.
	const pooled = 256
	if len(entries)-count > pooled {
		tree.T.Fatalf("the server holds %d descriptors outside the source", len(entries)-count)
	}
	return count
}

func residentBytes(tree *mounttest.Tree) int {
	statm, err := readFile(fmt.Sprintf("/proc/%d/statm", tree.PID()))
	must(tree.T, err)
	var total, resident int
	_, err = fmt.Sscan(statm, &total, &resident)
	must(tree.T, err)
	return resident * os.Getpagesize()
}

func wantNoTemps(tree *mounttest.Tree) {
	tree.T.Helper()
	if left := tree.Run(tree.Source, `find . -name '.utf8fs*'`); left != "" {
		tree.T.Errorf("left in the source: %s", left)
	}
}

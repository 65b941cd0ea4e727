package torture

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// roundLength bounds the operations on one mount, so that a failure is quick to repeat.
const roundLength = 5000

// The model test applies random operations to a subject and to a model in which
// a file is only a string, and compares the view, its size and the stored bytes.

func TestModelOnMount(t *testing.T) { runModel(t, onMount) }

func TestModelOnView(t *testing.T) { runModel(t, onView) }

func runModel(t *testing.T, start starter) {
	all := kinds()
	for stream, k := range all {
		// An operation on a large file costs a hundred times as much.
		count := *operations * 100 / (100*(len(all)-1) + 10)
		if k.lines > 1000 {
			count /= 10
		}
		for round := 0; round*roundLength < count; round++ {
			t.Run(fmt.Sprintf("%s/%d", k.name, round), func(t *testing.T) {
				newWorld(t, start, k, random(round*len(all)+stream)).run(min(roundLength, count-round*roundLength+1))
			})
		}
	}
}

// inode is the model of one file.
type inode struct {
	text string
	// stored is what the source held before the saves that are under way.
	stored string
	// created and changedBehind are the steps at which that last happened, or 0.
	created, changedBehind int
}

// descriptor is a file that is held open.
type descriptor struct {
	viewtest.File
	inode *inode
	flags int
	// opened is the step, which names it in the trace.
	opened int
}

func (d *descriptor) writes() bool  { return d.flags&unix.O_ACCMODE != os.O_RDONLY }
func (d *descriptor) reads() bool   { return d.flags&unix.O_ACCMODE != os.O_WRONLY }
func (d *descriptor) appends() bool { return d.flags&os.O_APPEND != 0 }

func (d *descriptor) String() string { return fmt.Sprintf("fd %d", d.opened) }

// world is a subject beside its model.
type world struct {
	*mounttest.Tree
	*kind
	rand    *rand.Rand
	subject subject
	program viewtest.Program

	files map[string]*inode
	held  []*descriptor
	// removed has the last file of each path that has had no other since.
	removed map[string]inode
	// folder is the present name of the one folder.
	folder string
	// ahead is how far the clock has been moved.
	ahead time.Duration

	step, serial int
	trace        []string
}

func newWorld(t *testing.T, start starter, k *kind, r *rand.Rand) *world {
	w := &world{Tree: mounttest.New(t, nil), kind: k, rand: r, files: map[string]*inode{}, removed: map[string]inode{}, folder: "sub"}
	for _, name := range w.paths()[:3] {
		w.files[name] = w.original()
		w.Put(name, w.files[name].stored)
	}
	w.subject = start(w.Tree, k.rule)
	w.program.System = w.subject
	t.Cleanup(func() {
		for _, d := range w.held {
			_ = d.Close() // only a test that has failed leaves any
		}
	})
	return w
}

// paths returns those at which a file may be now.
func (w *world) paths() []string { return []string{"a.c", "b.c", w.folder + "/c.c", w.folder + "/d.c"} }

// place puts a file at a path of the model.
func (w *world) place(name string, file *inode) {
	w.files[name] = file
	delete(w.removed, name)
}

func (w *world) run(steps int) {
	var deck []func(*world) bool
	for _, op := range modelOperations {
		deck = append(deck, slices.Repeat([]func(*world) bool{op.apply}, op.weight)...)
	}
	for w.step = 1; w.step <= steps; {
		if pick(w.rand, deck)(w) {
			w.step++
			// Looking changes what the kernel has cached, so it is not done every time.
			if w.rand.IntN(2) == 0 {
				w.look()
			}
		}
	}
	w.remount()
}

// note adds to the trace that a failure prints.
func (w *world) note(format string, args ...any) {
	w.trace = append(w.trace[max(0, len(w.trace)-*traced):], fmt.Sprintf("%d: ", w.step)+fmt.Sprintf(format, args...))
}

// ok ends the test if there is an error.
func (w *world) ok(what string, err error) {
	if err != nil {
		w.T.Helper()
		logRefusals(w.T, w.Tree)
		w.T.Fatalf("%s: %v\nafter\n%s", what, err, strings.Join(w.trace, "\n"))
	}
}

func (w *world) names() []string { return slices.Sorted(maps.Keys(w.files)) }

func (w *world) anyFile() (string, *inode) {
	name := pick(w.rand, w.names())
	return name, w.files[name]
}

// anyHeld returns nil if no descriptor fits.
func (w *world) anyHeld(fits func(*descriptor) bool) *descriptor {
	for _, i := range w.rand.Perm(len(w.held)) {
		if fits(w.held[i]) {
			return w.held[i]
		}
	}
	return nil
}

func (w *world) hasWriter(file *inode) bool {
	return slices.ContainsFunc(w.held, func(d *descriptor) bool { return d.inode == file && d.writes() })
}

// original makes a file as another program would have stored it.
func (w *world) original() *inode {
	prose, relics := w.prose, slices.Sorted(maps.Keys(w.relics))
	if w.startsASCII {
		prose = "check each parameter"
	}
	var text, stored strings.Builder
	stored.WriteString(w.bom)
	for number := range w.lines + w.rand.IntN(6) {
		w.serial++
		line := fmt.Sprintf("int n%d; // %s\n", w.serial, prose)
		if at := number / 3; number%3 == 1 && at < len(relics) {
			line = fmt.Sprintf("int n%d; // %c %s\n", w.serial, relics[at], prose)
		}
		text.WriteString(line)
		if line = w.encode(line)[len(w.bom):]; w.mixed && number%4 == 2 {
			line = strings.Replace(line, "\r", "", 1)
		}
		stored.WriteString(line)
	}
	return &inode{text: text.String(), stored: stored.String()}
}

// fresh returns new text of exactly size bytes.
func (w *world) fresh(size int) string {
	letters, text := []rune(w.prose), make([]byte, 0, size)
	onlyASCII := w.rand.IntN(4) == 0
	for len(text) < size {
		char := pick(w.rand, letters)
		if onlyASCII || w.rand.IntN(2) == 0 || utf8.RuneLen(char) > size-len(text) {
			char = rune(pick(w.rand, []byte("abcdefghijklmnopqrstuvwxyz  \\\n\n")))
		}
		text = utf8.AppendRune(text, char)
	}
	return string(text)
}

// someSize is mostly small, and now and then more than a page.
func (w *world) someSize() int {
	if w.rand.IntN(40) == 0 {
		return 1 + w.rand.IntN(9000)
	}
	return 1 + w.rand.IntN(80)
}

// boundary moves an offset back to the start of its character.
func boundary(text string, off int) int {
	for off < len(text) && !utf8.RuneStart(text[off]) {
		off--
	}
	return off
}

// span picks whole characters of text, or none.
func (w *world) span(text string) (from, to int) {
	from = boundary(text, w.rand.IntN(len(text)+1))
	return from, boundary(text, min(len(text), from+w.someSize()))
}

// edited returns text with one part replaced, as an editor would.
func (w *world) edited(text string) string {
	from, to := w.span(text)
	switch w.rand.IntN(30) {
	case 0:
		return text
	case 1:
		return text[:from]
	}
	return text[:from] + w.fresh(w.someSize()-1) + text[to:]
}

// look compares one file with the model, in one of the ways to see it.
func (w *world) look() {
	name, file := w.anyFile()
	switch d := w.anyHeld((*descriptor).reads); {
	case d != nil && w.rand.IntN(2) == 0:
		w.compareHeld(d)
	case w.rand.IntN(2) == 0:
		w.compareSize(name, file)
	default:
		w.compareView(name, file)
	}
}

func wantSize(size int64, err error, text string) error {
	if err == nil && size != int64(len(text)) {
		err = fmt.Errorf("%d bytes, want %d", size, len(text))
	}
	return err
}

func (w *world) compareSize(name string, file *inode) {
	w.note("stat %s", name)
	size, err := w.subject.Size(name)
	w.ok("stat "+name, wantSize(size, err, file.text))
}

func (w *world) compareView(name string, file *inode) {
	w.note("read %s", name)
	w.ok(name, readAndCheckBy(w.program, name, w.rand.IntN(2), func(got string) error { return difference(got, file.text) }))
}

func (w *world) compareHeld(d *descriptor) {
	text := d.inode.text
	w.note("read %v", d)
	if w.rand.IntN(2) == 0 {
		size, err := d.Size()
		w.ok("fstat", wantSize(size, err, text))
	}
	from := w.rand.IntN(len(text)+1) * w.rand.IntN(2)
	got := make([]byte, len(text)-from+10)
	n, err := d.Pread(got, int64(from))
	w.ok("pread", err)
	w.ok(fmt.Sprint("pread at ", from), difference(string(got[:n]), text[from:]))
}

// compareStored is for when the source must be up to date.
func (w *world) compareStored(file *inode) {
	for _, name := range w.names() {
		if w.files[name] == file {
			stored := w.Stored(name)
			w.ok("stored "+name, w.check(stored, file.text, file.stored))
			if !w.hasWriter(file) {
				file.stored = stored
			}
		}
	}
}

// saved follows the close of a writer. With no other, the source is up to date.
func (w *world) saved(file *inode) {
	if !w.hasWriter(file) {
		w.compareStored(file)
	}
}

// remount also checks everything, since only what was stored and remembered is left.
func (w *world) remount() bool {
	for len(w.held) > 0 {
		w.close(w.held[0])
	}
	// The clock goes both ways, and stays within the time for which the history is kept.
	jump := time.Duration(w.rand.IntN(25)-12)*24*time.Hour - w.ahead
	w.note("remount, with the clock moved by %v", jump)
	w.subject.Restart(jump)
	w.ahead += jump
	for _, name := range w.names() {
		w.compareStored(w.files[name])
		w.compareSize(name, w.files[name])
		w.compareView(name, w.files[name])
	}
	listed := strings.Fields(w.Run(w.Source, `find . -type f -printf '%P\n' | sort`))
	w.ok("the source's files", difference(fmt.Sprint(listed), fmt.Sprint(w.names())))
	return true
}

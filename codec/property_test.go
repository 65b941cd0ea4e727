package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// chunked gives out at most size bytes a read.
type chunked struct {
	io.Reader
	size int
}

func (c chunked) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), c.size)]) }

// slowDecode is the model for the fast paths: one character at a time.
func slowDecode(f Form, stored []byte) []byte {
	var out sink
	for stored = bytes.TrimPrefix(stored, f.bom()); len(stored) > 0; {
		stored = stored[f.Encoding.decodeChar(&out, stored, f.EOL == CRLF):]
	}
	if f.EOL == CR {
		return bytes.ReplaceAll(out.text, []byte("\r"), newline)
	}
	return out.text
}

// checkReading asserts that every way of reading stored gives one valid view.
func checkReading(t testing.TB, f Form, stored []byte, chunk int) {
	t.Helper()
	view := f.Decode(stored)
	if !utf8.Valid(view) {
		t.Fatalf("%v: the view of %+q is not UTF-8", f, stored)
	}
	if !f.mixed() && !f.declares() && f.Encoding != ISO2022JP {
		equal(t, f.String()+" view", view, slowDecode(f, stored))
	}
	equal(t, f.String()+" appended view", f.AppendDecode([]byte("\r"), stored), append([]byte("\r"), view...))
	if size := f.Size(stored); size != int64(len(view)) {
		t.Fatalf("%v: Size is %d, want %d", f, size, len(view))
	}
	streamed, err := io.ReadAll(f.NewReader(chunked{bytes.NewReader(stored), chunk}))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, f.String()+" stream", streamed, view)
	checkIndex(t, mustMeasure(t, f, stored), stored, view)
}

func mustMeasure(t testing.TB, f Form, stored []byte) *Index {
	t.Helper()
	x, err := f.Measure(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func checkIndex(t testing.TB, x *Index, stored, view []byte) {
	t.Helper()
	if x.Size() != int64(len(view)) || x.StoredSize() != int64(len(stored)) {
		t.Fatalf("%v: sizes %d and %d, want %d and %d", x.form, x.Size(), x.StoredSize(), len(view), len(stored))
	}
	for _, off := range []int{0, len(view) / 3, len(view)} {
		got := make([]byte, len(view)-off+1)
		n, err := x.ReadAt(bytes.NewReader(stored), got, int64(off))
		if !errors.Is(err, io.EOF) {
			t.Fatalf("%v: reading past the end gave %v", x.form, err)
		}
		equal(t, x.form.String()+" indexed view", got[:n], view[off:])
	}
}

var anyEnding = regexp.MustCompile("\r*\n")

// essence drops what a form need not read back: its BOM, endings, labels and the place of Ctrl-Z.
func essence(f Form, text []byte) []byte {
	if !f.Plain() {
		text = bytes.TrimLeft(text, byteOrderMark)
	}
	switch f.EOL {
	case LF, CRLF:
		text = anyEnding.ReplaceAll(text, newline)
	case CR:
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), newline), []byte("\r"), newline)
	}
	text = bytes.ReplaceAll(text, []byte(endMark), nil)
	var edits replacements
	for _, l := range f.Syntax.labels(text) {
		edits = edits.and(replacement{span: l.span})
	}
	text = edits.apply(text)
	if f.declares() { // a label that no longer declares reads back as stored
		text = bytes.ReplaceAll(text, []byte(strings.ToUpper(f.Encoding.name)), []byte("utf-8"))
	}
	return text
}

// checkSaving asserts that text reads back or is refused, and reports which.
func checkSaving(t testing.TB, f Form, stored, text []byte) bool {
	t.Helper()
	e := f.Edit(stored)
	same, err := e.Splice(f.Decode(stored))
	if err != nil {
		t.Fatalf("%v: the unchanged view is refused: %v", f, err)
	}
	equal(t, f.String()+" unchanged save", same, stored)

	out, err := e.Splice(text)
	if err != nil {
		if refusal := asError(t, err); refusal.Offset > int64(len(text)) {
			t.Fatalf("%v: offset %d in %d bytes", f, refusal.Offset, len(text))
		}
		return false
	}
	if err := e.Check(text); err != nil {
		t.Fatalf("%v: Check refuses %+q, which Splice stores: %v", f, text, err)
	}
	equal(t, f.String()+" saved text", essence(f, f.Decode(out)), essence(f, text))
	return true
}

// size is mostly small, and now and then a few blocks.
func (d dice) size() int {
	if d.IntN(40) == 0 {
		return blockSize*(1+d.IntN(3)) + d.IntN(3*lookahead) - lookahead
	}
	return d.IntN(2 << d.IntN(11))
}

func TestEveryWayOfReadingAgrees(t *testing.T) {
	for seed := range 3000 {
		d := newDice(seed)
		f := d.form()
		checkReading(t, f, d.stored(f, d.size()), 1+d.IntN(1<<d.IntN(17)))
	}
}

func TestAnyEditReadsBackOrIsRefused(t *testing.T) {
	const runs = 6000
	saved := 0
	for seed := range runs {
		d := newDice(seed)
		f := d.form()
		if stored := d.stored(f, d.size()); checkSaving(t, f, stored, d.edit(f.Decode(stored))) {
			saved++
		}
	}
	if saved < runs/3 {
		t.Errorf("only %d of %d edits were saved", saved, runs)
	}
}

// Edits that cannot fuse with their neighbours are never refused, and taking
// them out again gives back every byte.
func TestInsertionsLeaveAllOtherBytes(t *testing.T) {
	for seed := range 4000 {
		d := newDice(seed)
		f := d.form()
		if f.Syntax, f.Mixed = NoSyntax, false; f.Encoding.ReadOnly() {
			continue
		}
		stored := d.stored(f, d.size())
		view := []rune(string(f.Decode(stored)))
		if slices.Contains(view, '#') || bytes.Contains(stored, []byte("#")) {
			continue
		}
		for range 1 + d.IntN(40) {
			at := d.IntN(len(view) + 1)
			if at > 0 && view[at-1] != '\r' && view[at-1] != 'Ê' && view[at-1] != 'ê' && view[at-1] < escapeBase {
				view = slices.Insert(view, at, '#')
			}
		}
		out, err := f.Edit(stored).Splice([]byte(string(view)))
		if err != nil {
			t.Fatalf("seed %d, %v: %v", seed, f, err)
		}
		var rest []byte
		for unit := range slices.Chunk(out, f.Encoding.unit) {
			if _, inserted := f.Encoding.cutUnit(unit, '#'); !inserted {
				rest = append(rest, unit...)
			}
		}
		equal(t, fmt.Sprintf("seed %d, %v", seed, f), rest, stored)
	}
}

func TestExtendAndAppendAgreeWithDecode(t *testing.T) {
	appended := 0
	for seed := range 2000 {
		d := newDice(seed)
		f := d.form()
		stored := d.stored(f, d.size())
		view, src := f.Decode(stored), bytes.NewReader(stored)
		old := len(stored) - d.IntN(1+min(len(stored), 1<<d.IntN(17)))
		x, err := mustMeasure(t, f, stored[:old]).Extend(src, int64(len(stored)))
		if err != nil {
			t.Fatal(err)
		}
		checkIndex(t, x, stored, view)

		more := d.edit(nil)
		text := slices.Concat(view, more)
		added, err := x.Append(src, more)
		_, spliceErr := f.Edit(stored).Splice(text)
		switch {
		case errors.Is(err, ErrNeedsRewrite):
		case err != nil:
			if got, want := asError(t, err), asError(t, spliceErr); *got != *want {
				t.Fatalf("seed %d, %v: Append gives %+v, Splice %+v", seed, f, *got, *want)
			}
		default:
			appended++
			equal(t, f.String()+" after Append", essence(f, f.Decode(slices.Concat(stored, added))), essence(f, text))
		}
	}
	if appended < 500 {
		t.Errorf("only %d appends were stored", appended)
	}
}

func FuzzRead(f *testing.F) {
	for seed := range 32 {
		d := newDice(seed)
		f.Add(seed, d.stored(d.form(), 60), uint8(seed))
	}
	f.Fuzz(func(t *testing.T, seed int, stored []byte, chunk uint8) {
		checkReading(t, newDice(seed).form(), stored, int(chunk)+1)
	})
}

func FuzzSplice(f *testing.F) {
	for seed := range 32 {
		d := newDice(seed)
		form := d.form()
		stored := d.stored(form, 60)
		f.Add(seed, stored, d.edit(form.Decode(stored)))
	}
	f.Fuzz(func(t *testing.T, seed int, stored, text []byte) {
		checkSaving(t, newDice(seed).form(), stored, text)
	})
}

// Long, nearly flawless text takes other fast paths than a jumble does.
func TestLongTextReadsAsItsCharactersDo(t *testing.T) {
	for seed := range 10 * len(languages) {
		d, l := newDice(seed), languages[seed%len(languages)]
		f := Form{Encoding: l.encoding, EOL: pick(d, []EOL{LF, CRLF})}
		stored := mustEncode(t, f, string(l.sample(pick(d, []string{"prose", "source"}), 4*blockSize)))
		for range d.IntN(6) {
			stored = slices.Insert(stored, d.IntN(len(stored)), []byte(pick(d, bytePieces))...)
		}
		checkReading(t, f, stored, blockSize)
	}
}

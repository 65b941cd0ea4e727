package codec

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

// oddLines returns Shift_JIS lines with mixed endings, a few of which have a
// duplicate code or a damaged byte.
func oddLines(count int) [][]byte {
	d, lines := newDice(1), make([][]byte, count)
	for i := range lines {
		word := pick(d, []string{"name", "\x93\xfa\x96\x7b", "\xfb\xfc"})
		if d.IntN(2000) == 0 {
			word = pick(d, []string{"\xee\xe0", "\xff"})
		}
		lines[i] = fmt.Appendf(nil, "    a value %d of %s;%s", i, word, pick(d, []string{"\n", "\r\n"}))
	}
	return lines
}

func TestLargeEditsKeepOddBytes(t *testing.T) {
	f, lines := mustForm(t, "sjis,crlf"), oddLines(2*largeChange/30)
	stored := bytes.Join(lines, nil)
	reversed := slices.Clone(lines)
	slices.Reverse(reversed)
	replace := func(old, with string) []byte { return bytes.ReplaceAll(stored, []byte(old), []byte(with)) }
	for name, want := range map[string][]byte{
		"one letter":    replace(" a ", " b "),
		"every space":   replace(" ", "  "),
		"some lines":    replace("name", "title"),
		"no last LF":    append(replace(" a ", " b "), "end"...),
		"a line more":   append(replace(" a ", " b "), lines[len(lines)-1]...),
		"reversed":      bytes.Join(reversed, nil),
		"first to last": slices.Concat(stored[len(lines[0]):], lines[0]),
	} {
		equal(t, name, mustSplice(t, f, string(stored), string(f.Decode(want))), want)
	}
}

func TestEditingEveryLineTakesLittleMemory(t *testing.T) {
	f, stored := mustForm(t, "sjis,crlf"), bytes.Join(oddLines(4*largeChange/30), nil)
	text := bytes.ReplaceAll(f.Decode(stored), []byte(" a "), []byte(" b "))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := f.Edit(stored).Splice(text); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 3*uint64(len(stored)) {
		t.Errorf("%d bytes for a file of %d", used, len(stored))
	}
}

// Whatever the form and the damage, a merge in step gives the bytes of a full one.
func TestMergeLineByLineAgreesWithMerge(t *testing.T) {
	const runs = 1500
	merged := 0
	for seed := range runs {
		d := newDice(seed)
		f := d.form().body()
		if f.Encoding.ReadOnly() {
			continue
		}
		stored := d.stored(f, d.size())
		old := f.Decode(stored)
		text := bytes.ReplaceAll(old, []byte("x = 80"), []byte("y = 80"))
		want, n := newMerge(f, versions{stored, old, text}, nil).write(nil, LF)
		if got, ok := f.mergeLineByLine(nil, versions{stored, old, text}, nil, LF); ok && n == len(text) {
			merged++
			equal(t, fmt.Sprintf("seed %d, %v", seed, f), got, want)
		}
	}
	if merged < runs/2 {
		t.Errorf("only %d of %d edits were merged line by line", merged, runs)
	}
}

func BenchmarkEditEveryLine(b *testing.B) {
	f, stored := mustForm(b, "sjis,crlf"), bytes.Join(oddLines(1<<20), nil)
	text := bytes.ReplaceAll(f.Decode(stored), []byte(" a "), []byte(" b "))
	b.SetBytes(int64(len(stored)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.Edit(stored).Splice(text); err != nil {
			b.Fatal(err)
		}
	}
}

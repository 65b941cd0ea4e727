package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
)

// metered counts the bytes read from it.
type metered struct {
	io.ReaderAt
	read atomic.Int64
}

func (m *metered) ReadAt(p []byte, off int64) (int, error) {
	m.read.Add(int64(len(p)))
	return m.ReaderAt.ReadAt(p, off)
}

func TestLargeFilesAreMeasuredInParts(t *testing.T) {
	for i, spec := range []string{"gb18030,crlf,mixed", "utf-16be,bom,crlf", "jis,cr"} {
		f := mustForm(t, spec)
		stored := bytes.Repeat(newDice(i+1).stored(f, 100_000), 90)
		checkIndex(t, mustMeasure(t, f, stored), stored, f.Decode(stored))
	}
}

func TestAnIndexReadsOnlyWhatItNeeds(t *testing.T) {
	f := Form{Encoding: GBK, EOL: CRLF}
	stored := mustEncode(t, f, strings.Repeat("中文 text\n", 200_000))
	x, src := mustMeasure(t, f, stored[:len(stored)-7]), &metered{ReaderAt: bytes.NewReader(stored)}
	x, err := x.Extend(src, int64(len(stored)))
	if err != nil {
		t.Fatal(err)
	}
	line := make([]byte, len("中文 text\n"))
	if _, err := x.ReadAt(src, line, int64(100_000*len(line))); err != nil {
		t.Fatal(err)
	}
	plain := bytes.NewReader(stored)
	if allocs := testing.AllocsPerRun(100, func() { _, err = x.ReadAt(plain, line, int64(100_000*len(line))) }); allocs > 0 || err != nil {
		t.Errorf("ReadAt makes %v allocations, %v", allocs, err)
	}
	added, err := x.Append(src, line)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "added", added, []byte("\xD6\xD0\xCE\xC4 text\r\n"))
	if n := src.read.Load(); n > 5*blockSize {
		t.Errorf("read %d bytes", n)
	}
}

func TestStaleIndex(t *testing.T) {
	stored := bytes.Repeat([]byte("\xD6\xD0"), blockSize)
	x := mustMeasure(t, Form{Encoding: GBK}, stored)
	for name, now := range map[string][]byte{"shorter": stored[:100], "other": slices.Concat([]byte("ab"), stored[2:])} {
		if _, err := x.ReadAt(bytes.NewReader(now), make([]byte, 10), 0); !errors.Is(err, ErrStale) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := x.Extend(bytes.NewReader(stored), 100); !errors.Is(err, ErrStale) {
		t.Errorf("extending to less: %v", err)
	}
}

func TestAppendChecksTheSeam(t *testing.T) {
	f, lines := Form{Encoding: GBK, EOL: CRLF}, strings.Repeat("line\n", blockSize)
	appendTo := func(stored, text string) error {
		_, err := mustMeasure(t, f, []byte(stored)).Append(strings.NewReader(stored), []byte(text))
		return err
	}
	want := Error{Reason: Unfaithful, Encoding: GBK, Offset: int64(len(lines) + 1), Line: blockSize + 1, Column: 2, Char: Escape(0xD6)}
	if got := asError(t, appendTo(lines+"a\xD6", "A")); *got != want {
		t.Errorf("got %+v", *got)
	}
	if err := appendTo(lines+"a\r", "\n"); !errors.Is(err, ErrNeedsRewrite) {
		t.Errorf("completing a CRLF among LF lines: %v", err)
	}
}

func TestReaderPassesOnWholeLinesAndErrors(t *testing.T) {
	broken := errors.New("broken")
	r := Form{Encoding: GBK, EOL: CRLF}.NewReader(io.MultiReader(strings.NewReader("\xD6\xD0\r\n\xD6"), iotest.ErrReader(broken)))
	got, err := io.ReadAll(r)
	if string(got) != "中\n" || !errors.Is(err, broken) {
		t.Errorf("got %q, %v", got, err)
	}
}

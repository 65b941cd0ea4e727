package archive_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
)

func openInner(a *archive.FS, name string) (*archive.FS, error) {
	f := must(a.Open(name)).(*archive.File)
	return archive.Open(f, f.Size(), name, complete(archive.Options{}))
}

func TestNestedArchivesShareATightBudget(t *testing.T) {
	files := parts(10, 100_001)
	inner := archivetest.Rar5{Solid: true}.Pack(files...)
	middle := archivetest.LZH(2, "lh5", file{Name: "a.rar", Data: inner}, file{Name: "b.tgz", Data: gzipped(tarOf(files...))})
	budget, _ := tight(t, 1<<30)
	outer := must(openBytes(gzipped(tarOf(file{Name: "a.lzh", Data: middle}, file{Name: "b.lzh", Data: middle})), archive.Options{Budget: budget}))
	var archives []*archive.FS
	for _, name := range []string{"a.lzh", "b.lzh"} {
		a := must(openInner(outer, name))
		archives = append(archives, must(openInner(a, "a.rar")), must(openInner(a, "b.tgz")))
	}
	readShuffled(t, files, archives...)
}

func TestNestingEndsAtItsLimit(t *testing.T) {
	data := []byte("core")
	for range archive.MaxNesting + 1 {
		data = zipOf(packed("inner", data, zip.Deflate))
	}
	a := must(openBytes(data, archive.Options{}))
	for range archive.MaxNesting - 1 {
		a = must(openInner(a, "inner"))
	}
	if _, err := openInner(a, "inner"); !errors.Is(err, archive.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestAnArchiveThatHoldsItselfIsRefused(t *testing.T) {
	o := archive.Options{Kinds: archive.Kinds{{Starts: func([]byte) bool { return true }, List: func(in *archive.Input) error {
		return in.Add(&archive.Entry{Name: "self", Content: archive.Content{Size: in.Size(), Direct: in}})
	}}}}
	f := must(must(archivetest.Open([]byte("quine"), "self", o)).Open("self")).(*archive.File)
	if _, err := archive.Open(f, f.Size(), "self", o); !errors.Is(err, archive.ErrLimit) || !strings.Contains(err.Error(), "holds itself") {
		t.Errorf("got %v", err)
	}
}

// claiming is an entry that says that it unpacks to size bytes.
func claiming(size uint64) entry {
	return packed("f", []byte("x"), zstd.ZipMethodWinZip).with(func(e *entry) { e.UncompressedSize64 = size })
}

// explore opens all that is nested in a, and counts the attempts.
func explore(a *archive.FS) (opened, refused int) {
	for _, e := range must(a.ReadDir(".")) {
		if !strings.HasSuffix(e.Name(), ".zip") {
			continue
		}
		inner, err := openInner(a, e.Name())
		if errors.Is(err, archive.ErrLimit) {
			refused++
			continue
		}
		more, moreRefused := explore(inner)
		opened, refused = opened+1+more, refused+moreRefused
		must(0, inner.Close())
	}
	return opened, refused
}

func TestNestedBombsRunOutEarly(t *testing.T) {
	for name, tc := range map[string]struct {
		core entry
		most int
	}{
		"of large files":  {claiming(4 << 30), 100},
		"of medium files": {claiming(10 << 20), 200},
		"of empty files":  {stored("f", ""), 9000},
	} {
		data := zipOf(tc.core)
		for range 5 {
			var copies []entry
			for i := range 16 {
				copies = append(copies, packed(fmt.Sprint(i, ".zip"), data, zip.Deflate))
			}
			data = zipOf(copies...)
		}
		if opened, refused := explore(must(openBytes(data, archive.Options{}))); refused == 0 || opened+refused > tc.most+len(data)/100 {
			t.Errorf("%s: %d archives were opened, and %d refused", name, opened, refused)
		}
	}
}

func TestABombSparesItsNeighbourAndOpeningAgainIsFree(t *testing.T) {
	a := must(openBytes(zipOf(packed("bomb", zipOf(claiming(2<<30)), zip.Store), packed("large", zipOf(claiming(600<<20)), zip.Store)), archive.Options{}))
	for range 10 {
		if _, err := openInner(a, "bomb"); !errors.Is(err, archive.ErrLimit) {
			t.Fatalf("the bomb gives %v", err)
		}
		must(0, must(openInner(a, "large")).Close())
	}
}

type zeros struct{ given *int64 }

func (z zeros) Read(p []byte) (int, error) {
	*z.given += int64(len(p))
	return len(p), nil
}

// Most of what the outer archive may unpack to is taken by a claim, so that the test is short.
func TestAStreamThatNeverEndsIsCutOff(t *testing.T) {
	var given int64
	o := archive.Options{Kinds: archive.Kinds{{Starts: func([]byte) bool { return true }, List: func(in *archive.Input) error {
		s := &archive.Stream{Size: archive.UnknownSize, Open: func(archive.Restart) (io.Reader, error) { return zeros{&given}, nil }}
		in.Attach(s)
		_, err := s.Finish()
		return err
	}}}}
	f := must(must(openBytes(zipOf(claiming(archive.FreeExpansion-8<<20), stored("endless", "x")), archive.Options{})).Open("endless")).(*archive.File)
	for range 2 {
		if _, err := archive.Open(f, f.Size(), "endless", o); !errors.Is(err, archive.ErrLimit) || given > 9<<20 {
			t.Errorf("got %v after %d bytes", err, given)
		}
	}
}

func TestATarBombIsRefusedByItsHeader(t *testing.T) {
	header := archivetest.Run(t, "truncate -s 7G f; head -c 1M <(tar -cf - f)")
	if _, err := openBytes(gzipped(header), archive.Options{}); !errors.Is(err, archive.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestANestedArchiveWithAWrongChecksumServesNothing(t *testing.T) {
	inner := tarOf(file{Name: "f", Data: bytes.Repeat([]byte("x"), 100)})
	a := must(openBytes(zipOf(packed("inner", inner, zip.Store).with(func(e *entry) { e.CRC32++ })), archive.Options{}))
	if _, err := openInner(a, "inner"); !errors.Is(err, archive.ErrWrongSum) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

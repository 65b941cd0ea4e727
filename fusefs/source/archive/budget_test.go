package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
)

type file = archivetest.File

func tarOf(files ...file) []byte {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for _, f := range files {
		must(0, w.WriteHeader(&tar.Header{Name: f.Name, Size: int64(len(f.Data))}))
		must(w.Write(f.Data))
	}
	must(0, w.Close())
	return buf.Bytes()
}

func gzipped(data []byte) []byte {
	var buf bytes.Buffer
	w := must(gzip.NewWriterLevel(&buf, gzip.BestSpeed))
	must(w.Write(data))
	must(0, w.Close())
	return buf.Bytes()
}

// parts cuts a text into files.
func parts(count, size int) (files []file) {
	data := text(count * size)
	for i := range count {
		files = append(files, file{Name: fmt.Sprint(i), Data: data[i*size:][:size]})
	}
	return files
}

// counted counts the bytes that are read of an archive.
type counted struct {
	*bytes.Reader
	read atomic.Int64
}

func (c *counted) ReadAt(p []byte, off int64) (int, error) {
	n, err := c.Reader.ReadAt(p, off)
	c.read.Add(int64(n))
	return n, err
}

// tight is a budget in which nothing of any size stays in memory, and only one decoder is open.
func tight(t *testing.T, spill int64) (budget *archive.Budget, dir string) {
	dir = t.TempDir()
	budget = archive.NewBudget(archive.Limits{Cache: 600 << 10, Decoders: 1, Descriptors: 3, Spill: spill, SpillDirs: []string{"", dir}})
	t.Cleanup(func() { must(0, budget.Close()) })
	return budget, dir
}

// readShuffled reads every file of every archive, in no order and from several goroutines.
func readShuffled(t *testing.T, files []file, archives ...*archive.FS) {
	const readers = 4
	var group sync.WaitGroup
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(files) * len(archives))
	for reader := range readers {
		group.Go(func() {
			for i := reader; i < len(order); i += readers {
				a, f := archives[order[i]/len(files)], files[order[i]%len(files)]
				if got, err := fs.ReadFile(a, f.Name); err != nil || !bytes.Equal(got, f.Data) {
					t.Errorf("%s: read %d bytes of %d: %v", f.Name, len(got), len(f.Data), err)
				}
			}
		})
	}
	group.Wait()
}

// spillIn returns the bytes of the open file that dir has no name for, or nil.
func spillIn(dir string) []byte {
	for _, fd := range must(filepath.Glob("/proc/self/fd/*")) {
		if target, _ := os.Readlink(fd); strings.HasPrefix(target, dir) {
			return must(os.ReadFile(fd))
		}
	}
	return nil
}

func TestSolidArchivesAreUnpackedOnceInAnyOrder(t *testing.T) {
	files := parts(100, 30_001)
	budget, dir := tight(t, 1<<30)
	var archives []*archive.FS
	readers := map[string]*counted{}
	for name, data := range map[string][]byte{
		"tar.gz": gzipped(tarOf(files...)), "rar": archivetest.Rar5{Solid: true}.Pack(files...),
		"7z": archivetest.Run(t, "7zz a -bso0 -mx=1 -ms=on a.7z *; cat a.7z", files...),
	} {
		r := &counted{Reader: bytes.NewReader(data)}
		archives, readers[name] = append(archives, must(archive.Open(r, r.Size(), name, complete(archive.Options{Budget: budget})))), r
		if name != "tar.gz" { // whose listing is the one pass
			r.read.Store(0)
		}
	}
	readShuffled(t, files, archives...)
	readShuffled(t, files, archives...)
	for name, r := range readers {
		if read := r.read.Load(); read > r.Size()*3/2 {
			t.Errorf("%s: read %d bytes of an archive of %d", name, read, r.Size())
		}
	}
	if spill := spillIn(dir); len(spill) < 6<<20 || bytes.Contains(spill, []byte("test data")) || len(must(os.ReadDir(dir))) > 0 {
		t.Errorf("the spill has a name, is not encrypted, or has only %d bytes", len(spill))
	}
}

func TestTheSpillKeepsToItsLimitAndIsReused(t *testing.T) {
	files := parts(12, 200_001)
	data := gzipped(tarOf(files...))
	for _, limit := range []int64{0, 1 << 20, 1 << 30} {
		budget, dir := tight(t, limit)
		for range 3 {
			a := must(openBytes(data, archive.Options{Budget: budget}))
			readShuffled(t, files, a)
			must(0, a.Close())
		}
		if size := int64(len(spillIn(dir))); size > min(limit, 5<<20) {
			t.Errorf("with a limit of %d, the spill has %d bytes", limit, size)
		}
	}
}

// shelved is an archive's file that counts how many of them are open.
type shelved struct {
	*bytes.Reader
	open *atomic.Int64
}

func (s shelved) Close() error {
	s.open.Add(-1)
	return nil
}

func TestAShelfKeepsFewFilesAndIndexesAndTheSameNumbers(t *testing.T) {
	files := parts(3, 100)
	data := archivetest.LZH(1, "lh5", append([]file{{Name: "../renamed"}}, files...)...)
	budget, _ := tight(t, 0)
	var open, notices atomic.Int64
	reopen := func() (archive.ReaderAtCloser, error) {
		open.Add(1)
		return shelved{bytes.NewReader(data), &open}, nil
	}
	var shelf []*archive.FS
	var held fs.File
	for range 100 {
		file := budget.Descriptor(must(reopen()), reopen)
		defer file.Close()
		o := archive.Options{Budget: budget, Notice: func(_, _ string) { notices.Add(1) }}
		if shelf = append(shelf, must(archive.Open(file, int64(len(data)), "a", complete(o)))); held == nil {
			held = must(shelf[0].Open("2"))
		}
	}
	readShuffled(t, files, shelf...)
	if got := must(io.ReadAll(held)); !bytes.Equal(got, files[2].Data) || must(held.Stat()).Sys() != must(shelf[0].Stat("2")).Sys() {
		t.Errorf("a file that outlived its index reads %q, or has another number", got)
	}
	// Each reader may have found one in use when it made room.
	if open.Load() > 3+4 || notices.Load() != 100 {
		t.Errorf("%d files are open, and there were %d notices", open.Load(), notices.Load())
	}

	data = archivetest.LZH(1, "lh5", append([]file{{Name: "../another"}}, files...)...)
	changed := 0
	for _, a := range shelf {
		if _, err := a.Stat("2"); errors.Is(err, archive.ErrChanged) {
			changed++
		}
	}
	if changed < 80 {
		t.Errorf("only %d archives read their index again and saw the change", changed)
	}
}

type failing struct {
	*bytes.Reader
	broken atomic.Bool
}

func (f *failing) ReadAt(p []byte, off int64) (int, error) {
	if f.broken.Load() {
		return 0, os.ErrDeadlineExceeded
	}
	return f.Reader.ReadAt(p, off)
}

func TestAFailureToReadIsNotTakenForDamage(t *testing.T) {
	files := parts(2, 1000)
	for name, data := range map[string][]byte{
		"zip": zipOf(packed("1", files[1].Data, zip.Deflate)), "lzh": archivetest.LZH(2, "lh5", files...), "tar": tarOf(files...),
		"rar": archivetest.Rar5{Solid: true}.Pack(files...), "7z": archivetest.Run(t, "7zz a -bso0 a.7z *; cat a.7z", files...),
	} {
		r := &failing{Reader: bytes.NewReader(data)}
		a := must(archive.Open(r, r.Size(), name, complete(archive.Options{})))
		r.broken.Store(true)
		if _, err := fs.ReadFile(a, "1"); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
		r.broken.Store(false)
		readShuffled(t, files[1:], a)
	}
}

func TestAPlainTarThatIsRewrittenServesNothing(t *testing.T) {
	data := tarOf(file{Name: "a", Data: []byte("old")})
	a := must(openBytes(data, archive.Options{}))
	copy(data, tarOf(file{Name: "b", Data: []byte("new")}))
	if got, err := fs.ReadFile(a, "a"); len(got) > 0 || !errors.Is(err, archive.ErrChanged) {
		t.Errorf("got %q, %v", got, err)
	}
}

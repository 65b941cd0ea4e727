package archive_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
)

var bzip2Entry = stored("bzip2", "bzip2").with(func(e *entry) {
	e.Method = 12
	e.packed = []byte("\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x48\x63\x2c\x44\x00\x00\x00\x89\x80\x10\x00\x10\x20\x40\x10\x20\x00\x30\xcd\x00\xc1\xa6\x80\x71\x77\x24\x53\x85\x09\x04\x86\x32\xc4\x40")
	e.CompressedSize64 = uint64(len(e.packed))
})

var text = archivetest.Text

func readerAt(a *archive.FS, name string) io.ReaderAt { return must(a.Open(name)).(io.ReaderAt) }

func TestMethods(t *testing.T) {
	entries, want := []entry{bzip2Entry}, map[string]string{"bzip2": "bzip2"}
	for _, method := range []uint16{zip.Store, zip.Deflate, zstd.ZipMethodWinZip} {
		for _, size := range []int{0, 1, 256 << 10, 256<<10 + 1} {
			name, data := fmt.Sprint(method, "-", size), text(size)
			entries, want[name] = append(entries, packed(name, data, method)), string(data)
		}
	}
	for name, got := range files(open(t, entries...)) {
		if got != want[name] {
			t.Errorf("%s: wrong content", name)
		}
	}
}

func TestUnreadableEntriesAreListedAndServeNothing(t *testing.T) {
	const size = 600 << 10
	good := packed("f", text(size), zip.Deflate)
	for name, tc := range map[string]struct {
		change func(*entry)
		want   error
	}{
		"encrypted":       {func(e *entry) { e.Flags |= 1 }, archive.ErrEncrypted},
		"WavPack":         {func(e *entry) { e.Method = 97 }, archive.ErrMethod},
		"wrong checksum":  {func(e *entry) { e.CRC32++ }, archive.ErrChecksum},
		"no checksum":     {func(e *entry) { e.CRC32 = 0 }, archive.ErrChecksum},
		"stated empty":    {func(e *entry) { e.UncompressedSize64 = 0 }, archive.ErrChecksum},
		"stated shorter":  {func(e *entry) { e.UncompressedSize64-- }, archive.ErrChecksum},
		"stated longer":   {func(e *entry) { e.UncompressedSize64++ }, archive.ErrChecksum},
		"impossible size": {func(e *entry) { e.UncompressedSize64 = 1 << 39 }, archive.ErrChecksum},
		"cut short":       {func(e *entry) { e.CompressedSize64 /= 2 }, archive.ErrChecksum},
		"garbage":         {func(e *entry) { e.packed = bytes.Repeat([]byte{0xff}, len(e.packed)) }, archive.ErrChecksum},
	} {
		t.Run(name, func(t *testing.T) {
			notices := 0
			a := openPath(t, save(t, zipOf(good.with(tc.change))), archive.Options{Notice: func(_, _ string) { notices++ }})
			for _, offset := range []int64{size / 2, 0} {
				n := 0
				f, err := a.Open("f")
				if err == nil {
					n, err = f.(io.ReaderAt).ReadAt(make([]byte, 10), offset)
				}
				if n != 0 || !errors.Is(err, tc.want) || errors.Is(err, io.EOF) {
					t.Errorf("at %d: got %d bytes and %v, want %v", offset, n, err, tc.want)
				}
			}
			if listed := len(must(a.ReadDir("."))); listed != 1 || notices != 1 {
				t.Errorf("%d entries listed, %d notices", listed, notices)
			}
		})
	}
}

// large is more than the cache holds.
var large = sync.OnceValue(func() []byte { return text(36<<20 + 123) })

func TestLargeEntriesReadAtAnyOffset(t *testing.T) {
	data := large()
	for _, method := range []uint16{zip.Store, zip.Deflate, zstd.ZipMethodWinZip} {
		a := open(t, packed("f", data, method))
		var readers sync.WaitGroup
		for seed := range uint64(4) {
			readers.Go(func() {
				r, random, buf := readerAt(a, "f"), rand.New(rand.NewPCG(seed, 0)), make([]byte, 300_000)
				for range 15 {
					offset := random.IntN(len(data))
					want := data[offset:min(offset+len(buf), len(data))]
					n, err := r.ReadAt(buf, int64(offset))
					if !bytes.Equal(buf[:n], want) || (err != nil) != (len(want) < len(buf)) {
						t.Errorf("method %d at %d: %d wrong bytes, %v", method, offset, n, err)
					}
				}
			})
		}
		readers.Wait()
	}
}

func TestUncheckedReadsLeadToTheSameVerdict(t *testing.T) {
	data := text(3 << 20)
	for _, method := range []uint16{zip.Store, zip.Deflate, zstd.ZipMethodWinZip} {
		good := packed("good", data, method)
		a := open(t, good, good.with(func(e *entry) { e.Name, e.CRC32 = "bad", e.CRC32+1 }))
		for name, want := range map[string]error{"good": nil, "bad": archive.ErrChecksum} {
			f, buf := must(a.Open(name)).(*archive.File), make([]byte, 1000)
			for _, offset := range []int{0, 2 << 20, 1 << 20} {
				if _, err := f.Unchecked().ReadAt(buf, int64(offset)); err != nil || !bytes.Equal(buf, data[offset:][:len(buf)]) {
					t.Errorf("method %d, %s, unchecked at %d: %.40q, %v", method, name, offset, buf, err)
				}
			}
			if n, err := f.ReadAt(buf, 0); !errors.Is(err, want) || (n == 0) != (want != nil) {
				t.Errorf("method %d, %s: %d bytes, %v; want %v", method, name, n, err, want)
			}
		}
	}
}

// The start of the packed data is destroyed once it has been verified, so a read that went
// back to it would fail.
func TestReadsResumeNearTheirOffsetAndNoticeChanges(t *testing.T) {
	data := large()
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		zipped := zipOf(packed("f", data, method))
		path := save(t, zipped)
		r, buf := readerAt(openPath(t, path, archive.Options{}), "f"), make([]byte, 100)
		must(r.ReadAt(buf, 0))
		clear(zipped[100 : len(zipped)*3/4])
		must(0, os.WriteFile(path, zipped, 0o600))

		end := len(data) - len(buf)
		if _, err := r.ReadAt(buf, int64(end)); err != nil || !bytes.Equal(buf, data[end:]) {
			t.Errorf("method %d: the end reads %q, %v", method, buf, err)
		}
		if n, err := r.ReadAt(buf, int64(len(data)*2/3)); n != 0 || !errors.Is(err, archive.ErrChecksum) {
			t.Errorf("method %d: a destroyed part gave %d bytes, %v", method, n, err)
		}
	}
}

func BenchmarkReadBackwards(b *testing.B) {
	for _, size := range []int{100 << 20, 1000 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			path, buf := save(b, zipOf(packed("f", text(size), zip.Deflate))), make([]byte, 128<<10)
			b.SetBytes(int64(size))
			for b.Loop() {
				r := readerAt(openPath(b, path, archive.Options{}), "f")
				for offset := size - len(buf); offset >= 0; offset -= len(buf) {
					must(r.ReadAt(buf, int64(offset)))
				}
			}
		})
	}
}

func BenchmarkReadSmallFiles(b *testing.B) {
	entries := make([]entry, 1000)
	for i := range entries {
		entries[i] = packed(fmt.Sprint(i), text(4000), zip.Deflate)
	}
	path := save(b, zipOf(entries...))
	for b.Loop() {
		a := openPath(b, path, archive.Options{})
		for _, e := range entries {
			must(fs.ReadFile(a, e.Name))
		}
	}
}

package archive_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/kinds"
)

// An entry is written as it is given, so that tests can make its header lie.
type entry struct {
	zip.FileHeader
	packed []byte
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func stored(name, data string) entry { return packed(name, []byte(data), zip.Store) }

func packed(name string, data []byte, method uint16) entry {
	e := entry{zip.FileHeader{Name: name, Method: method, CRC32: crc32.ChecksumIEEE(data), UncompressedSize64: uint64(len(data))}, data}
	switch method {
	case zip.Deflate:
		var buf bytes.Buffer
		w := must(flate.NewWriter(&buf, flate.BestSpeed))
		must(w.Write(data))
		must(0, w.Close())
		e.packed = buf.Bytes()
	case zstd.ZipMethodWinZip:
		e.packed = must(zstd.NewWriter(nil)).EncodeAll(data, nil)
	}
	e.CompressedSize64 = uint64(len(e.packed))
	return e
}

func (e entry) with(change func(*entry)) entry {
	change(&e)
	return e
}

func link(name, target string) entry {
	return stored(name, target).with(func(e *entry) { e.SetMode(fs.ModeSymlink | 0o777) })
}

func in(enc *codec.Encoding, text string) string { return string(must(enc.Encode([]byte(text)))) }

func zipOf(entries ...entry) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, e := range entries {
		must(must(w.CreateRaw(&e.FileHeader)).Write(e.packed))
	}
	must(0, w.Close())
	return buf.Bytes()
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.zip")
	must(0, os.WriteFile(path, data, 0o600))
	return path
}

func complete(o archive.Options) archive.Options {
	if o.Kinds = kinds.All; o.Budget == nil {
		o.Budget = archive.NewBudget(archive.DefaultLimits())
	}
	return o
}

func openBytes(data []byte, o archive.Options) (*archive.FS, error) {
	return archive.Open(bytes.NewReader(data), int64(len(data)), "test.zip", complete(o))
}

func openPath(t testing.TB, path string, o archive.Options) *archive.FS {
	t.Helper()
	file := must(os.Open(path))
	t.Cleanup(func() { must(0, file.Close()) })
	o.ModTime = must(file.Stat()).ModTime()
	a, err := archive.Open(file, must(file.Stat()).Size(), "test.zip", complete(o))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(0, a.Close()) })
	return a
}

func open(t testing.TB, entries ...entry) *archive.FS {
	t.Helper()
	return openPath(t, save(t, zipOf(entries...)), archive.Options{})
}

// files returns the content of each file, and "-> target" for each link.
func files(a *archive.FS) map[string]string {
	all := map[string]string{}
	must(0, fs.WalkDir(a, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil, d.IsDir():
		case d.Type() == fs.ModeSymlink:
			all[path] = "-> " + must(a.ReadLink(path))
		default:
			all[path] = string(must(fs.ReadFile(a, path)))
		}
		return err
	}))
	return all
}

func wantFiles(t *testing.T, a *archive.FS, want map[string]string) {
	t.Helper()
	if got := files(a); !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

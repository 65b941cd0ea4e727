package archive_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/names"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

func TestIsAFileSystem(t *testing.T) {
	a := open(t, stored("a/b/c.txt", "c"), stored("empty/", ""), stored("nothing", ""), link("a/link", "b/c.txt"),
		packed(in(codec.ShiftJIS, "資料/ソフト一覧表.txt"), []byte("一覧"), zip.Deflate), stored("../up", "up"))
	if err := fstest.TestFS(a, "a/b/c.txt", "empty", "nothing", "a/link", "資料/ソフト一覧表.txt", "__/up"); err != nil {
		t.Error(err)
	}
	if ino := must(a.Stat(".")).Sys(); ino != archive.Ino(1) {
		t.Errorf("the root's number is %v", ino)
	}
}

func unicodePath(of, name string) func(*entry) {
	return func(e *entry) {
		e.Extra = must(binary.Append(nil, binary.LittleEndian, struct {
			ID, Size uint16
			Version  uint8
			Sum      uint32
		}{0x7075, uint16(5 + len(name)), 1, crc32.ChecksumIEEE([]byte(of))}))
		e.Extra = append(e.Extra, name...)
	}
}

func TestNames(t *testing.T) {
	flagged := func(e *entry) { e.Flags |= 0x800 }
	for name, tc := range map[string]struct {
		entries []entry
		want    map[string]string
	}{
		"5C as a trail byte and as a separator": {
			[]entry{stored(in(codec.ShiftJIS, `資料\一覧表\ソフト.txt`), "1"), stored(in(codec.ShiftJIS, `資料\一覧表\`), ""), stored(in(codec.ShiftJIS, "予定表"), "")},
			map[string]string{"資料/一覧表/ソフト.txt": "1", "予定表": ""},
		},
		"UTF-8 by accident, by flag and without": {
			[]entry{stored(in(codec.GBK, "目录/状态"), "1"), stored(in(codec.GBK, "目录/使用说明书.txt"), "2"), stored("״̬", "3").with(flagged), stored("测试报告", "4")},
			map[string]string{"目录/状态": "1", "目录/使用说明书.txt": "2", "״̬": "3", "测试报告": "4"},
		},
		"a false UTF-8 flag": {
			[]entry{stored(in(codec.ShiftJIS, "はじめにお読みください"), "1").with(flagged)},
			map[string]string{"はじめにお読みください": "1"},
		},
		"Unicode path, true and stale": {
			[]entry{stored("??.txt", "1").with(unicodePath("??.txt", "한글.txt")), stored("new", "2").with(unicodePath("old", "旧"))},
			map[string]string{"한글.txt": "1", "new": "2"},
		},
		"link targets": {
			[]entry{stored(in(codec.ShiftJIS, "資料/説明書"), "1"), link("l", in(codec.ShiftJIS, "資料/説明書")), link("blank", "")},
			map[string]string{"資料/説明書": "1", "l": "-> 資料/説明書", "blank": ""},
		},
		"paths that lead out": {
			[]entry{stored("/etc/passwd", "1"), stored(`..\..\x`, "2"), stored("./a//b/../c", "3"), stored("", "4"), stored("nul\x00", "5")},
			map[string]string{"etc/passwd": "1", "__/__/x": "2", "a/b/__/c": "3", "_": "4", "nul_": "5"},
		},
	} {
		t.Run(name, func(t *testing.T) { wantFiles(t, open(t, tc.entries...), tc.want) })
	}
}

func TestFlagSettlesNames(t *testing.T) {
	path := save(t, zipOf(stored(in(codec.GBK, "状态"), "1")))
	wantFiles(t, openPath(t, path, archive.Options{Hints: detect.Hints{Flag: codec.GBK}}), map[string]string{"状态": "1"})
}

func TestEntriesOfOneNameAreAllKept(t *testing.T) {
	path := save(t, zipOf(stored("a.txt", "old"), stored("a.txt", "new"), stored("/a.txt", "absolute"),
		stored("d", "file"), stored("d/in", "inner"), link("l", "/etc"), stored("l/passwd", "planted")))
	var noticed []string
	got := files(openPath(t, path, archive.Options{Notice: func(entry, _ string) { noticed = append(noticed, entry) }}))
	if again := files(openPath(t, path, archive.Options{})); !maps.Equal(got, again) {
		t.Errorf("names changed from %q to %q", got, again)
	}

	tag := regexp.MustCompile(`~[0-9a-f]{8}`)
	var listing []string
	for name, content := range got {
		listing = append(listing, tag.ReplaceAllString(name, "~")+" "+content)
		if tag.MatchString(name) != slices.Contains(noticed, name) {
			t.Errorf("%s: the notices were %q", name, noticed)
		}
	}
	slices.Sort(listing)
	want := []string{"a.txt new", "a~.txt absolute", "a~.txt old", "d/in inner", "d~ file", "l/passwd planted", "l~ -> /etc"}
	if !slices.Equal(listing, want) {
		t.Errorf("got %q", listing)
	}
}

func TestLinksAreFollowedOnlyInside(t *testing.T) {
	a := open(t, stored("d/f", "f"), link("d/up", "../d/./f"), link("dir", "d"),
		link("abs", "/d/f"), link("out", "../d/f"), link("loop", "loop/x"))
	for name, want := range map[string]error{
		"dir/up": nil, "abs": fs.ErrNotExist, "out": fs.ErrNotExist, "loop": syscall.ELOOP, "d/f/x": syscall.ENOTDIR, "../d": fs.ErrInvalid,
	} {
		if data, err := fs.ReadFile(a, name); !errors.Is(err, want) || err == nil && string(data) != "f" {
			t.Errorf("%s: got %q, %v; want %v", name, data, err, want)
		}
	}
}

func TestTimesAndModes(t *testing.T) {
	local := time.Local
	t.Cleanup(func() { time.Local = local })
	time.Local = time.FixedZone("JST", 9*3600)

	dos := func(e *entry) { e.ModifiedDate, e.ModifiedTime = 21<<9|2<<5|3, 4<<11 }
	extended := func(e *entry) { e.Extra = binary.LittleEndian.AppendUint32([]byte{0x55, 0x54, 5, 0, 1}, 1e9+1) }
	a := open(t, stored("dos/", "").with(dos), stored("both", "").with(dos).with(extended), stored("extended", "").with(extended),
		stored("implied/none", ""), stored("script", "").with(func(e *entry) { e.SetMode(fs.ModeSetuid | 0o777) }))
	made := must(a.Stat(".")).ModTime()
	for name, want := range map[string]time.Time{
		"dos": time.Date(2001, 2, 3, 4, 0, 0, 0, time.Local), "both": time.Unix(1e9+1, 0), "extended": time.Unix(1e9+1, 0),
		"implied": made, "implied/none": made,
	} {
		if got := must(a.Stat(name)).ModTime(); !got.Equal(want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	for name, want := range map[string]fs.FileMode{"dos": fs.ModeDir | 0o755, "both": 0o644, "script": 0o755} {
		if got := must(a.Stat(name)).Mode(); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	good := zipOf(stored("a", "a"))
	kernel := packed("0", bytes.Repeat([]byte("overlap "), 1e5), zip.Deflate)
	var branches []entry
	for i := range archive.MaxFolders / 500 {
		branches = append(branches, stored(fmt.Sprint(i, strings.Repeat("/d", 501)), ""))
	}
	for name, tc := range map[string]struct {
		data []byte
		want error
	}{
		"empty":            {nil, archive.ErrDamaged},
		"not a zip":        {[]byte("plain text"), archive.ErrDamaged},
		"cut short":        {good[:len(good)-10], archive.ErrDamaged},
		"overlap":          {zipOf(kernel, kernel.with(func(e *entry) { e.Name, e.packed = "1", nil })), archive.ErrDamaged},
		"too deep":         {zipOf(stored(strings.Repeat("\n/", archive.MaxDepth)+"f", "")), archive.ErrLimit},
		"too many folders": {zipOf(branches...), archive.ErrLimit},
		"too large":        {zipOf(kernel.with(func(e *entry) { e.UncompressedSize64 = 1 << 63 })), archive.ErrLimit},
	} {
		_, err := openBytes(tc.data, archive.Options{})
		if !errors.Is(err, tc.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want %v on one line", name, err, tc.want)
		}
	}
}

// checkTree visits all of an archive and returns how many files and links it has.
func checkTree(t *testing.T, a *archive.FS) (leaves int) {
	t.Helper()
	seen := map[archive.Ino]bool{}
	must(0, fs.WalkDir(a, ".", func(path string, d fs.DirEntry, err error) error {
		info := must(a.Lstat(path))
		ino := info.Sys().(archive.Ino)
		if seen[ino] || path != "." && names.Safe(d.Name()) != d.Name() {
			t.Fatalf("%q: unusable name, or number %d is taken", path, ino)
		}
		seen[ino] = true
		if !d.IsDir() {
			leaves++
		}
		if f, err := a.Open(path); err == nil && info.Mode().IsRegular() && info.Size() < 1<<24 {
			if n, err := io.Copy(io.Discard, f); err == nil && n != info.Size() {
				t.Fatalf("%q: read %d bytes of %d", path, n, info.Size())
			}
		}
		return err
	}))
	return leaves
}

func FuzzArchive(f *testing.F) {
	f.Add(zipOf(stored("d/", ""), packed("d/\x95\x5c", []byte("text text text"), zip.Deflate), link("l", "d")))
	f.Add(zipOf(stored("a", "1").with(unicodePath("a", "../é")), packed("z", []byte("text"), 93), bzip2Entry))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := openBytes(data, archive.Options{}); err == nil {
			defer a.Close()
			checkTree(t, a)
		}
	})
}

func FuzzNoEntryIsDropped(f *testing.F) {
	f.Add("a|a|a/b|/a|../a|..|.||\x95\x5c|\x95\x5c\\x|\x00")
	f.Fuzz(func(t *testing.T, list string) {
		var entries []entry
		for name := range strings.SplitSeq(list[:min(len(list), 2*archive.MaxDepth-1)], "|") {
			entries = append(entries, stored(strings.TrimRight(name, "/"), "data"))
		}
		if got := checkTree(t, open(t, entries...)); got != len(entries) {
			t.Fatalf("%d entries show as %d", len(entries), got)
		}
	})
}

func BenchmarkOpenAndList100000(b *testing.B) {
	entries := make([]entry, 100_000)
	for i := range entries {
		entries[i] = stored(in(codec.ShiftJIS, fmt.Sprint("資料/報告書", i, ".txt")), "x")
	}
	data := zipOf(entries...)
	for b.Loop() {
		a := must(openBytes(data, archive.Options{}))
		if n := len(must(a.ReadDir("資料"))); n != len(entries) {
			b.Fatalf("listed %d", n)
		}
		must(0, a.Close())
	}
}

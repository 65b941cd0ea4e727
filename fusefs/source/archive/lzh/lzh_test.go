package lzh

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
)

type file = archivetest.File

func open(data []byte) (*archive.FS, error) {
	return archivetest.Open(data, "a.lzh", archive.Options{Kinds: archive.Kinds{&Kind}})
}

func mustOpen(t *testing.T, data []byte) *archive.FS {
	t.Helper()
	a, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func wantFile(t *testing.T, a *archive.FS, name string, want []byte) {
	t.Helper()
	if got, err := fs.ReadFile(a, name); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: read %d bytes of %d: %v", name, len(got), len(want), err)
	}
}

func packAdaptive(data []byte) []byte {
	b, t := &archivetest.Bits{HighFirst: true}, newTree()
	distances := archivetest.CodeOf(slices.Concat([]int{3, 4, 4, 4}, slices.Repeat([]int{5}, 8),
		slices.Repeat([]int{6}, 12), slices.Repeat([]int{7}, 24), slices.Repeat([]int{8}, 16)))
	for _, token := range (&archivetest.Matcher{Data: data, Window: 4000, MinLength: 3, MaxLength: 60}).Tokens(len(data)) {
		symbol, code, length := int(token.Literal), 0, 0
		if token.Length > 0 {
			symbol = literals + token.Length - minMatch
		}
		for node := t.parent[nodes+symbol]; node != root; node, length = t.parent[node], length+1 {
			code |= int(node&1) << length
		}
		b.High(code, length)
		if t.count(symbol); token.Length > 0 {
			distances.Write(b, (token.Distance-1)>>6)
			b.High(token.Distance-1, 6)
		}
	}
	return b.Bytes
}

func packLZS(data []byte) []byte {
	b, at := &archivetest.Bits{HighFirst: true}, -17
	for _, token := range (&archivetest.Matcher{Data: data, Window: 2000, MinLength: 2, MaxLength: 17}).Tokens(len(data)) {
		if token.Length == 0 {
			b.High(1<<8|int(token.Literal), 9)
		} else {
			b.High((at-token.Distance)&0x7ff<<4|(token.Length-2), 16)
		}
		at += max(1, token.Length)
	}
	return b.Bytes
}

func packLZ5(data []byte) (packed []byte) {
	at := -18
	for tokens := range slices.Chunk((&archivetest.Matcher{Data: data, Window: 4000, MinLength: 3, MaxLength: 18}).Tokens(len(data)), 8) {
		flags := len(packed)
		packed = append(packed, 0)
		for i, token := range tokens {
			if from := at - token.Distance; token.Length > 0 {
				packed = append(packed, byte(from), byte(from>>8<<4|(token.Length-3)))
			} else {
				packed[flags] |= 1 << i
				packed = append(packed, token.Literal)
			}
			at += max(1, token.Length)
		}
	}
	return packed
}

func pack(level int, method string, f file) []byte {
	if pack := map[string]func([]byte) []byte{"lh1": packAdaptive, "lzs": packLZS, "lz5": packLZ5}[method]; pack != nil {
		return append(archivetest.LZHEntry(level, method, f, pack(f.Data)), 0)
	}
	return archivetest.LZH(level, method, f)
}

var methods = []string{"lh0", "lh1", "lh4", "lh5", "lh6", "lh7", "lzs", "lz5"}

// The noise is long enough for lh1 to halve its counts, and is repeated from as far back as lh7 reaches.
func TestMethodsAndLevels(t *testing.T) {
	noise := make([]byte, 60_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	f := file{Name: "folder/name.txt", Data: slices.Concat(archivetest.Text(150_000), noise, noise, make([]byte, 1000))}
	for i, method := range methods {
		t.Run(fmt.Sprint(method, " level ", i%4), func(t *testing.T) {
			data := pack(i%4, method, f)
			wantFile(t, mustOpen(t, data), f.Name, f.Data)
			if !bytes.Equal(archivetest.Run(t, "lhasa xq a.lzh; cat "+f.Name, file{Name: "a.lzh", Data: data}), f.Data) {
				t.Error("lhasa reads the fixture differently")
			}
		})
	}
}

func TestLZ5StartsWithItsOwnText(t *testing.T) {
	var matches []byte
	for from := 0; from < 4096; from += 8 * 18 {
		matches = append(matches, 0)
		for at := from; at < from+8*18; at += 18 {
			matches = append(matches, byte(at), byte(at>>8<<4|15))
		}
	}
	f := file{Name: "f", Data: make([]byte, 4096)}
	// lhasa writes the file before it finds the checksum wrong.
	f.Data = archivetest.Run(t, "lhasa xq a.lzh >/dev/null || true; cat f", file{Name: "a.lzh", Data: archivetest.LZHEntry(0, "lz5", f, matches)})
	if !bytes.Contains(f.Data, []byte("ABCDEF")) {
		t.Fatal("lhasa gave no such text")
	}
	wantFile(t, mustOpen(t, archivetest.LZHEntry(0, "lz5", f, matches)), f.Name, f.Data)
}

func TestExtendedHeaders(t *testing.T) {
	wide := func(kind byte, text string) []byte {
		field, _ := binary.Append([]byte{kind}, binary.LittleEndian, utf16.Encode([]rune(text)))
		return field
	}
	mode := func(mode uint16) []byte { return binary.LittleEndian.AppendUint16([]byte{extendedMode}, mode) }
	content := []byte("content")
	for level := 1; level <= 3; level++ {
		a := mustOpen(t, slices.Concat(
			archivetest.LZHEntry(level, "lh0", file{Name: "__/_.txt", Data: content}, content, wide(extendedWideFolder, "한글\uffff"), wide(extendedWideName, "é.txt")),
			archivetest.LZHEntry(level, "lh0", file{Name: "script\x00a comment"}, nil, mode(0o104777), []byte{extendedUnixTime, 1, 1, 0, 0}),
			archivetest.LZHEntry(level, "lhd", file{Name: "empty/"}, nil),
			archivetest.LZHEntry(level, "lhd", file{Name: "\x83|\x83X\x83g_link|empty/../script"}, nil, mode(0o120777))))
		wantFile(t, a, "한글/é.txt", content)
		if info, err := a.Stat("ポスト_link"); err != nil || info.Name() != "script" || info.Mode() != 0o755 || !info.ModTime().Equal(time.Unix(257, 0)) {
			t.Errorf("level %d: the link leads to %v, %v", level, info, err)
		}
	}
}

// One short name could be in several encodings, but an lzh is mostly Japanese. Clear evidence still counts.
func TestNamesLeanToShiftJIS(t *testing.T) {
	for stored, want := range map[string]string{
		"\x93\x8c\x8b\x9e.txt": "東京.txt", "\x95\\.txt": "表.txt", "\x90\xe0\x96\xbe.doc": "説明.doc",
		"\xca\xb9\xd3\xc3\xcb\xb5\xc3\xf7\xca\xe9\xba\xcd\xb0\xb2\xd7\xb0\xb7\xbd\xb7\xa8.txt": "使用说明书和安装方法.txt",
	} {
		wantFile(t, mustOpen(t, archivetest.LZH(0, "lh0", file{Name: stored})), want, nil)
	}
}

func TestMacBinaryIsUnwrapped(t *testing.T) {
	wrapped := make([]byte, 256)
	copy(wrapped, "\x00\x04name")
	copy(wrapped[0x56:], "\x05")
	copy(wrapped[128:], "hello")
	data := archivetest.LZH(1, "lh5", file{Name: "name", Data: wrapped})
	wantFile(t, mustOpen(t, data), "name", wrapped)
	host := 24 + len("name")
	data[host], data[1] = hostMac, data[1]+hostMac-data[host]
	wantFile(t, mustOpen(t, data), "name", []byte("hello"))
}

func TestEnds(t *testing.T) {
	first, second := file{Name: "first", Data: archivetest.Text(500)}, file{Name: "second", Data: archivetest.Text(600)}
	for level := range 4 {
		whole, start := archivetest.LZH(level, "lh5", first, second), len(archivetest.LZH(level, "lh5", first))-1
		changed := func(at int) []byte { return slices.Concat(whole[:at], []byte{whole[at] ^ 0x10}, whole[at+1:]) }
		for name, tc := range map[string]struct {
			data       []byte
			open, read error
		}{
			"no end mark":           {data: whole[:len(whole)-1]},
			"junk behind":           {data: append(slices.Clip(whole), "\x1a\x1a-lh5- and then a few more words"...)},
			"a stub with messages":  {data: slices.Concat([]byte("MZ, a program that knows -lh5-"), archivetest.LZH(0, "lh0", file{Name: "usage"}), make([]byte, 50), whole)},
			"cut in the data":       {data: whole[:len(whole)-20], read: archive.ErrCut},
			"cut in a header":       {data: whole[:start+10], open: archive.ErrDamaged},
			"a wrong size":          {data: changed(start + 11), open: archive.ErrDamaged},
			"a destroyed signature": {data: changed(start + 2), open: archive.ErrDamaged},
			"a header that is gone": {data: slices.Concat(whole[:start], make([]byte, 30), whole), open: archive.ErrDamaged},
		} {
			a, err := open(tc.data)
			if !errors.Is(err, tc.open) {
				t.Errorf("level %d, %s: got %v", level, name, err)
			} else if err == nil {
				wantFile(t, a, first.Name, first.Data)
				if _, err := fs.ReadFile(a, second.Name); !errors.Is(err, tc.read) {
					t.Errorf("level %d, %s: reading gives %v", level, name, err)
				}
			}
		}
	}
}

func FuzzLZH(f *testing.F) {
	for i, method := range methods {
		f.Add(pack(i%4, method, file{Name: "d/\x95\\", Data: archivetest.Text(700)}))
	}
	f.Fuzz(func(t *testing.T, data []byte) { archivetest.Explore(t, data, archive.Kinds{&Kind}) })
}

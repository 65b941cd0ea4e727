package zip_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
)

// shrink frees the unextended codes whenever the table is full, as PKZIP 1 does.
func shrink(data []byte) []byte {
	type entry struct {
		prefix int
		suffix byte
	}
	var free []int
	b, width, codes := &archivetest.Bits{}, 9, map[entry]int{}
	clearLeaves := func() {
		extended, kept := map[int]bool{}, map[int]bool{}
		for e := range codes {
			extended[e.prefix] = true
		}
		for e, code := range codes {
			if kept[code] = extended[code]; !kept[code] {
				delete(codes, e)
			}
		}
		for code := 257; code < 1<<13; code++ {
			if !kept[code] {
				free = append(free, code)
			}
		}
	}
	control := func(order int) { b.Low(256|order<<width, 2*width) }
	write := func(code int) {
		for ; code >= 1<<width; width++ {
			control(1)
		}
		b.Low(code, width)
	}
	clearLeaves()
	current := int(data[0])
	for _, next := range data[1:] {
		if code, ok := codes[entry{current, next}]; ok {
			current = code
			continue
		}
		if write(current); len(free) == 0 {
			control(2)
			clearLeaves()
		}
		codes[entry{current, next}], free, current = free[0], free[1:], int(next)
	}
	write(current)
	return b.Bytes
}

func reduce(data []byte, factor int) []byte {
	const escape = 0x90
	var plain []byte
	longest := 0xff >> factor
	for _, t := range (&archivetest.Matcher{Data: data, Window: 256 << factor, MinLength: 4, MaxLength: 258}).Tokens(len(data)) {
		switch length := t.Length - 3; {
		case t.Length == 0 && t.Literal == escape:
			plain = append(plain, escape, 0)
		case t.Length == 0:
			plain = append(plain, t.Literal)
		case length < longest:
			plain = append(plain, escape, byte((t.Distance-1)>>8<<(8-factor)|length), byte(t.Distance-1))
		default:
			plain = append(plain, escape, byte((t.Distance-1)>>8<<(8-factor)|longest), byte(length-longest), byte(t.Distance-1))
		}
	}
	b, followers := &archivetest.Bits{}, map[byte]string{' ': "iwt", 't': "h", '0': "0123456789"}
	for i := 255; i >= 0; i-- {
		b.Low(len(followers[byte(i)]), 6)
		for _, follower := range followers[byte(i)] {
			b.Low(int(follower), 8)
		}
	}
	for i, next := range plain {
		usual := followers[append([]byte{0}, plain[max(i-1, 0):i]...)[min(i, 1)]]
		switch at := slices.Index([]byte(usual), next); {
		case usual == "":
			b.Low(int(next), 8)
		case at < 0:
			b.Low(1|int(next)<<1, 9)
		default:
			b.Low(at<<1, 1+map[int]int{1: 1, 3: 2, 10: 4}[len(usual)])
		}
	}
	return b.Bytes
}

func implode(data []byte, flags uint16) []byte {
	b, lowBits, minMatch := &archivetest.Bits{}, 6+int(flags>>1&1), 2+int(flags>>2&1)
	newCode := func(symbols int) func(int) {
		counts := make([]int, symbols)
		for i := range counts {
			counts[i] = 1 << (i % 12)
		}
		code := archivetest.NewCode(counts)
		b.Low(symbols-1, 8)
		for _, length := range code.Lengths {
			b.Low(length-1, 8)
		}
		return func(symbol int) { b.High(^code.Codes[symbol], code.Lengths[symbol]) }
	}
	literal := func(symbol int) { b.Low(symbol, 8) }
	if minMatch == 3 {
		literal = newCode(256)
	}
	length, distance := newCode(64), newCode(64)
	for _, t := range (&archivetest.Matcher{Data: data, Window: 64 << lowBits, MinLength: 3, MaxLength: 256}).Tokens(len(data)) {
		if t.Length == 0 {
			b.Low(1, 1)
			literal(int(t.Literal))
			continue
		}
		b.Low((t.Distance-1)<<1, 1+lowBits)
		distance((t.Distance - 1) >> lowBits)
		if length(min(t.Length-minMatch, 63)); t.Length-minMatch >= 63 {
			b.Low(t.Length-minMatch-63, 8)
		}
	}
	return b.Bytes
}

// sample has text, runs, noise, and a repeat that only Deflate64 can reach.
func sample(size int) []byte {
	noise := make([]byte, size/8)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return slices.Concat(archivetest.Text(size/2), noise, noise, bytes.Repeat([]byte{0x90}, size/4))
}

func rawZip(data, packed []byte, method, flags uint16) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	must(must(w.CreateRaw(&zip.FileHeader{
		Name: "f", Method: method, Flags: flags, CRC32: crc32.ChecksumIEEE(data),
		CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(len(data)),
	})).Write(packed))
	must(0, w.Close())
	return buf.Bytes()
}

func oldZips(data []byte) map[string][]byte {
	zips := map[string][]byte{"shrink": rawZip(data, shrink(data), 1, 0)}
	for i := range uint16(4) {
		zips[fmt.Sprint("reduce ", i+1)] = rawZip(data, reduce(data, int(i+1)), 2+i, 0)
		zips[fmt.Sprint("implode ", i)] = rawZip(data, implode(data, i<<1), 6, i<<1)
	}
	return zips
}

func TestOldMethods(t *testing.T) {
	data := sample(300_000)
	for name, zipped := range oldZips(data) {
		t.Run(name, func(t *testing.T) {
			wantFile(t, zipped, data)
			// No program in Debian reads reduce.
			if name[0] != 'r' && !bytes.Equal(archivetest.Run(t, "7zz x -so a.zip", archivetest.File{Name: "a.zip", Data: zipped}), data) {
				t.Error("7-Zip reads the fixture differently")
			}
		})
	}
}

func TestMethodsOf7Zip(t *testing.T) {
	data := sample(400_000)
	for _, method := range []string{"Deflate64", "Deflate64 -mx=1", "BZip2", "LZMA", "LZMA -meos=off", "XZ"} {
		t.Run(method, func(t *testing.T) {
			wantFile(t, archivetest.Run(t, "7zz a -bso0 -mm="+method+" a.zip f; cat a.zip", archivetest.File{Name: "f", Data: data}), data)
		})
	}
}

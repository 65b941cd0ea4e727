// Package archivetest writes the archives that no tool in Debian's main section does,
// for tests and benchmarks. Other programs read what it writes; the tests check that.
package archivetest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
)

// File is an entry to be packed.
type File struct {
	// Name is as it is to be stored, with "/" between folders.
	Name string
	Data []byte
}

// Text returns size bytes that compress, in which no two lines are alike.
func Text(size int) []byte {
	data := make([]byte, 0, size+100)
	for len(data) < size {
		data = fmt.Appendf(data, "%d is where this line of the test data starts, and here is where it ends\n", len(data))
	}
	return data[:size]
}

// Token is a match, or one literal if its Length is 0.
type Token struct {
	Literal          byte
	Length, Distance int
}

// Matcher finds matches of MinLength to MaxLength bytes, at most Window bytes back in Data.
type Matcher struct {
	Data                         []byte
	Window, MinLength, MaxLength int

	next int
	last [1 << 14]int32 // 1 + where each hash was last seen
}

// Tokens returns those of the next size bytes.
func (m *Matcher) Tokens(size int) (tokens []Token) {
	for end := m.next + size; m.next < end; {
		t, at := Token{Literal: m.Data[m.next]}, m.next
		if at+4 <= end {
			last := &m.last[binary.LittleEndian.Uint32(m.Data[at:])*2654435761>>18]
			from := int(*last) - 1
			for from >= 0 && at-from <= m.Window && t.Length < min(m.MaxLength, end-at) && m.Data[from+t.Length] == m.Data[at+t.Length] {
				t.Length++
			}
			*last, t.Distance = int32(at+1), at-from
		}
		if t.Length < m.MinLength {
			t.Length = 0
		}
		tokens = append(tokens, t)
		m.next += max(1, t.Length)
	}
	return tokens
}

// Bits writes bits, from the lowest of each byte on unless HighFirst is set.
type Bits struct {
	HighFirst bool
	Bytes     []byte
	Count     int
}

func (b *Bits) bit(bit int) {
	place := b.Count % 8
	if b.Count++; place == 0 {
		b.Bytes = append(b.Bytes, 0)
	}
	if b.HighFirst {
		place = 7 - place
	}
	b.Bytes[len(b.Bytes)-1] |= byte(bit&1) << place
}

// High writes n bits of value, the highest first.
func (b *Bits) High(value, n int) {
	for n--; n >= 0; n-- {
		b.bit(value >> n)
	}
}

// Low writes n bits of value, the lowest first.
func (b *Bits) Low(value, n int) {
	for i := range n {
		b.bit(value >> i)
	}
}

// Code is a canonical Huffman code.
type Code struct{ Lengths, Codes []int }

// NewCode returns a complete code of at most 15 bits for symbols with the given counts. The first two always get one.
func NewCode(counts []int) Code {
	type tree struct {
		weight  int
		symbols []int
	}
	var trees []tree
	total, lengths := 0, make([]int, len(counts))
	for _, count := range counts {
		total += count
	}
	for symbol, count := range counts {
		if count > 0 || symbol < 2 {
			trees = append(trees, tree{count + 1 + total>>10, []int{symbol}}) // none so rare as to need a longer code
		}
	}
	lighter := func(x, y tree) int { return cmp.Compare(x.weight, y.weight) }
	for slices.SortStableFunc(trees, lighter); len(trees) > 1; {
		joined := tree{trees[0].weight + trees[1].weight, slices.Concat(trees[0].symbols, trees[1].symbols)}
		for _, symbol := range joined.symbols {
			lengths[symbol]++
		}
		at, _ := slices.BinarySearchFunc(trees[2:], joined, lighter)
		trees = slices.Insert(trees[2:], at, joined)
	}
	return CodeOf(lengths)
}

// CodeOf returns the code with the given lengths.
func CodeOf(lengths []int) Code {
	c := Code{lengths, make([]int, len(lengths))}
	for length, next := 1, 0; length <= 16; length, next = length+1, next<<1 {
		for symbol, l := range lengths {
			if l == length {
				c.Codes[symbol] = next
				next++
			}
		}
	}
	return c
}

// Write writes a symbol's code.
func (c Code) Write(b *Bits, symbol int) { b.High(c.Codes[symbol], c.Lengths[symbol]) }

// slot returns the symbol of a number, where each doubling has 1<<shift of them, and how many of its low bits follow.
func slot(n, shift int) (symbol, extra int) {
	extra = max(0, bits.Len(uint(n))-1-shift)
	return extra<<shift + n>>extra, extra
}

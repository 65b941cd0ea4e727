// Package skim checks long text quickly, with no branch that depends on its bytes.
//
// It first drops most of the ASCII, and then runs an automaton over the rest. A
// state is a bit offset into a table's entry, which holds the next state there,
// so each byte costs one shift.
package skim

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

const (
	wordSize = 8
	highBits = 0x8080808080808080

	// ChunkSize is the most text that is checked at a time.
	ChunkSize = 4096
)

// A buffer has room for a chunk, and for ASCII after it.
type buffer [ChunkSize + 2*wordSize]byte

// squeeze copies the double words of chunk that hold or follow a byte over 7F,
// and fills up the last word with zeros.
func (b *buffer) squeeze(chunk []byte) []byte {
	const step = 2 * wordSize
	var n, last uint64
	for ; len(chunk) > step; chunk = chunk[step:] {
		first, second := binary.LittleEndian.Uint64(chunk), binary.LittleEndian.Uint64(chunk[wordSize:])
		*(*[step]byte)(b[n%ChunkSize:]) = [step]byte(chunk)
		var keep uint64 // the compiler sets this without a branch
		if (first|second|last>>56)&highBits != 0 {
			keep = 1
		}
		n, last = n+keep*step, second
	}
	n += uint64(copy(b[n:], chunk))
	binary.LittleEndian.PutUint64(b[n:], 0)
	return b[:(n+wordSize-1)/wordSize*wordSize]
}

// Pairs is a set of two-byte characters whose first byte is over 7F.
type Pairs struct{ steps [1 << 16]uint16 }

// The states of Pairs. Only inPair is odd.
const between, inPair, lost = 0, 5, 10

// NewPairs returns the set of the pairs that pass a test.
func NewPairs(has func(lead, trail byte) bool) *Pairs {
	p := new(Pairs)
	for i := range p.steps {
		next := uint16(lost)
		if lead := byte(i); lead < utf8.RuneSelf {
			next = between
		} else if has(lead, byte(i>>8)) {
			next = inPair
		}
		p.steps[i] = next<<between | between<<inPair | lost<<lost
	}
	return p
}

// Lines returns the length of some leading lines of text that hold only ASCII
// and pairs of the set, and the number of pairs in them. With notUTF8 set, no run
// of their bytes over 7F is valid UTF-8.
func (p *Pairs) Lines(text []byte, notUTF8 bool) (size, pairs int) {
	var b buffer
	for {
		chunk := text[size:min(len(text), size+ChunkSize)]
		chunk = chunk[:bytes.LastIndexByte(chunk, '\n')+1]
		dense := b.squeeze(chunk)
		n, ok := p.count(b[:len(dense)+1])
		if len(chunk) == 0 || !ok || notUTF8 && runFinder.run(dense) == foundRun {
			return size, pairs
		}
		size, pairs = size+len(chunk), pairs+n
	}
}

// count takes whole words and one byte more.
func (p *Pairs) count(text []byte) (pairs int, ok bool) {
	var state, n uint32
	step := func(at []byte) {
		state = uint32(p.steps[binary.LittleEndian.Uint16(at)]) >> (state & 31)
	}
	for ; len(text) > wordSize; text = text[wordSize:] {
		step(text)
		a := state
		step(text[1:])
		n += (a | state) & 1 // two pairs cannot start side by side
		step(text[2:])
		a = state
		step(text[3:])
		n += (a | state) & 1
		step(text[4:])
		a = state
		step(text[5:])
		n += (a | state) & 1
		step(text[6:])
		a = state
		step(text[7:])
		n += (a | state) & 1
	}
	return int(n), state&31 == between
}

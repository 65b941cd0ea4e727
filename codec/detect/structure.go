package detect

import (
	"math/bits"
	"sync"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// A byteSet is a set of bytes over 7F.
type byteSet [2]uint64

func (s *byteSet) add(text []byte) {
	var low, high uint64
	for _, b := range text {
		member := uint64(b>>7) << (b & 63)
		upper := -uint64(b >> 6 & 1)
		low, high = low|member&^upper, high|member&upper
	}
	s[0], s[1] = s[0]|low, s[1]|high
}

// holds reports whether s has all of text's bytes over 7F.
func (s byteSet) holds(text []byte) bool {
	var t byteSet
	t.add(text)
	return t.within(s)
}

func (s byteSet) within(t byteSet) bool { return s[0]&^t[0]|s[1]&^t[1] == 0 }

// count returns how many of the set's bytes satisfy test.
func (s byteSet) count(test func(byte) bool) int {
	n := 0
	for half, members := range s {
		for ; members != 0; members &= members - 1 {
			if test(byte(0x80 + 64*half + bits.TrailingZeros64(members))) {
				n++
			}
		}
	}
	return n
}

// A tally counts the non-ASCII characters of a text in one multi-byte encoding.
type tally struct{ good, bad, private int64 }

func (t *tally) merge(u tally) {
	t.good, t.bad, t.private = t.good+u.good, t.bad+u.bad, t.private+u.private
}

// hopeless reports whether the damage is past what any real file has.
func (t *tally) hopeless() bool { return t.bad > 64 && t.bad > t.good/2 }

// fits reports whether the damage is slight: a cut character or two, or a few
// bytes in a hundred.
func (t *tally) fits() bool { return t.bad <= min(t.good, 2)+t.good/32 }

// A pairTable marks the byte pairs that are an ordinary character.
type pairTable [1 << 16]bool

var pairTables = func() (tables [firstSingleByte]func() *pairTable) {
	for c := range tables {
		tables[c] = sync.OnceValue(func() *pairTable { return newPairTable(id(c).encoding()) })
	}
	return tables
}()

func newPairTable(enc *codec.Encoding) *pairTable {
	table, pair := new(pairTable), make([]byte, 2)
	for code := 0x8000; code < len(table); code++ {
		pair[0], pair[1] = byte(code>>8), byte(code)
		r, size := enc.DecodeRune(pair)
		table[uint16(pair[0])|uint16(pair[1])<<8] = size == 2 && !isPrivate(r)
	}
	return table
}

// count tallies some lines of block in the encoding c.
func (c id) count(block []byte, lines []span) tally {
	var t tally
	enc, pairs := c.encoding(), pairTables[c]()
	for _, line := range lines {
		for text := line.of(block); len(text) > 0; {
			rest := text
			for len(rest) >= 2 && pairs[uint16(rest[0])|uint16(rest[1])<<8] {
				rest = rest[2:]
			}
			t.good += int64(len(text)-len(rest)) / 2
			switch {
			case len(rest) == 0:
				text = rest
			case rest[0] < utf8.RuneSelf:
				text = rest[nextHigh(rest, 1):]
			default:
				r, size := enc.DecodeRune(rest)
				if t.note(r, size); t.hopeless() {
					return t
				}
				text = rest[size:]
			}
		}
	}
	return t
}

func (t *tally) note(r rune, size int) {
	switch {
	case size == 1 && isBad(r):
		t.bad++
	case isPrivate(r):
		t.private++
		fallthrough
	default:
		t.good++
	}
}

// tallies holds a tally for each multi-byte candidate.
type tallies [firstSingleByte]tally

// count adds some lines of block, in the encodings of follow.
func (ts *tallies) count(block []byte, lines []span, follow set) {
	var t tally
	for c := range (follow & multiByte).all() {
		// An extension has news only where its base, just counted, is at a loss.
		if !extensions.has(c) || t.bad+t.private > 0 {
			t = c.count(block, lines)
		}
		ts[c].merge(t)
	}
}

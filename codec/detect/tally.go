package detect

import (
	"encoding/binary"
	"math"
	"sync/atomic"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/internal/skim"
)

// A tally counts the non-ASCII characters of a text in one multi-byte encoding.
type tally struct{ good, bad, private int64 }

func (t *tally) merge(u tally) {
	t.good, t.bad, t.private = t.good+u.good, t.bad+u.bad, t.private+u.private
}

// Damage is slight when it is a cut character or two, or a few bytes in a hundred.
const cutCharacters, goodPerBad = 2, 32

func (t *tally) fits() bool { return t.bad <= min(t.good, cutCharacters)+t.good/goodPerBad }

// A sizeTable gives the size of the ordinary non-ASCII character that starts with
// two given bytes, the first in the low half, or 0 if it takes more to tell.
type sizeTable [1 << 16]uint8

var sizeTables = perMultiByte(func(c id) *sizeTable { return newSizeTable(c.encoding()) })

// ordinaryPairs holds the characters of size 2 in each sizeTable.
var ordinaryPairs = perMultiByte(func(c id) *skim.Pairs {
	sizes := sizeTables[c]()
	return skim.NewPairs(func(lead, trail byte) bool { return sizes[uint16(trail)<<8|uint16(lead)] == 2 })
})

var (
	linesCounted [firstSingleByte]atomic.Int64
	noSizes      sizeTable
)

// sizesFor returns the table for counting so many more lines. It is empty, which
// is only slower, until there have been enough to pay for building it.
func (c id) sizesFor(lines int) *sizeTable {
	const enough = 1000
	if n := &linesCounted[c]; n.Load() < enough && n.Add(int64(lines)) < enough {
		return &noSizes
	}
	return sizeTables[c]()
}

func newSizeTable(enc *codec.Encoding) *sizeTable {
	table, pair := new(sizeTable), make([]byte, 2)
	for code := 0x8000; code < len(table); code++ {
		binary.BigEndian.PutUint16(pair, uint16(code))
		if r, size := enc.DecodeRune(pair); !isBad(r) && !isPrivate(r) {
			table[binary.LittleEndian.Uint16(pair)] = uint8(size)
		}
	}
	return table
}

// count tallies some lines of block in the encoding c, and gives up after so many bad bytes.
func (c id) count(block []byte, lines []span, mostBad int64) tally {
	var t tally
	enc, sizes := c.encoding(), c.sizesFor(len(lines))
	for _, line := range lines {
		text := line.of(block)
		for i := 0; i < len(text); {
			start := i
			for ; i+8 <= len(text); i += 8 {
				w := binary.LittleEndian.Uint64(text[i:])
				if sizes[uint16(w)]&sizes[uint16(w>>16)]&sizes[uint16(w>>32)]&sizes[w>>48] != 2 {
					break
				}
			}
			for i+2 <= len(text) && sizes[binary.LittleEndian.Uint16(text[i:])] == 2 {
				i += 2
			}
			t.good += int64(i-start) / 2
			switch {
			case i == len(text):
			case text[i] < utf8.RuneSelf:
				if i++; i < len(text) && text[i] < utf8.RuneSelf {
					i = nextHigh(text, i)
				}
			case i+2 <= len(text) && sizes[binary.LittleEndian.Uint16(text[i:])] == 1:
				t.good++
				i++
			default:
				r, size := enc.DecodeRune(text[i:])
				if t.note(r, size); t.bad > mostBad {
					return t
				}
				i += size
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

// noLimit makes count go on past any number of bad bytes.
const noLimit = math.MaxInt64

// count adds some lines of block, in the encodings of wanted.
func (ts *tallies) count(block []byte, lines []span, wanted set, mostBad int64) {
	var t tally
	for c := range (wanted & multiByte).all() {
		// An extension differs only where its base, just counted, found bad or user-defined codes.
		if !extensions.has(c) || t.bad+t.private > 0 {
			t = c.count(block, lines, mostBad)
		}
		ts[c].merge(t)
	}
}

// spotCheck is count for encodings that only a rule could still choose. It takes
// the first lines, with a hundred characters or more.
func (ts *tallies) spotCheck(block []byte, lines []span, wanted set) {
	const enough = 256
	n, size := 0, int32(0)
	for ; n < len(lines) && size < enough; n++ {
		size += lines[n].end - lines[n].start
	}
	ts.count(block, lines[:n], wanted, cutCharacters+int64(size)/goodPerBad)
}

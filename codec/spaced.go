package codec

import (
	"encoding/binary"
	"unicode/utf8"
)

// spaced is a multiByte that decodes by a spacedTable where it can.
type spaced struct {
	*multiByte
	table *spacedTable
}

func (s *spaced) finish() {
	s.multiByte.finish()
	s.table = newSpacedTable(&s.steps)
}

func (s *spaced) decodeRun(dst, src []byte, crlf bool) (j, i int) {
	for {
		made, used := s.table.decode(dst[j:], src[i:])
		i, j = i+used, j+made
		// The usual run takes the ASCII that follows, and one step more.
		end := min(len(src), i+asciiLen(src[i:])+len(window{}))
		if made, used = s.multiByte.decodeRun(dst[j:], src[i:end], crlf); used == 0 {
			return j, i
		}
		i, j = i+used, j+made
	}
}

// A spacedTable decodes two-byte text that has spaces between short words, as
// Korean does. It looks up every byte with the next, which beats branching at
// each word's end. The index has the first byte in its low half, and an entry has
// UTF-8 in the low three bytes, then its length and these flags.
type spacedTable [1 << 16]uint32

const (
	spacedOther = 1 << 30 // not for this table
	spacedPair  = stepPair << 24
)

func newSpacedTable(steps *[1 << 15]uint32) *spacedTable {
	t := new(spacedTable)
	for i := range t {
		first := byte(i)
		switch step := steps[codeSlot(code(first)<<8|code(i>>8))]; {
		case first < utf8.RuneSelf && first != '\r':
			t[i] = uint32(first) | 1<<24
		case first >= utf8.RuneSelf && step&spacedPair != 0:
			t[i] = step
		default:
			t[i] = spacedOther
		}
	}
	return t
}

// decode converts a word at a time, up to one that is all ASCII or not for the table.
func (t *spacedTable) decode(dst, src []byte) (j, i int) {
	for i+len(window{}) <= len(src) && j+len(window{}) <= len(dst) {
		in, out := (*window)(src[i:]), (*window)(dst[j:])
		var made, flags, last uint32
		step := func(k int) {
			entry := t[binary.LittleEndian.Uint16(in[k:])]
			binary.LittleEndian.PutUint32(out[made&15:], entry)
			last = entry &^ uint32(int32(last)>>31) // nothing for the second byte of a pair
			made, flags = made+last>>24, flags|last
		}
		step(0)
		step(1)
		step(2)
		step(3)
		step(4)
		step(5)
		step(6)
		step(7)
		if flags&(spacedOther|spacedPair) != spacedPair {
			break
		}
		i, j = i+wordSize+int(last>>31), j+int(made&stepLen)
	}
	return j, i
}

package detect

import (
	"math/bits"
	"unicode/utf8"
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

// has reports whether b is in s or is ASCII.
func (s *byteSet) has(b byte) bool { return b < utf8.RuneSelf || s[b>>6&1]>>(b&63)&1 != 0 }

// holds reports whether s has all of text's bytes over 7F.
func (s *byteSet) holds(text []byte) bool {
	var t byteSet
	t.add(text)
	return t.within(*s)
}

func (s *byteSet) within(t byteSet) bool { return s[0]&^t[0]|s[1]&^t[1] == 0 }

func (s *byteSet) size() int { return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) }

// count returns how many of the set's bytes satisfy test.
func (s *byteSet) count(test func(byte) bool) int {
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

package codec

import (
	"bytes"
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
)

// A lineByLineMerge is a merge for a large edit that left each line in its place, as sed
// does. An old line whose bytes are what encoding it gives has only its ending to
// hand on, so just the few others get a full [merge].
type lineByLineMerge struct {
	Form
	versions
	own ownCodes

	seed    maphash.Seed
	watched map[uint64]bool // hashes of changed old lines: true until one turns up elsewhere
	odd     []int           // the changed lines that have more to hand on

	padded, encoded []byte // scratch
}

// mergeLineByLine appends the bytes for text. It gives up if lines may have moved.
func (f Form) mergeLineByLine(out []byte, v versions, own ownCodes, ending EOL) ([]byte, bool) {
	if bytes.Count(v.old, newline) != bytes.Count(v.text, newline) {
		return nil, false
	}
	s := lineByLineMerge{Form: f, versions: v, own: own, seed: maphash.MakeSeed(), watched: map[uint64]bool{}}
	if !s.findOdd() {
		return nil, false
	}
	out, rest, holes, ok := s.writeUsual(out)
	if !ok {
		return nil, false
	}
	merged, n := newMerge(f, rest, own).write(nil, ending)
	filling := f.split(merged)
	if n < len(rest.text) || filling.count() != len(holes) {
		return nil, false
	}
	end := len(out)
	out = append(out, merged...)
	for i, at := range slices.Backward(holes) {
		copy(out[at+filling.starts[i+1]:], out[at:end])
		copy(out[at+filling.starts[i]:], filling.at(i))
		end = at
	}
	return out, true
}

// rows yields each line, with its ending, in its three versions.
func (s *lineByLineMerge) rows() iter.Seq2[int, versions] {
	return func(yield func(int, versions) bool) {
		stored, old, text := s.stored, s.old, s.text
		for i := 0; len(old) > 0 || len(text) > 0; i++ {
			a, b, c := s.lineLen(stored), firstLineLen(old), firstLineLen(text)
			if !yield(i, versions{stored[:a], old[:b], text[:c]}) {
				return
			}
			stored, old, text = stored[a:], old[b:], text[c:]
		}
	}
}

// findOdd notes the odd lines, and watches those and a sample of the others. It
// reports whether each odd line resembles the new one in its place.
func (s *lineByLineMerge) findOdd() bool {
	const firstFew, oneIn = 1024, 4096
	changed := 0
	for i, r := range s.rows() {
		if bytes.Equal(r.old, r.text) {
			continue
		}
		content, _ := s.cutEnding(r.stored)
		again, ok := s.encodeContent(r.old)
		odd := !ok || !bytes.Equal(again, content)
		if odd {
			if s.odd = append(s.odd, i); !resemble(r.old, r.text) {
				return false
			}
		}
		if changed++; odd || changed <= firstFew || changed%oneIn == 0 {
			s.watched[maphash.Bytes(s.seed, r.old)] = true
		}
	}
	return true
}

// writeUsual appends the lines that need no merge, and returns the rest with
// their offsets in out. It reports whether next to none of the watched lines moved.
func (s *lineByLineMerge) writeUsual(out []byte) (_ []byte, rest versions, holes []int, ok bool) {
	const byChance = 16 // an edit may turn one line in so many into another
	moved, odd := 0, s.odd
	for i, r := range s.rows() {
		if bytes.Equal(r.old, r.text) {
			out = append(out, r.stored...)
			continue
		}
		hash := maphash.Bytes(s.seed, r.text)
		first, watched := s.watched[hash]
		if first {
			if s.watched[hash], moved = false, moved+1; moved > len(s.watched)/byChance {
				return nil, versions{}, nil, false
			}
		}
		if len(odd) > 0 && odd[0] == i {
			odd = odd[1:]
		} else if content, ok := s.encodeContent(r.text); ok && !watched && !s.own.anyIn(r.text) && resemble(r.old, r.text) {
			if _, ending := s.cutEnding(r.stored); ending != Keep {
				out = s.Encoding.appendEnding(append(out, content...), ending)
				continue
			}
		}
		rest = versions{append(rest.stored, r.stored...), append(rest.old, r.old...), append(rest.text, r.text...)}
		if len(r.text) > 0 {
			holes = append(holes, len(out))
		}
	}
	return out, rest, holes, true
}

// padding is not UTF-8. After a line, it lets the fast path run to the line's end.
var padding = bytes.Repeat([]byte{0xFF}, len(window{}))

// encodeContent returns the bytes for a line without its LF, if nothing about it
// needs care. They are good until the next call.
func (s *lineByLineMerge) encodeContent(line []byte) (_ []byte, ok bool) {
	last := len(line) - 1
	if last < 0 || line[last] != '\n' || last > 0 && line[last-1] == '\r' && s.EOL != Keep {
		return nil, false
	}
	if line = line[:last]; s.Encoding.unit == 1 && asciiLen(line) == len(line) {
		return line, true
	}
	var n int
	s.padded = append(append(s.padded[:0], line...), padding...)
	s.encoded, n = s.Encoding.encode(slices.Grow(s.encoded[:0], len(s.padded)), s.padded, false)
	return s.encoded, n == len(line) && (!s.mixed() || !s.Encoding.ReadsAsUTF8(s.encoded))
}

// resemble reports whether two lines share half of the shorter: at their ends,
// or else in pairs of bytes.
func resemble(a, b []byte) bool {
	start := commonPrefix(a, b)
	if 2*(start+commonSuffix(a[start:], b[start:])) >= min(len(a), len(b)) {
		return true
	}
	var inA, inB, inBoth int
	x, y := bytePairs(a), bytePairs(b)
	for i := range x {
		inA, inB, inBoth = inA+bits.OnesCount64(x[i]), inB+bits.OnesCount64(y[i]), inBoth+bits.OnesCount64(x[i]&y[i])
	}
	return 2*inBoth >= min(inA, inB)
}

// bytePairs returns the set of the hashes of a line's pairs of bytes.
func bytePairs(line []byte) (set [16]uint64) {
	for i := 1; i < len(line); i++ {
		hash := (uint32(line[i-1])<<8 | uint32(line[i])) * 0x9E3779B1 >> 22
		set[hash/64] |= 1 << (hash % 64)
	}
	return set
}

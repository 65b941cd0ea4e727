// Package lzma unpacks LZMA, LZMA2 and xz.
//
// The libraries for these allocate the whole window that a header asks for, before the
// first byte. Here it grows with the output, so a shelf of small archives stays cheap and a
// header cannot claim the machine's memory.
package lzma

import (
	"io"
	"math/bits"
	"slices"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

const (
	states       = 12
	firstMatched = 7 // the states from here on follow a match
	positions    = 16
	literalProbs = 0x300
	minMatch     = 2
	alignBits    = 4
	modelledSlot = 14 // distances in lower slots have a model for each bit
	endMark      = 1<<32 - 1

	firstWindow = 64 << 10
)

type lengthModel struct {
	choice    [2]prob
	low, mid  [positions][8]prob
	remaining [256]prob
}

type model struct {
	isMatch, isLongRepeat [states][positions]prob
	isRepeat              [states][4]prob
	slot                  [4][64]prob
	distance              [modelledSlot][32]prob
	align                 [1 << alignBits]prob
	match, repeat         lengthModel
}

type decoder struct {
	rangeDecoder
	model
	literals   [][literalProbs]prob
	lc, lp, pb uint8

	state   int
	repeats [4]uint32 // the last distances, less one
	pending int       // what is left to copy of a match

	// window is a ring once it has grown to its full size, which is a multiple of positions.
	window   []byte
	fullSize int
	stated   int64 // the size that the header asks for
	pos      int
	wrapped  bool
}

func (d *decoder) setWindow(stated int64) {
	d.stated = max(stated, 4096)
	d.fullSize = int(min(d.stated, archive.MaxWindow)+positions-1) / positions * positions
	d.window, d.pos, d.wrapped = d.window[:min(len(d.window), d.fullSize)], 0, false
}

func (d *decoder) setProperties(b byte) error {
	if b >= 9*5*5 {
		return lz.ErrCorrupt
	}
	d.lc, d.lp, d.pb = b%9, b/9%5, b/45
	d.literals = slices.Grow(d.literals[:0], 1<<(d.lc+d.lp))[:1<<(d.lc+d.lp)]
	return nil
}

func halve(lists ...[]prob) {
	for _, probs := range lists {
		for i := range probs {
			probs[i] = 1 << (probBits - 1)
		}
	}
}

func (d *decoder) resetState() {
	d.state, d.repeats, d.pending = 0, [4]uint32{}, 0
	for i := range d.literals {
		halve(d.literals[i][:])
	}
	for i := range positions {
		halve(d.match.low[i][:], d.match.mid[i][:], d.distance[i%modelledSlot][:], d.slot[i%4][:])
		halve(d.isMatch[i%states][:], d.isLongRepeat[i%states][:], d.isRepeat[i%states][:])
	}
	halve(d.align[:], d.match.choice[:], d.match.remaining[:])
	d.repeat = d.match
}

// room returns where the next want bytes end in the window, or as many of them as lie in one piece.
func (d *decoder) room(want int) int {
	switch {
	case d.pos == d.fullSize:
		d.pos, d.wrapped = 0, true
	case d.pos == len(d.window):
		size := max(firstWindow, 4*len(d.window))
		if size > d.fullSize/2 {
			size = d.fullSize
		}
		grown := make([]byte, size)
		copy(grown, d.window)
		d.window = grown
	}
	return min(d.pos+want, len(d.window))
}

// back returns the place of the byte that is distance + 1 behind.
func (d *decoder) back(distance uint32) int {
	at := d.pos - int(distance) - 1
	if at < 0 {
		at += len(d.window)
	}
	return at
}

// decode fills the window up to limit, or until the input has been read past stop. It returns io.EOF at an end mark.
func (d *decoder) decode(limit, stop int) error {
	d.copyMatch(limit)
	for positionMask := 1<<d.pb - 1; d.pos < limit && d.next <= stop; {
		position := d.pos & positionMask & (positions - 1)
		if !d.bit(&d.isMatch[d.state][position]) {
			d.literal()
			continue
		}
		if d.bit(&d.isRepeat[d.state][0]) {
			d.pending = d.repeatedMatch(position)
		} else {
			d.pending = d.length(&d.match, position)
			d.repeats = [4]uint32{d.newDistance(d.pending), d.repeats[0], d.repeats[1], d.repeats[2]}
			d.advance(7, 10)
		}
		if distance := int64(d.repeats[0]); distance >= int64(d.pos) && (!d.wrapped || distance >= int64(len(d.window))) {
			return d.unreachable(distance)
		}
		d.copyMatch(limit)
	}
	return nil
}

func (d *decoder) unreachable(distance int64) error {
	switch {
	case distance == endMark:
		return io.EOF
	case d.wrapped && distance < d.stated:
		return archive.ErrWindow
	}
	return lz.ErrCorrupt
}

// advance moves to one state after a literal, and to another after a match.
func (d *decoder) advance(afterLiteral, afterMatch int) {
	if d.state < firstMatched {
		d.state = afterLiteral
	} else {
		d.state = afterMatch
	}
}

var stateAfterLiteral = [states]int{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5}

func (d *decoder) literal() {
	var previous byte
	if d.pos > 0 || d.wrapped {
		previous = d.window[d.back(0)]
	}
	probs := &d.literals[d.pos&(1<<d.lp-1)<<d.lc+int(previous)>>(8-d.lc)]
	if d.state < firstMatched {
		d.window[d.pos] = byte(d.tree(probs[:0x100]))
	} else {
		d.window[d.pos] = d.matched(probs, uint32(d.window[d.back(d.repeats[0])]))
	}
	d.pos++
	d.state = stateAfterLiteral[d.state]
}

// repeatedMatch moves one of the last distances to the front, and returns the match's length.
func (d *decoder) repeatedMatch(position int) int {
	which := 0
	for which < 3 && d.bit(&d.isRepeat[d.state][which+1]) {
		which++
	}
	if which == 0 && !d.bit(&d.isLongRepeat[d.state][position]) {
		d.advance(9, 11)
		return 1
	}
	for ; which > 0; which-- {
		d.repeats[which], d.repeats[which-1] = d.repeats[which-1], d.repeats[which]
	}
	d.advance(8, 11)
	return d.length(&d.repeat, position)
}

func (d *decoder) length(m *lengthModel, position int) int {
	switch {
	case !d.bit(&m.choice[0]):
		return minMatch + d.tree(m.low[position][:])
	case !d.bit(&m.choice[1]):
		return minMatch + 8 + d.tree(m.mid[position][:])
	}
	return minMatch + 16 + d.tree(m.remaining[:])
}

func (d *decoder) newDistance(length int) uint32 {
	slot := d.tree(d.slot[min(length-minMatch, 3)][:])
	if slot < 4 {
		return uint32(slot)
	}
	low := slot/2 - 1
	distance := uint32(2|slot&1) << low
	if slot < modelledSlot {
		return distance + uint32(bits.Reverse8(uint8(d.tree(d.distance[slot][:1<<low])))>>(8-low))
	}
	distance += d.direct(low-alignBits) << alignBits
	return distance + uint32(bits.Reverse8(uint8(d.tree(d.align[:])))>>(8-alignBits))
}

func (d *decoder) copyMatch(limit int) {
	end := min(d.pos+d.pending, limit)
	d.pending -= end - d.pos
	from := d.back(d.repeats[0])
	if d.pos < end && from >= d.pos {
		d.pos += copy(d.window[d.pos:end], d.window[from:])
		from = 0
	}
	for d.pos < end {
		d.pos += copy(d.window[d.pos:end], d.window[from:d.pos])
	}
}

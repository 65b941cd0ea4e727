package codec

import (
	"encoding/binary"
	"math/bits"
)

// These helpers treat a word as four 16-bit lanes, the first lowest. The fast paths
// convert four characters at once whatever they are, and then keep the lanes before
// the first bad one. That spares them a branch for each character.

const (
	eachLane     = 0x0001000100010001
	evenLanes    = 0x0000FFFF0000FFFF
	nonASCIILane = 0xFF80 * eachLane
	longLane     = 0xF800 * eachLane // the bits that need a third byte in UTF-8
)

// goodLanes returns the number of lanes before the first that is not zero.
func goodLanes(bad uint64) int { return bits.TrailingZeros64(bad) / 16 }

// lanesEqual marks, in their top bits, the lanes that equal u.
func lanesEqual(lanes, u uint64) uint64 {
	const lowBits = 0x7FFF * eachLane
	x := lanes ^ u*eachLane
	return ^((x&lowBits + lowBits) | x) &^ lowBits
}

// zeroLanes marks the first lane that is zero. Later marks may be false.
func zeroLanes(lanes uint64) uint64 { return (lanes - eachLane) &^ lanes & (0x8000 * eachLane) }

func surrogates(lanes uint64) uint64 { return zeroLanes(lanes&longLane ^ 0xD800*eachLane) }

// swapLanes swaps the two bytes of each lane.
func swapLanes(lanes uint64) uint64 {
	const lowBytes = 0x00FF * eachLane
	return lanes&lowBytes<<8 | lanes>>8&lowBytes
}

// window is what a fast path reads or writes in one step. Its fixed size spares
// the bounds checks.
type window = [32]byte

// The decoders are in small parts so that the compiler inlines them.

// decode2 decodes w as four UTF-8 characters of two bytes.
func decode2(w uint64) (lanes, bad uint64) {
	lanes = w&(0x1F*eachLane)<<6 | w>>8&(0x3F*eachLane)
	return lanes, w&(0xC0E0*eachLane) ^ 0x80C0*eachLane | zeroLanes(lanes&nonASCIILane)
}

// gather3 returns the first two bytes, and the third, of four triples.
func gather3(p *window) (firstTwo, third uint64) {
	const halves = 0x0000000100000001
	even := uint64(binary.LittleEndian.Uint32(p[0:])) | uint64(binary.LittleEndian.Uint32(p[6:]))<<32
	odd := uint64(binary.LittleEndian.Uint32(p[3:])) | uint64(binary.LittleEndian.Uint32(p[9:]))<<32
	return even&(0xFFFF*halves) | odd&(0xFFFF*halves)<<16, even>>16&(0xFF*halves) | odd&(0xFF0000*halves)
}

// decode3 decodes four UTF-8 characters of three bytes. It lets surrogates through.
func decode3(firstTwo, third uint64) (lanes, bad uint64) {
	lanes = firstTwo&(0x0F*eachLane)<<12 | firstTwo>>2&(0xFC0*eachLane) | third&(0x3F*eachLane)
	shape := firstTwo&(0xC0F0*eachLane) | third>>6&(3*eachLane)
	return lanes, shape ^ 0x80E2*eachLane | zeroLanes(lanes&longLane)
}

// decodeLanes decodes the UTF-8 characters that p starts with, while they all take
// two bytes or all take three. It returns n of them, up to 4, and their size each.
func decodeLanes(p *window) (lanes uint64, n, size int) {
	if p[0] < 0xE0 {
		lanes, bad := decode2(load(p[:], 0))
		return lanes, goodLanes(bad), 2
	}
	lanes, bad := decode3(gather3(p))
	if bad |= surrogates(lanes); bad == 0 {
		return lanes, 4, 3
	}
	return lanes, goodLanes(bad), 3
}

// encode3 is the inverse of decode3.
func encode3(lanes uint64) (firstTwo, third uint64) {
	return lanes>>12&(0x0F*eachLane) | lanes<<2&(0x3F00*eachLane) | 0x80E0*eachLane, lanes&(0x3F*eachLane) | 0x80*eachLane
}

// scatter3 stores the triples of the first two lanes.
func scatter3(dst *[wordSize]byte, firstTwo, third uint64) {
	binary.LittleEndian.PutUint64(dst[:], firstTwo&0xFFFF|third&0xFF<<16|firstTwo&0xFFFF0000<<8|third&0xFF0000<<24)
}

// encode2 is the inverse of decode2.
func encode2(lanes uint64) uint64 {
	return lanes>>6&(0x1F*eachLane) | lanes&(0x3F*eachLane)<<8 | 0x80C0*eachLane
}

// blend takes b's lanes where which has a 1, and a's where it has a 0.
func blend(a, b, which uint64) uint64 { return a ^ (a^b)&(which*0xFFFF) }

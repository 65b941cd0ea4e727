package skim

import "unicode/utf8"

// A machine is an automaton of up to ten states, which starts in the first.
type machine [256]uint64

// A state is one of a machine's.
type state uint8

const stateBits = 6

const (
	whole state = iota // at the start of a character
	invalid
	need1 // continuation bytes
	need2
	need3
	afterE0 // these leads narrow the next byte's range
	afterED
	afterF0
	afterF4

	// The run finder is not so strict, and has other uses for those states.
	inValidRun = afterE0
	foundRun   = afterED
)

func newMachine(next func(state, byte) state) (m machine) {
	for b := range m {
		for s := range afterF4 + 1 {
			m[b] |= uint64(next(s, byte(b))) * stateBits << (s * stateBits)
		}
	}
	return m
}

// run returns the state after text, which is whole words.
func (m *machine) run(text []byte) state {
	var s uint64
	for ; len(text) >= wordSize; text = text[wordSize:] {
		s = m[text[0]] >> (s & 63)
		s = m[text[1]] >> (s & 63)
		s = m[text[2]] >> (s & 63)
		s = m[text[3]] >> (s & 63)
		s = m[text[4]] >> (s & 63)
		s = m[text[5]] >> (s & 63)
		s = m[text[6]] >> (s & 63)
		s = m[text[7]] >> (s & 63)
	}
	return state(s & 63 / stateBits)
}

// utf8Steps is the table of well-formed sequences in the Unicode standard.
var utf8Steps = [...]struct {
	from        state
	first, last byte
	to          state
}{
	{whole, 0x00, 0x7F, whole}, {whole, 0xC2, 0xDF, need1},
	{whole, 0xE0, 0xE0, afterE0}, {whole, 0xED, 0xED, afterED}, {whole, 0xE1, 0xEF, need2},
	{whole, 0xF0, 0xF0, afterF0}, {whole, 0xF4, 0xF4, afterF4}, {whole, 0xF1, 0xF3, need3},
	{need1, 0x80, 0xBF, whole}, {need2, 0x80, 0xBF, need1}, {need3, 0x80, 0xBF, need2},
	{afterE0, 0xA0, 0xBF, need1}, {afterED, 0x80, 0x9F, need1},
	{afterF0, 0x90, 0xBF, need2}, {afterF4, 0x80, 0x8F, need2},
}

func nextInUTF8(s state, b byte) state {
	for i := range utf8Steps {
		if step := &utf8Steps[i]; step.from == s && step.first <= b && b <= step.last {
			return step.to
		}
	}
	return invalid
}

// runFinder looks for a run of bytes over 7F that has the shape of UTF-8.
var runFinder = newMachine(func(s state, b byte) state {
	switch {
	case s == foundRun, s == inValidRun && b < utf8.RuneSelf:
		return foundRun
	case b < utf8.RuneSelf:
		return whole
	case s == inValidRun:
		s = whole
	}
	switch next := nextInUTF8(s, b); next {
	case whole:
		return inValidRun
	case afterE0, afterED:
		return need2
	case afterF0, afterF4:
		return need3
	default:
		return next
	}
})

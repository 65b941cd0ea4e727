package skim

import "unicode/utf8"

// A machine is an automaton of up to ten states, which starts in the first.
type machine [256]uint64

// A state is one of the run finder's.
type state uint8

const stateBits = 6

const (
	outside    state = iota // of any run
	inValidRun              // after a whole character
	need1                   // continuation bytes
	need2
	need3
	inOtherRun
	foundRun
)

// runFinder looks for a run of bytes over 7F that has the shape of UTF-8.
var runFinder = func() (m machine) {
	for b := range m {
		for s := range foundRun + 1 {
			m[b] |= uint64(s.after(byte(b))) * stateBits << (s * stateBits)
		}
	}
	return m
}()

func (s state) after(b byte) state {
	switch {
	case s == foundRun, s == inValidRun && b < utf8.RuneSelf:
		return foundRun
	case b < utf8.RuneSelf:
		return outside
	case s >= need1 && s <= need3 && !utf8.RuneStart(b):
		return s - 1
	case s > inValidRun, b < 0xC2, b > 0xF4:
		return inOtherRun
	case b < 0xE0:
		return need1
	case b < 0xF0:
		return need2
	}
	return need3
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

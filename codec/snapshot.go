package codec

import (
	_ "embed"
	"unicode/utf8"
)

// Detection tries a few characters in every multi-byte encoding, and building all
// their tables for that would take longer than the rest of a short run. So
// DecodeRune reads a copy of their answers, which is used where it lies in the
// program's file. A test holds the copy to the tables, and rewrites it on request.
//
//go:generate go test -run TestSnapshot -update .
//go:embed snapshot.bin
var snapshots string

// snapshotted lists the encodings in the order of the file.
var snapshotted = [...]*Encoding{GBK, GB18030, Big5, Big5HKSCS, ShiftJIS, EUCJP, EUCKR}

// A snapshot has a big-endian entry of two bytes for each slot, and then one for
// each byte over 7F by itself. An entry is a character, or one of these.
const (
	noCharacter = 0
	askTables   = 1 // the character is outside the BMP, or may have more bytes

	slots        = slotMask + 1
	snapshotSize = 2 * (slots + 0x80)
)

type snapshot struct {
	entries string
	tables  func() runeDecoder
}

func init() {
	for i, e := range snapshotted {
		s := &snapshot{snapshots[i*snapshotSize:][:snapshotSize], e.reader}
		e.reader = func() runeDecoder { return s }
	}
}

func (s *snapshot) entry(i code) rune { return rune(s.entries[2*i])<<8 | rune(s.entries[2*i+1]) }

// decodeRune is for a p that starts with a byte over 7F.
func (s *snapshot) decodeRune(p []byte) (rune, int) {
	if len(p) > 1 {
		if r := s.entry(codeSlot(code(p[0])<<8 | code(p[1]))); r == askTables {
			return s.tables().decodeRune(p)
		} else if r != noCharacter {
			return r, 2
		}
	}
	if r := s.entry(slots + code(p[0]-utf8.RuneSelf)); r != noCharacter {
		return r, 1
	}
	return Escape(p[0]), 1
}

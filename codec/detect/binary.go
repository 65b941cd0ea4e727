package detect

import (
	"bytes"
	"math/bits"
)

// headSize is how much of a file is checked for the looks of text. A NUL counts
// anywhere.
const headSize = 1024

// signatures open binary formats that may hold no NUL, or count their own bytes.
var signatures = []string{
	"%PDF-", "%FDF-", "%!PS", "\x04%!", "\x1b%-12345X", "\xc5\xd0\xd3\xc6",
	"!<arch>\n", "# v2 git bundle\n", "# v3 git bundle\n", "SVN-fs-dump-format-version: ",
	"\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "#?RADIANCE\n", "PK\x03\x04", "\x1f\x8b",
}

func hasSignature(head []byte) bool {
	head = bytes.TrimLeft(bytes.TrimPrefix(head, utf8BOM), " \r\n")
	for _, s := range signatures {
		if len(head) >= len(s) && string(head[:len(s)]) == s {
			return true
		}
	}
	return false
}

// isControl reports whether r is a control character that text has no use for.
// Text does use the bell, backspace, white space, ^Z and escape.
func isControl(r rune) bool {
	const inText = 1<<'\a' | 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x1A | 1<<0x1B
	return r < ' ' && inText>>uint32(r)&1 == uint32(0)
}

// controls describes the control characters in a file's head.
type controls struct {
	count, among int
	kinds        uint32 // a bit for each that occurs
}

func countControls(head []byte) controls {
	c := controls{among: len(head)}
	for _, b := range head {
		if isControl(rune(b)) {
			c.count++
			c.kinds |= 1 << b
		}
	}
	return c
}

// tooMany reports whether the file is binary. The less the rest of it reads as
// text, the fewer it takes.
func (c controls) tooMany(legacy, garbled bool) bool {
	const mostKinds = 5 // a format that uses them as separators needs only a few
	switch {
	case legacy && garbled:
		return c.count > c.among/512
	case legacy:
		return c.count > 1+c.among/24 || bits.OnesCount32(c.kinds) > mostKinds
	}
	return c.count > 2+c.among/6
}

// isISO2022JP reports whether 7-bit text shifts into JIS X 0208 and out again.
func isISO2022JP(block []byte) bool {
	_, after, found := bytes.Cut(block, []byte("\x1b$"))
	if !found || len(after) == 0 || after[0] != 'B' && after[0] != '@' {
		return false
	}
	codes, _, found := bytes.Cut(after[1:], []byte("\x1b("))
	return found && len(codes)%2 == 0 && !bytes.ContainsFunc(codes, func(r rune) bool { return r <= ' ' || r > '~' })
}

package detect

import "bytes"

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

var controlBytes = func() (table [256]uint8) {
	for b := range table {
		if isControl(rune(b)) {
			table[b] = 1
		}
	}
	return table
}()

func countControls(head []byte) int {
	n := 0
	for _, b := range head {
		n += int(controlBytes[b])
	}
	return n
}

// tooManyControls reports whether a head with so many controls is binary. The
// less the rest reads as text, the fewer it takes.
func tooManyControls(controls, size int, legacy, garbled bool) bool {
	switch {
	case garbled:
		return controls > size/512
	case legacy:
		return controls > 1+size/24
	}
	return controls > 2+size/6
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

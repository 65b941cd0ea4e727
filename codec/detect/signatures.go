package detect

import "bytes"

// headSize is how much of a file's start is looked at before the rest is read.
const headSize = 1024

// signatures open binary formats that may hold no NUL, or count their own bytes.
var signatures = []string{
	"%PDF-", "%FDF-", "%!PS", "\x04%!", "\x1b%-12345X", "\xc5\xd0\xd3\xc6",
	"!<arch>\n", "# v2 git bundle\n", "# v3 git bundle\n", "SVN-fs-dump-format-version: ",
	"\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "#?RADIANCE\n", "#?RGBE\n", "PK\x03\x04", "\x1f\x8b",
	"P7\nWIDTH ", "YUV4MPEG2 ", "ply\nformat binary_", "ply\r\nformat binary_", "#!AMR\n", "Salted__",
	"d8:announce", "WARC/1.0\r\n", "WARC/1.1\r\n",
}

func hasSignature(head []byte) bool {
	head = bytes.TrimLeft(bytes.TrimPrefix(head, utf8BOM), " \r\n")
	for _, s := range signatures {
		if len(head) >= len(s) && string(head[:len(s)]) == s {
			return true
		}
	}
	return isNetpbm(head)
}

// isNetpbm reports whether head opens a raw Netpbm image: P4, P5 or P6, and then a width and a height.
func isNetpbm(head []byte) bool {
	if len(head) < 3 || head[0] != 'P' || head[1] < '4' || head[1] > '6' || head[2] > ' ' {
		return false
	}
	numbers := 0
	for line := range bytes.Lines(head[2:]) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		for word := range bytes.FieldsSeq(line) {
			if len(bytes.Trim(word, "0123456789")) > 0 {
				return false
			}
			if numbers++; numbers == 2 {
				return true
			}
		}
	}
	return false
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

package gitpatch

import (
	"bytes"
	"slices"
)

const escape = 0x1b

// colourLength returns the length of the SGR sequence that starts text, or 0.
func colourLength(text []byte) int {
	if len(text) < 3 || text[0] != escape || text[1] != '[' {
		return 0
	}
	rest := bytes.TrimLeft(text[2:], "0123456789;")
	if len(rest) == 0 || rest[0] != 'm' {
		return 0
	}
	return len(text) - len(rest) + 1
}

// SkipColours returns text without the colours at its start.
func SkipColours(text []byte) []byte {
	for n := colourLength(text); n > 0; n = colourLength(text) {
		text = text[n:]
	}
	return text
}

// Plain returns text without any colours.
func Plain(text []byte) []byte {
	if bytes.IndexByte(text, escape) < 0 {
		return text
	}
	var plain []byte
	for text = SkipColours(text); len(text) > 0; text = SkipColours(text[1:]) {
		plain = append(plain, text[0])
	}
	return plain
}

// Recolour returns a line in the colour with which model starts.
func Recolour(model, line []byte) []byte {
	colour := model[:len(model)-len(SkipColours(model))]
	if len(colour) == 0 {
		return line
	}
	return slices.Concat(colour, bytes.TrimSuffix(line, []byte("\n")), []byte("\x1b[m\n"))
}

// WithoutCR takes the CR off a line that ends in CRLF. git may put colours between the two.
func WithoutCR(line []byte) []byte {
	at := bytes.LastIndexByte(line, '\r')
	if at < 0 || string(SkipColours(line[at+1:])) != "\n" {
		return line
	}
	return append(line[:at:at], line[at+1:]...)
}

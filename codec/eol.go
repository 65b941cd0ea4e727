package codec

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// An EOL says how a form treats line endings.
type EOL uint8

const (
	// Keep treats CR as data, on read and on write.
	Keep EOL = iota
	// LF folds nothing on read, and stores a written CRLF as LF.
	LF
	// CRLF shows CRLF as LF. A lone LF stays, and a lone CR is data.
	CRLF
	// CR shows CR as LF.
	CR
)

var eolNames = []string{Keep: "keep", LF: "lf", CRLF: "crlf", CR: "cr"}

// String returns "keep", "lf", "crlf" or "cr".
func (e EOL) String() string { return eolNames[e] }

// ParseEOL is the inverse of [EOL.String]. It ignores case.
func ParseEOL(name string) (EOL, error) {
	i := slices.Index(eolNames, strings.ToLower(name))
	if i < 0 {
		return Keep, fmt.Errorf("unknown line ending %q (use lf, crlf, cr or keep)", name)
	}
	return EOL(i), nil
}

// Endings counts a file's lone LFs, CRLF pairs and lone CRs.
type Endings struct{ LF, CRLF, CR int64 }

// CountEndings counts the line endings in stored.
func CountEndings(e *Encoding, stored []byte) Endings {
	if e.unit > 1 {
		stored = e.Decode(stored)
	}
	lf, cr, pairs := bytes.Count(stored, []byte{'\n'}), bytes.Count(stored, []byte{'\r'}), 0
	if cr > 0 {
		pairs = countCRLF(stored)
	}
	return Endings{LF: int64(lf - pairs), CRLF: int64(pairs), CR: int64(cr - pairs)}
}

// EOL returns CRLF if there is any, CR if it is the only ending, and else LF.
func (n Endings) EOL() EOL {
	switch {
	case n.CRLF > 0:
		return CRLF
	case n.CR > 0 && n.LF == 0:
		return CR
	}
	return LF
}

func (e *Encoding) appendEnding(dst []byte, ending EOL) []byte {
	if ending != LF {
		dst = e.appendASCII(dst, '\r')
	}
	if ending != CR {
		dst = e.appendASCII(dst, '\n')
	}
	return dst
}

// cutUnit removes the ASCII character c from the end of p, which starts at a
// code unit.
func (e *Encoding) cutUnit(p []byte, c rune) (rest []byte, found bool) {
	last := len(p) - e.unit
	if e.unit == 1 && last >= 0 && rune(p[last]) == c {
		return p[:last], true
	}
	if e.unit == 1 || last < 0 || last%e.unit != 0 {
		return p, false
	}
	if r, _ := e.DecodeRune(p[last:]); r != c {
		return p, false
	}
	return p[:last], true
}

// cutEnding removes the bytes that show as LF from the end of p, and says which
// they were. It returns Keep if there are none.
func (f Form) cutEnding(p []byte) (rest []byte, ending EOL) {
	if rest, ok := f.Encoding.cutUnit(p, '\n'); ok {
		if shorter, ok := f.Encoding.cutUnit(rest, '\r'); ok && f.EOL == CRLF {
			return shorter, CRLF
		}
		return rest, LF
	}
	if rest, ok := f.Encoding.cutUnit(p, '\r'); ok && f.EOL == CR {
		return rest, CR
	}
	return p, Keep
}

// lineLen returns the length of p's first line, with its ending. The bytes of
// CR and LF are part of other characters only in UTF-16 and UTF-32.
func (f Form) lineLen(p []byte) int {
	unit := f.Encoding.unit
	if unit == 1 && f.EOL != CR {
		return firstLineLen(p)
	}
	for i := 0; ; {
		var n int
		if f.EOL == CR {
			n = bytes.IndexAny(p[i:], "\r\n")
		} else {
			n = bytes.IndexByte(p[i:], '\n')
		}
		if i += n - n%unit + unit; n < 0 || i > len(p) {
			return len(p)
		}
		if _, ending := f.cutEnding(p[:i]); ending != Keep {
			return i
		}
	}
}

// firstLineLen is lineLen for a view.
func firstLineLen(text []byte) int {
	if n := bytes.IndexByte(text, '\n'); n >= 0 {
		return n + 1
	}
	return len(text)
}

package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// steers reports whether a terminal would act on r instead of showing it.
func steers(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Printable spells out control characters and undecodable bytes, so that text
// from a file or a name cannot steer a terminal or forge a line.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		b, undecoded := codec.Unescape(r)
		if r == utf8.RuneError && size == 1 {
			b, undecoded = text[0], true
		}
		switch text = text[size:]; {
		case undecoded:
			fmt.Fprintf(&out, `\x%02x`, b)
		case steers(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// WriteJSON writes a value as one line, with no control character left unescaped.
func WriteJSON[T any](w io.Writer, value T) error {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	line := make([]byte, 0, plain.Len())
	for _, r := range plain.String() {
		if r != '\n' && steers(r) {
			line = fmt.Appendf(line, `\u%04x`, r)
		} else {
			line = utf8.AppendRune(line, r)
		}
	}
	_, err := w.Write(line)
	return err
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

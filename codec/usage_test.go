package codec

import (
	"bytes"
	"strings"
	"testing"
)

func TestNewTextTakesTheFilesOwnCode(t *testing.T) {
	for _, c := range []struct {
		e               *Encoding
		old, char, want string
	}{
		{ShiftJIS, "\xEE\xE0", "髙", "\xEE\xE0"},
		{ShiftJIS, "\xEE\xE0\xFB\xFC\xFB\xFC", "髙", "\xFB\xFC"},
		{ShiftJIS, "\xEE\xE0\xEE\xE0\xFB\xFC", "髙", "\xEE\xE0"},
		{ShiftJIS, "\x88\xEE\xE0\x40", "髙", "\xFB\xFC"}, // the bytes are there, but in two characters
		{EUCJP, "\xAD\xE2", "№", "\xAD\xE2"},
		{EUCJP, "\x8F\xA2\xB7", "～", "\x8F\xA2\xB7"},
		{GBK, "\xA2\xE3", "€", "\xA2\xE3"},
		{GB18030, "\x80", "€", "\x80"},
		{Big5, "\xA2\xCC", "十", "\xA2\xCC"},
		{Big5HKSCS, "\x88\x62", "Ê", "\x88\x66"},
		{Windows1258, "a\xCC", "à", "a\xCC"},
	} {
		f := Form{Encoding: c.e}
		for _, lines := range []int{1, largeChange / 1000} {
			stored := c.old + "\n" + strings.Repeat(strings.Repeat("a long ", 150)+"line\n", lines)
			view := string(f.Decode([]byte(stored)))
			equal(t, "spliced", mustSplice(t, f, stored, view+c.char), []byte(stored+c.want))
			equal(t, "every line", mustSplice(t, f, stored, strings.ReplaceAll(view, "line", "line"+c.char)), []byte(strings.ReplaceAll(stored, "line", "line"+c.want)))
			short := []byte(stored[:min(len(stored), sampleSize/2)])
			added, err := mustMeasure(t, f, short).Append(bytes.NewReader(short), []byte("\n"+c.char))
			if string(added) != "\n"+c.want {
				t.Errorf("%v appends %s as % X, %v", c.e, c.char, added, err)
			}
		}
	}
}

func TestFinalCtrlZStaysLast(t *testing.T) {
	f := mustForm(t, "cp437,crlf")
	for _, c := range []struct{ stored, text, want string }{
		{"a\r\n\x1A", "a\n\x1Ab\n", "a\r\nb\r\n\x1A"},
		{"a\r\n\x1A\x1A\x1A", "é\n\x1A\x1A\x1Ab\n", "\x82\r\nb\r\n\x1A\x1A\x1A"},
		{"a\x1Ab\r\n\x1A", "a\x1Ab\n\x1Ac", "a\x1Ab\r\nc\x1A"},
		{"a\r\n\x1A", "a\n\x1A\n", "a\r\n\x1A\r\n"}, // an editor's final newline
		{"a\r\n\x1A\r\n", "a\n\x1A\nb\n", "a\r\nb\r\n\x1A\r\n"},
		{"a\r\n\x1A", "a\nb\n", "a\r\nb\r\n"},
		{"a\x1Ab\r\n\x1A", "a\x1Ab\n", "a\x1Ab\r\n"},
		{"a\x1Ab\r\n", "a\x1Ab\nc\n", "a\x1Ab\r\nc\r\n"},
	} {
		equal(t, "stored", mustSplice(t, f, c.stored, c.text), []byte(c.want))
	}
}

package codec

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
)

func TestEveryShortSequenceSurvivesAnEdit(t *testing.T) {
	for _, e := range All() {
		if e.ReadOnly() {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			// Each sequence is on a line that is edited, as are its neighbours'.
			file := func(value rune) (stored []byte) {
				add := func(sequence ...byte) {
					stored = append(e.appendASCII(e.appendASCII(stored, '='), value), sequence...)
					stored = append(stored, make([]byte, -len(stored)&(e.unit-1))...)
					stored = e.appendASCII(stored, '\n')
				}
				for a := range 256 {
					add(byte(a))
					for b := range 256 {
						if a != '=' {
							add(byte(a), byte(b))
						}
					}
				}
				return stored
			}
			f, stored := Form{Encoding: e}, file('1')
			if slices.Contains(trickyEncodings, e) {
				f.EOL = CRLF // the mixed endings force a merge
			}
			out, err := f.Edit(stored).Splice(bytes.ReplaceAll(f.Decode(stored), []byte("=1"), []byte("=2")))
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "stored", out, file('2'))
		})
	}
}

func TestEveryCharacterThatEncodesDecodesBack(t *testing.T) {
	for _, e := range All() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			last := rune(0x2FFFF)
			if e.IsUnicode() || e == GB18030 {
				last = utf8.MaxRune
			}
			var text, singly []byte
			for r := range last + 1 {
				if e.Has(r) {
					c, size := e.scheme().encodeRune(r)
					text, singly = utf8.AppendRune(text, r), appendCode(singly, c, size)
					if got, n := e.DecodeRune(singly[len(singly)-size:]); got != r || n != size {
						t.Fatalf("%U comes back as %U", r, got)
					}
				}
			}
			stored, err := e.AppendEncode(nil, text)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "stored", stored, singly)
			equal(t, "text", e.Decode(stored), text)
		})
	}
}

func TestCodes(t *testing.T) {
	const both, readOnly = true, false
	for _, c := range []struct {
		e            *Encoding
		stored, text string
		written      bool
	}{
		{GBK, "\x80", "€", both},
		{GBK, "\xA2\xE3", "€", readOnly},
		{GBK, "\xAA\xA1\xF8\xA1\xA1\x40\xA3\xA0\xA2\xAB\xD7\xFE", "\uE000\uE234\uE4C6\uE5E5\uE766\uE814", both},
		{GBK, "\x81\x30\x81\x30", escaped("\x81") + "0" + escaped("\x81") + "0", both},
		{GBK, "\xD6\"\xD6\n\xD6", escaped("\xD6") + "\"" + escaped("\xD6") + "\n" + escaped("\xD6"), both},
		{GB18030, "\xA2\xE3\x81\x30\x81\x30\x84\x31\xA4\x37\x94\x39\xFC\x36", "€\u0080\uFFFD😀", both},
		{GB18030, "\xA6\xD9\xFE\xA0\xA8\xBC\x84\x31\x82\x36\x82\x35\x91\x34\x81\x35\xF4\x37", "\uFE10\u9FBB\u1E3F\uE78D\uE864\uE7C7", both},
		{GB18030, "\x81\x3A\x81\x30", escaped("\x81") + ":" + escaped("\x81") + "0", both},
		{GB18030, "\x84\x31\xA5\x30", escaped("\x84") + "1" + escaped("\xA5") + "0", both},
		{ShiftJIS, "\xFB\xFC\x87\x54\xFA\x40\x81\xCA\x81\xE6", "髙Ⅰⅰ￢∵", both},
		{ShiftJIS, "\xEE\xE0\xFA\x4A", "髙Ⅰ", readOnly},
		{ShiftJIS, "\xF0\x40\xF9\xFC\x95\x5C\x5C\x7E\x81\x60\xB1", "\uE000\uE757表\\~～ｱ", both},
		{ShiftJIS, "\x85A\xFF", escaped("\x85") + "A" + escaped("\xFF"), both},
		{EUCJP, "\x8F\xB0\xA1\x8E\xB1\xF5\xA1\x8F\xF5\xA1", "丂ｱ\uE000\uE3AC", both},
		{EUCJP, "\x8F\xA2\xB7", "～", readOnly},
		{EUCJP, "\x8F\xE2\xC7\x8F\xA2\xF1\xAD\xA1\xFC\xE2", "鄧№①髙", both},
		{EUCJP, "\xAD\xE2", "№", readOnly},
		{EUCKR, "\x8C\x63\xC9\xA1\xFE\xFE", "똠\uE000\uE0BB", both},
		{Big5, "\xA5\x5D\xA4\x51\xF9\xF9\xF9\xFE\xA3\xE1", "包十═▓€", both},
		{Big5, "\xFA\x40\x8E\x40\x81\x40\xC6\xA1\xC8\xFE", "\uE000\uE311\uEEB8\uF6B1\uF848", both},
		{Big5, "\xA2\xCC", "十", readOnly},
		{Big5HKSCS, "\xA5\x5D\x88\x62\x88\x66\x88\xA5\x87\x45", "包Ê\u0304Êê\u030C𧉧", both},
		{Big5HKSCS, "\xFA\xBD", "包", readOnly},
		{Windows1252, "\x80\x81\x92", "€" + escaped("\x81") + "’", both},
		{Windows1258, "Vi\xEA\xF2t \xE0 \xD5\xD2 y\xDE n\xF2", "Việt à Ở ỹ n\u0323", both},
		{Windows1258, "a\xCC\xF2", "à\u0323", readOnly},
		{IBM737, "\x80\x98\xEA", "ΑαΆ", both},
		{IBM775, "\x80\xD0\xD8", "Ćąž", both},
		{IBM857, "\x8D\x98\x9F\xD5", "ıİş" + escaped("\xD5"), both},
		{IBM861, "\x8B\x8C\x95", "Ððþ", both},
		{IBM864, "%\xB1\xC7", "%\u0661\uFE8D", both},
		{IBM869, "\x86\xA4\xD6", "ΆΑα", both},
		{IBM1125, "\x80\xF2\xF7\xF9", "АҐії", both},
		{ISO8859_1, "\x80\x92\xE9", "\u0080\u0092é", both},
		{ISO8859_2, "\x85\xB1", "\u0085ą", both},
		{ASCII, "a\xE9", "a" + escaped("\xE9"), both},
		{UTF8, "\xED\xA0\x80\xC0\x80\uFFFD", escaped("\xED\xA0\x80\xC0\x80") + "\uFFFD", both},
		{UTF8, "\U0010FE41", escaped("\U0010FE41"), both},
		{UTF16LE, "\x00\xD8a\x00\x3D\xD8\x00\xDEz", escaped("\x00\xD8") + "a😀" + escaped("z"), both},
		{UTF16BE, "\xDB\xFF\xDE\x41", escaped("\xDB\xFF\xDE\x41"), both},
		{UTF32BE, "\x00\x11\x00\x00\x00\x00\x00a", escaped("\x00\x11\x00\x00") + "a", both},
		{ISO2022JP, "\x1B$BF|K\\\x1B(B \x1B[1m\x1B(I1\n\x1B$BF\nF", "日本 \x1B[1mｱ\n" + escaped("F") + "\nF", readOnly},
	} {
		// The padding takes each case through the fast paths as well.
		for _, pad := range []string{"", strings.Repeat(" ", 64)} {
			padding := string(mustEncode(t, Form{Encoding: c.e}, pad))
			if len(c.stored)%c.e.unit != 0 {
				pad, padding = "", ""
			}
			equal(t, c.e.name+" text", c.e.Decode([]byte(c.stored+padding)), []byte(c.text+pad))
			if stored, _ := c.e.Encode([]byte(c.text + pad)); (string(stored) == c.stored+padding) != c.written {
				t.Errorf("%v writes %q as % X", c.e, c.text, stored)
			}
		}
	}
}

func TestEachEncodingRefusesWhatItLacks(t *testing.T) {
	for e, lacks := range map[*Encoding]string{
		GBK: "😀\u00A0•\u3400", Big5: "𧉧Êあ", Big5HKSCS: "\u0304", ShiftJIS: "〜−—¥", EUCKR: "—",
		ISO8859_1: "€’", Windows1252: "\u0081→\uFFFD", ASCII: "é",
	} {
		for _, r := range lacks {
			_, err := e.Encode([]byte("ab\ncd" + string(r) + strings.Repeat(" ", 64)))
			want := Error{Reason: Unmappable, Encoding: e, Offset: 5, Line: 2, Column: 3, Char: r}
			if got := asError(t, err); *got != want || e.Has(r) {
				t.Errorf("got %+v, want %+v", *got, want)
			}
		}
	}
}

func TestMalformedUTF8IsNeverEncoded(t *testing.T) {
	for _, e := range []*Encoding{UTF8, UTF16LE, UTF32BE, GB18030, Windows1251} {
		for _, bad := range []string{"\x80", "\xC1\x81", "\xE0\x90\x96", "\xED\xA0\x80", "\xE2\x80", "\xD0", "\xF5\x80\x80\x80"} {
			for _, good := range []string{"a", "Ж", "—"} {
				for n := range 20 {
					before := strings.Repeat(good, n)
					_, err := e.AppendEncode(make([]byte, 0, 1024), []byte(before+bad+strings.Repeat(good, 40)))
					if got := asError(t, err); got.Reason != NotUTF8 || got.Offset != int64(len(before)) {
						t.Fatalf("%v, %q after %q: %+v", e, bad, before, *got)
					}
				}
			}
		}
	}
}

func TestGB18030FourByteCodesMatchXText(t *testing.T) {
	p := probe{decoder: simplifiedchinese.GB18030.NewDecoder()}
	for r := range rune(0x10100) {
		if c, size := GB18030.scheme().encodeRune(r); size == 4 && GB18030.Has(r) && r != utf8.RuneError {
			got := p.decode(appendCode(nil, c, size)...)
			if revised, size := GB18030.scheme().encodeRune(got); size == 2 { // x/text has the first edition
				got, _ = GBK.DecodeRune(appendCode(nil, revised, size))
			}
			if got != r {
				t.Fatalf("%X is %U, but %U in x/text", c, r, got)
			}
		}
	}
}

func TestISO2022JPIsReadOnly(t *testing.T) {
	text := bytes.Repeat([]byte("abc 日本語のｶﾅ\n"), 3*blockSize/20)
	stored, err := japanese.ISO2022JP.NewEncoder().Bytes(text)
	if err != nil {
		t.Fatal(err)
	}
	f := Form{Encoding: ISO2022JP}
	checkReading(t, f, stored, 7)
	e := f.Edit(stored)
	equal(t, "view", e.View(), text)
	if err := e.Check(text[4:]); err != nil {
		t.Errorf("unchanged text: %v", err)
	}
	_, spliceErr := e.Splice(slices.Concat(text, []byte("x")))
	_, encodeErr := f.Encode(text)
	for _, err := range []error{e.Check([]byte("日本\n")), spliceErr, encodeErr} {
		if got := asError(t, err); got.Reason != ReadOnlyEncoding {
			t.Errorf("got %v", got)
		}
	}
}

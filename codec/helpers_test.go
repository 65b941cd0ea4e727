package codec

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func mustForm(t testing.TB, spec string) Form {
	t.Helper()
	f, err := ParseForm(spec)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func mustEncode(t testing.TB, f Form, text string) []byte {
	t.Helper()
	stored, err := f.Encode([]byte(text))
	if err != nil {
		t.Fatalf("%v: %v", f, err)
	}
	return stored
}

// escaped returns the escapes of each byte of s.
func escaped(s string) string {
	var out strings.Builder
	for _, b := range []byte(s) {
		out.WriteRune(Escape(b))
	}
	return out.String()
}

// equal reports the neighbourhood of the first difference.
func equal(t testing.TB, what string, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		at := commonPrefix(got, want)
		near := func(p []byte) []byte { return p[max(0, at-40):min(len(p), at+40)] }
		t.Fatalf("%s differs at %d (lengths %d and %d):\n got %+q\nwant %+q", what, at, len(got), len(want), near(got), near(want))
	}
}

func asError(t testing.TB, err error) *Error {
	t.Helper()
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v, want an *Error", err)
	}
	return refusal
}

// dice makes seeded random files and edits.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 1))} }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

// trickyEncodings has one encoding of each kind.
var trickyEncodings = []*Encoding{
	UTF8, UTF16LE, UTF16BE, UTF32LE, UTF32BE, ASCII, GBK, GB18030, Big5, Big5HKSCS, ShiftJIS, EUCJP, EUCKR,
	ISO2022JP, Windows1251, Windows1252, Windows1258,
}

func (d dice) form() Form {
	f := Form{Encoding: pick(d, trickyEncodings), EOL: EOL(d.IntN(4)), Mixed: d.IntN(4) == 0}
	f.BOM = f.Encoding.Has('\uFEFF') && d.IntN(2) == 0
	if d.IntN(4) == 0 {
		f.Syntax = pick(d, commonSyntaxes)
	}
	return f
}

var (
	textPieces = []string{
		"a", "int x = 80;", "        ", "\\", "1", "\n", "\n", "\r\n", "\r\n", "\r", "\r\r\n", "\x00",
		"中", "状态", "髙", "十", "日本語の文章です", "ｱｲｳ", "한글", "café", "Привет", "€", "Ê", "Ê\u0304", "\u0A0A\u0D0D",
		"Việt", "à", "😀", "\uFEFF", "\uFFFD",
	}
	bytePieces = []string{
		"\x81", "\xFF", "\x80", "\x8F\xB0\xA1", "\xEE\xE0", "\xA2\xE3", "\xA2\xCC", "\xFA\xBD", "\x88\x62", "\x81\x30\x81\x30",
		"\x00\xD8", "\xD8\x00", "\U0010FE41", "\xFF\xDB\x41\xDE", "\x1B$B", "\x1B(B", "\x1B(I", "\n// 你好，世界\n", "naïve", "a\xEC", "\xEA\xF2",
	}
)

// stored returns about size bytes that mix good text with damage, and are
// sometimes one long line.
func (d dice) stored(f Form, size int) []byte {
	var out []byte
	if d.IntN(8) > 0 {
		out = f.bom()
	}
	add := func(text string) { out, _ = f.Encoding.encode(out, []byte(text), false) }
	if f.Syntax != NoSyntax {
		add(strings.ReplaceAll(declarations[f.Syntax], "LABEL", pick(d, []string{strings.ToUpper(f.Encoding.name), "utf-8"})))
	}
	damage, oneLine := d.IntN(3), d.IntN(6) == 0
	for len(out) < size {
		switch piece, roll := pick(d, textPieces), d.IntN(40); {
		case roll < damage:
			out = append(out, byte(d.Uint32()))
		case roll < 3*damage:
			out = append(out, pick(d, bytePieces)...)
		case !oneLine || !strings.ContainsAny(piece, "\r\n"):
			add(piece)
		}
	}
	if f.Syntax&vim != 0 && d.IntN(2) == 0 {
		add("\n# vim: fenc=" + strings.ToUpper(f.Encoding.name) + strings.Repeat(" ", d.IntN(2)*d.IntN(tailText)) + "\n")
	}
	return out
}

// edit deletes, inserts and moves a few stretches of characters.
func (d dice) edit(view []byte) []byte {
	text := []rune(string(view))
	for range 1 + d.IntN(4) {
		at := d.IntN(len(text) + 1)
		end := min(len(text), at+d.IntN(1<<d.IntN(7)))
		insert := []rune(pick(d, textPieces))
		switch d.IntN(5) {
		case 0:
			insert = nil
		case 1:
			from := d.IntN(len(text) + 1)
			insert = text[from:min(len(text), from+d.IntN(40))]
		case 2:
			insert = []rune{Escape(byte(d.Uint32()))}
		}
		text = append(append(text[:at:at], insert...), text[end:]...)
	}
	return []byte(string(text))
}

var declarations = map[Syntax]string{
	XML:    "<?xml version=\"1.0\" encoding=\"LABEL\"?>\n",
	HTML:   "<html><head>\n<meta charset=LABEL>\n",
	Python: "#!/usr/bin/python\n# -*- coding: LABEL -*-\n",
	Ruby:   "# encoding: LABEL\n",
	CSS:    "@charset \"LABEL\";\n",

	Modelines: "/* -*- mode: c; coding: LABEL -*- */\n",
}

var commonSyntaxes = slices.Sorted(maps.Keys(declarations))

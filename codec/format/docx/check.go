package docx

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Check refuses a part of a text, such as one write(2) delivers, that has a
// character which no document can hold. A character may be cut at either end of
// the part. Lines and columns count from the part's start.
func Check(part []byte) error {
	for cut := 1; cut < utf8.UTFMax && len(part) > 0 && !utf8.RuneStart(part[0]); cut++ {
		part = part[1:]
	}
	for cut := 1; cut < utf8.UTFMax && cut <= len(part); cut++ {
		if tail := part[len(part)-cut:]; utf8.RuneStart(tail[0]) {
			if !utf8.FullRune(tail) {
				part = part[:len(part)-cut]
			}
			break
		}
	}
	return checkText(part)
}

func checkText(text []byte) error {
	valid := len(text)
	if !utf8.Valid(text) {
		for valid = 0; ; {
			r, size := utf8.DecodeRune(text[valid:])
			if r == utf8.RuneError && size == 1 {
				break
			}
			valid += size
		}
	}
	at := xmltree.IndexForbidden(string(text[:valid]))
	var err *Error
	switch {
	case at >= 0:
		char, _ := utf8.DecodeRune(text[at:])
		err = unmappable(char)
	case valid < len(text):
		at, err = valid, refusal.Newf(NotUTF8, 0, "the text is not UTF-8").WithHint("write UTF-8")
	default:
		return nil
	}
	lineStart := bytes.LastIndexByte(text[:at], '\n') + 1
	err.Line, err.Column = bytes.Count(text[:at], []byte("\n"))+1, utf8.RuneCount(text[lineStart:at])+1
	return err
}

func unmappable(char rune) *Error {
	err := refusal.Newf(Unmappable, 0, "a Word document cannot hold the character U+%04X", char).WithHint("leave it out")
	err.Char = char
	return err
}

// checkEntities refuses a forbidden character that is written as an entity, such as "&#1;".
func checkEntities(text *markdown.Text) error {
	var first *Error
	check := func(blocks []markdown.Block) {
		for b := range markdown.Leaves(blocks) {
			for _, s := range b.Spans {
				chars := s.Text + s.Link
				if at := xmltree.IndexForbidden(chars); at >= 0 && (first == nil || b.Line < first.Line) {
					char, _ := utf8.DecodeRuneInString(chars[at:])
					first = unmappable(char)
					first.Line = b.Line
				}
			}
		}
	}
	check(text.Body)
	for _, aside := range text.Asides {
		check(aside.Blocks)
	}
	if first == nil {
		return nil
	}
	return first
}

// checkOptions refuses an author or a title that no document can hold.
func checkOptions(o Options) error {
	if bad, ok := errors.AsType[*Error](checkText([]byte(o.Author + o.Title))); ok {
		bad.Line, bad.Column, bad.Message = 0, 0, "the author or the title: "+bad.Message
		return bad
	}
	return nil
}

package codec

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// A Reason says why text cannot be stored.
type Reason string

const (
	// Unmappable means that the encoding lacks a character.
	Unmappable Reason = "unmappable"
	// NotUTF8 means that the text is not valid UTF-8.
	NotUTF8 Reason = "not-utf8"
	// ReadOnlyEncoding means that the encoding can only be read.
	ReadOnlyEncoding Reason = "read-only-encoding"
	// OutsideLabel means that the encoding has a character, but the file's [Subset] does not.
	OutsideLabel Reason = "outside-label"
	// Unfaithful means that the stored bytes would read back as other text.
	Unfaithful Reason = "unfaithful"
)

// An Error gives the first place at which text cannot be stored.
type Error struct {
	Reason   Reason
	Encoding *Encoding
	Subset   *Subset // for OutsideLabel
	Wider    string  // with Subset, a label that allows more, or ""
	Offset   int64   // in the text
	Line     int     // from 1
	Column   int     // from 1, in characters
	Char     rune    // the character there; for NotUTF8, the escape of the byte
}

// Error returns the position and the [Error.Problem].
func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Problem()) }

// Problem describes the error without its position.
func (e *Error) Problem() string {
	switch e.Reason {
	case NotUTF8:
		return fmt.Sprintf("the text is not UTF-8 (byte %02X)", byte(e.Char))
	case ReadOnlyEncoding:
		return fmt.Sprintf("%s can be read but not written", e.Encoding)
	case OutsideLabel:
		return fmt.Sprintf("the file is declared as %s, whose readers would not read %q (%U) back", e.Subset, string(e.Char), e.Char)
	case Unfaithful:
		return fmt.Sprintf("in %s the text would read back differently from %q (%U) on", e.Encoding, string(e.Char), e.Char)
	}
	return fmt.Sprintf("%s has no %q (%U)", e.Encoding, string(e.Char), e.Char)
}

// Position returns the line and the column, in characters, of an offset in
// text. Both count from 1.
func Position(text []byte, offset int) (line, column int) {
	text = text[:offset]
	return 1 + bytes.Count(text, newline), 1 + utf8.RuneCount(text[lineStart(text):])
}

var newline = []byte{'\n'}

// lineStart returns the offset of text's last line, which may be empty.
func lineStart(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// refuse is the encoding's, and also names the subset that a character is outside of.
func (f Form) refuse(reason Reason, text []byte, offset int) *Error {
	err := f.Encoding.refuse(reason, text, offset)
	if err.Reason == OutsideLabel {
		err.Subset, err.Wider = f.Subset, f.widerLabel()
	}
	return err
}

// refuse returns the error for the character at text[offset].
func (e *Encoding) refuse(reason Reason, text []byte, offset int) *Error {
	r, size := utf8.DecodeRune(text[offset:])
	switch {
	case size == 0:
		r, _ = utf8.DecodeLastRune(text)
	case r == utf8.RuneError && size == 1:
		reason, r = NotUTF8, Escape(text[offset])
	case e.ReadOnly():
		reason = ReadOnlyEncoding
	}
	line, column := Position(text, offset)
	return &Error{Reason: reason, Encoding: e, Offset: int64(offset), Line: line, Column: column, Char: r}
}

// Package refusal holds the one error type of the docx packages.
package refusal

import "fmt"

// Reason is the word by which the log names a refusal.
type Reason string

// The reasons. Package docx explains them.
const (
	Placeholder Reason = "placeholder"
	Structure   Reason = "structure"
	Unsupported Reason = "unsupported"
	Protected   Reason = "protected"
	Signed      Reason = "signed"
	Unmappable  Reason = "unmappable"
	NotUTF8     Reason = "not-utf8"
	Empty       Reason = "empty"
	Unfaithful  Reason = "unfaithful"
	TooLarge    Reason = "too-large"
	Encrypted   Reason = "encrypted"
	LegacyDoc   Reason = "legacy-doc"
	NotDocx     Reason = "not-docx"
)

// Error says why a document cannot be read, or a text cannot be stored in it.
type Error struct {
	Reason Reason
	// Line and Column are a place in the text that was written. They count from
	// 1, columns in characters, and are 0 where they do not apply.
	Line, Column int
	// Char is the character that cannot be stored, if Reason is "unmappable".
	Char rune
	// Message says what is wrong, and Hint names a way out.
	Message, Hint string
}

func (e *Error) Error() string { return e.Message }

// Newf returns a refusal that concerns a line, or none if that is 0.
func Newf(reason Reason, line int, format string, args ...any) *Error {
	return &Error{Reason: reason, Line: line, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// Damaged returns the refusal of a file that is not a sound Word document.
func Damaged(format string, args ...any) *Error {
	return Newf(NotDocx, 0, "not a readable Word document: "+format, args...).
		WithHint("if a word processor opens it, save it there as .docx")
}

// Oversized returns the refusal of a document that is over the limit on bytes.
func Oversized(what string, limit int64) *Error {
	return Newf(TooLarge, 0, "%s is larger than %d bytes", what, limit).WithHint("raise --max-docx-bytes")
}

package docx

import "github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"

// Error is the type of every error of this package. It has a Reason, a Line and a
// Column in the text that was written (0 where they do not apply), the Char that
// cannot be stored, a Message and a Hint.
type Error = refusal.Error

// Reason is the word by which the log names a refusal.
type Reason = refusal.Reason

// The reasons for which a text is not stored.
const (
	// Placeholder: one was invented, altered or doubled, one that must stay was removed, or a mark lacks its content.
	Placeholder = refusal.Placeholder
	// Structure: columns or merges changed, or a field, a control or ruby text would be cut.
	Structure = refusal.Structure
	// Unsupported: a new picture, comment, header or box, or a tracked change that has no revision form.
	Unsupported = refusal.Unsupported
	// Protected: the document's protection, or a control's lock or data binding, forbids the edit.
	Protected = refusal.Protected
	// Signed: any edit would break the document's signature.
	Signed = refusal.Signed
	// Unmappable: the text has a character that XML forbids.
	Unmappable = refusal.Unmappable
	// NotUTF8: the text is not UTF-8.
	NotUTF8 = refusal.NotUTF8
	// Empty: the whole text was removed.
	Empty = refusal.Empty
	// Unfaithful: the result would not show what was written.
	Unfaithful = refusal.Unfaithful
)

// The reasons for which a document is not read. TooLarge can refuse a text too.
const (
	TooLarge  = refusal.TooLarge
	Encrypted = refusal.Encrypted
	LegacyDoc = refusal.LegacyDoc
	NotDocx   = refusal.NotDocx
)

func unfaithful(line int) *Error {
	return refusal.Newf(Unfaithful, line, "the document would not read back as this text").
		WithHint("make the change in smaller steps, or in a word processor")
}

// refuseOnPanic keeps a fault of ours on one document from ending a mount that serves many files.
func refuseOnPanic(reason Reason, err *error) {
	if fault := recover(); fault != nil {
		*err = refusal.Newf(reason, 0, "internal error: %v", fault).WithHint("please report this, with the document if you can")
	}
}

package records

import (
	"strings"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// undecidedMark stands in a spelled form for the encoding of an undecided file.
const undecidedMark = "?"

// LastingForm returns a text file's form without what this mount's options have added.
func (f *Forms) LastingForm(r *Record) codec.Form {
	form := r.Form
	if form.Syntax = codec.NoSyntax; f.options.KeepEOL {
		form.EOL = r.Evidence().Endings().EOL()
	}
	return form
}

// Spell returns a text file's form as a [Trace] keeps it.
func (f *Forms) Spell(r *Record) string {
	if r.Undecided() {
		return undecidedMark + f.LastingForm(r).String()
	}
	return f.LastingForm(r).String()
}

// Earlier returns the record of a file that was at path in the spelled form. It
// is nil if the path has been pinned to another encoding since, or the form is unknown.
func (f *Forms) Earlier(path, spelled string, stored []byte) *Record {
	spelled, undecided := strings.CutPrefix(spelled, undecidedMark)
	form, err := codec.ParseForm(spelled)
	if err != nil || f.pinnedOtherwise(path, form.Encoding) {
		return nil
	}
	v := Version{Size: int64(len(stored))}
	r := &Record{Version: v, Basis: detect.BySaved, Saved: true, path: path, seen: newExamined(path, v, detect.Examine(stored), stored)}
	if r.Form = f.dress(form, r.seen.syntax); undecided {
		r.Basis, r.candidates = detect.Undecided, detect.Decide(r.Evidence(), detect.Hints{Doubt: true}).Candidates
	}
	if r.Size = v.Size; r.Converted() {
		r.Size = r.Form.Size(stored)
	}
	return r
}

func (f *Forms) pinnedOtherwise(path string, enc *codec.Encoding) bool {
	pin, _ := f.PinOf(path) // a broken ledger fails the save when it is remembered
	return pin != nil && pin != enc
}

// IsScratch reports whether a path is no place for a file to stay: it is hidden, or of no known type.
func IsScratch(name string) bool {
	_, known := fileTypes()[extensionOf(name)]
	return !known || strings.HasPrefix(name, ".") || strings.Contains(name, "/.")
}

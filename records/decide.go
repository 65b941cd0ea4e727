package records

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// decide follows the order of evidence: a pin, the saved form, then the detector's.
func (f *Forms) decide(r *Record, m *memory, src io.ReaderAt) {
	e := r.seen.evidence
	saved, isSaved := m.savedForm(src, r.Version.Size)
	if isSaved {
		f.keepFormInUse(r.path, m)
	}
	if isSaved && saved.Plain() && !e.ValidUTF8() && !e.ASCII() {
		isSaved = false // what was written is not UTF-8 text
	}
	pin := m.pin
	if pin != nil && e.Binary() {
		head, _ := ReadAll(src, min(r.Version.Size, SmallFile)) // what cannot be read stays binary
		if text := AsText(e, head); !text.Contradicts(pin) {
			e = text
		}
	}
	if pin != nil && pin != saved.Encoding && e.Contradicts(pin) {
		f.notice(Entry{
			Reason: PinIgnored, Path: r.path, Encoding: pin.Name(),
			Message: fmt.Sprintf("the pin is ignored: the content is clearly not %s", pin.Name()),
			Hint:    "run: utf8fs pin --clear " + ShellWord(f.RealPath(r.path)),
		})
		pin = nil
	}
	switch {
	case pin != nil && isSaved && pin == saved.Encoding:
		r.Form, r.Basis = saved, detect.ByPin
	case pin != nil:
		r.Form, r.Basis = e.Form(pin), detect.ByPin
	case isSaved && saved.Encoding != codec.ASCII:
		r.Form, r.Basis = saved, detect.BySaved
	default:
		hints := f.hints(r.path, m.folderPin, r.seen)
		hints.Doubt = isSaved // it was written with escapes, and must read back so
		verdict := detect.Decide(e, hints)
		r.Basis, r.candidates = verdict.Basis, verdict.Candidates
		if r.binary = verdict.Encoding == nil; r.binary {
			r.Form = AsWritten
			return
		}
		if r.Form = e.Form(verdict.Encoding); e.ASCII() {
			r.Form.Encoding = codec.ASCII
		}
		if isSaved {
			r.Form.EOL = saved.EOL
		}
	}
	if r.Saved = isSaved; isSaved && r.Form.EOL == codec.Keep && e.Endings().EOL() == codec.LF && e.Endings().CR == 0 {
		r.Form.EOL = codec.LF // there is no written CR to keep
	}
	r.Form = f.dress(r.Form, r.seen.syntax)
}

func (f *Forms) hints(path string, folderPin *codec.Encoding, seen *examined) detect.Hints {
	rules := f.rulesFor(path, folderPin)
	return detect.Hints{
		Rules: rules.encodings(), Declared: seen.declared, Flag: f.options.Encoding,
		Exclude: f.options.Exclude, Guess: f.options.Guess,
		Neighbours: func() []detect.Neighbour {
			f.expectIn(path)
			// A file's copies know no more than it does.
			return slices.DeleteFunc(f.neighbours(path, anyLanguage), func(n detect.Neighbour) bool { return n.Evidence == seen.evidence && n.Known == nil })
		},
	}
}

// NameHints returns what bears on the encoding of the names in a folder.
func (f *Forms) NameHints(dir string) detect.Hints {
	inside := filepath.Join(dir, "name")
	m, _ := f.recall(inside, ID{}) // a broken ledger is reported when a file is read
	return f.hints(inside, m.folderPin, opaque)
}

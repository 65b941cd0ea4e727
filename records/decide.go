package records

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// decide follows the order of evidence: a pin, a rule that says binary, the saved form, then the detector's.
func (f *Forms) decide(r *Record, m *ledgerEntry, src io.ReaderAt) {
	e, rules := r.seen.evidence, f.rulesFor(r.path, m.folderPin)
	saved, isSaved := m.savedForm(src, r.Version.Size)
	if isSaved {
		f.keepFormInUse(r.path, m)
	}
	if isSaved && saved.Plain() && !e.ValidUTF8() && !e.ASCII() {
		isSaved = false // what was written is not UTF-8 text
	}
	pin := f.pinThatHolds(r, m.pin, saved.Encoding)
	switch {
	case pin == codec.Binary:
		r.passUnchanged(detect.ByPin)
		return
	case pin == nil && rules.binary():
		r.passUnchanged(detect.ByRule)
		return
	case pin != nil && isSaved && pin == saved.Encoding:
		r.Form, r.Basis = saved, detect.ByPin
	case pin != nil:
		r.Form, r.Basis = e.Form(pin), detect.ByPin
	case isSaved && saved.Encoding != codec.ASCII:
		r.Form, r.Basis = saved, detect.BySaved
	default:
		hints := f.hints(r.path, rules, r.seen)
		if isSaved { // it was written as text, perhaps with escapes, and must read back so
			hints.Doubt, hints.Expect = true, detect.KnownText
		}
		verdict := detect.Decide(e, hints)
		if r.candidates = verdict.Candidates; verdict.Encoding == nil {
			r.passUnchanged(verdict.Basis)
			return
		}
		if r.Basis, r.Form = verdict.Basis, e.Form(verdict.Encoding); e.ASCII() {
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

func (r *Record) passUnchanged(basis detect.Basis) {
	r.Form, r.Basis, r.binary = AsWritten, basis, true
}

// SecondEncoding finds lines in stored that the record's encoding shows wrongly,
// since they are in another. A pin says that the user has settled that.
func (r *Record) SecondEncoding(stored []byte) (detect.Passage, bool) {
	if r.Basis == detect.ByPin {
		return detect.Passage{}, false
	}
	return detect.SecondEncoding(stored, r.Form.Encoding)
}

// pinThatHolds returns the file's pin, unless its content is clearly in another
// encoding and was not saved in that one.
func (f *Forms) pinThatHolds(r *Record, pin, saved *codec.Encoding) *codec.Encoding {
	if pin == nil || pin == saved || !r.seen.evidence.Contradicts(pin) {
		return pin
	}
	f.notice(Entry{
		Reason: PinIgnored, Path: r.path, Encoding: pin.Name(),
		Message: fmt.Sprintf("the pin is ignored: the content is clearly not %s", pin.Name()),
		Hint:    "run: utf8fs pin --clear " + ShellWord(f.RealPath(r.path)),
	})
	return nil
}

// RuledBinary reports whether a pin, a rule or its extension makes a file at path
// binary, whatever it holds. Such a file takes any write, also when it is new or empty.
func (f *Forms) RuledBinary(path string) bool {
	m, _ := f.recall(path, ID{}) // a broken ledger is reported when a file is read
	if m.pin != nil {
		return m.pin == codec.Binary
	}
	rules := f.rulesFor(path, m.folderPin)
	return rules.binary()
}

func (f *Forms) hints(path string, rules ruling, seen *examined) detect.Hints {
	return detect.Hints{
		Rules: rules.encodings(), Declared: seen.declared.Encoding, Flag: f.options.Encoding,
		Exclude: f.options.Exclude, Guess: f.options.Guess, Expect: rules.expect,
		Neighbours: func() []detect.Neighbour {
			f.relistIfMissing(path)
			// A file's copies know no more than it does.
			return slices.DeleteFunc(f.neighbours(path, anyLanguage), func(n detect.Neighbour) bool { return n.Evidence == seen.evidence && n.Known == nil })
		},
	}
}

// NameHints returns what bears on the encoding of the names in a folder.
func (f *Forms) NameHints(dir string) detect.Hints {
	inside := filepath.Join(dir, "name")
	m, _ := f.recall(inside, ID{}) // a broken ledger is reported when a file is read
	return f.hints(inside, f.rulesFor(inside, m.folderPin), opaque)
}

package records

import (
	"bytes"
	"io"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// Packed is a file in an archive. It never changes, and is checked to its end before its first byte is read.
type Packed interface {
	// Unchecked reads it without that wait.
	Unchecked() io.ReaderAt
}

// lookupLarge indexes a file, starting from its last record if it only grew.
func (f *Forms) lookupLarge(r *Record, m *ledgerEntry, src io.ReaderAt) (err error) {
	v := r.Version
	packed, isPacked := src.(Packed)
	if isPacked {
		src = packed.Unchecked() // whoever reads the view meets any damage
	}
	var index *codec.Index // of the start of the file, in indexedForm
	var indexedForm codec.Form
	old, ok := f.records.Peek(v.ID)
	if ok && old.Version.Size > SmallFile && old.path == r.path && (f.appendedTo(old, v) || !old.Converted() || v.Size > grownSize) && old.continuesIn(v, src) {
		seen := *old.seen
		seen.version, r.seen, index, indexedForm = v, &seen, old.index, old.Form
	} else {
		reader := f.indexWhileReading(r, m, src)
		if r.seen, err = f.examine(r.path, v, reader); err != nil {
			return err
		}
		old, index, indexedForm = nil, reader.index, reader.form
	}
	if _, isSaved := m.savedForm(src, v.Size); old != nil && !isSaved && old.generation == r.generation {
		r.Form, r.Basis, r.candidates, r.binary = old.Form, old.Basis, old.candidates, old.binary
	} else {
		f.decide(r, m, src)
	}
	if !isPacked {
		if r.print, err = fingerprintOf(src, v.Size); err != nil {
			return err
		}
	}
	if r.Size = v.Size; !r.Converted() {
		return nil
	}
	if index != nil && indexedForm == r.Form {
		r.index, err = index.Extend(src, v.Size)
	} else {
		r.index, err = r.Form.Measure(src, v.Size)
	}
	if err == nil {
		r.Size = r.index.Size()
	}
	return err
}

// growth is a run of appends that utf8fs made itself.
type growth struct{ from, to Version }

// Appended notes that version to is version from with more at its end.
func (f *Forms) Appended(from, to Version) {
	if run, ok := f.grown.Get(to.ID); ok && run.to.SameData(from) {
		from = run.from
	}
	f.grown.Add(to.ID, growth{from, to})
}

func (f *Forms) appendedTo(old *Record, v Version) bool {
	run, ok := f.grown.Get(v.ID)
	return ok && run.to.SameData(v) && old.Version.Size >= run.from.Size && old.Version.Mtime >= run.from.Mtime
}

// continuesIn reports whether version v is r's content, followed at most by
// more text in the same form. Should the middle have changed as well, reading
// it through the index fails with [ErrChanged].
func (r *Record) continuesIn(v Version, src io.ReaderAt) bool {
	if v.Size <= r.Version.Size && v != r.Version && (!v.SameData(r.Version) || v.Size <= trustedSize) {
		return false
	}
	if sum, err := fingerprintOf(src, r.Version.Size); err != nil || sum != r.print {
		return false
	}
	if v.Size == r.Version.Size || r.binary || r.Form.Encoding.Unit() > 1 {
		return true
	}
	// The added text is judged from the start of the line that it continues.
	from := r.Version.Size - codec.HeadSize
	tail := borrow(codec.HeadSize)
	defer giveBack(tail)
	if readFull(src, *tail, from) != nil {
		return false
	}
	from += int64(bytes.LastIndexByte(*tail, '\n') + 1)
	added, err := detect.ExamineAt(io.NewSectionReader(src, from, v.Size-from), v.Size-from)
	if err != nil || !added.MayBeText() || r.Form.EOL == codec.LF && added.Endings().CRLF > 0 || r.Form.EOL == codec.CR && added.Endings().EOL() != codec.CR {
		return false
	}
	return added.ASCII() || r.Undecided() || r.Form.Encoding != codec.ASCII && (r.Form.Mixed || !added.Contradicts(r.Form.Encoding))
}

// grownSize is the size above which a file that has grown, with both its old ends
// unchanged, is taken for a log. Below it, an editor may have rewritten it.
const grownSize = 8 << 20

// trustedSize is the size above which a change of metadata alone, such as
// chmod, does not cause a file to be measured again.
const trustedSize = 64 << 20

package save

import (
	"bytes"
	"math"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/utf8fs/utf8fs/codec/format"
	"github.com/utf8fs/utf8fs/codec/format/docx"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// A document's draft is always Rewriting. Half of its text would delete the
// rest, so it is stored only at a sync or the last close, and each store is worked
// out from the document as it was when the draft began.

// Documents starts the drafts of Word documents.
type Documents struct {
	*format.Documents
	saver *Saver
	// read holds, by path, the size of the texts that were last opened. A new document may be the copy of one.
	read *lru.Cache[string, int64]
}

// NewDocuments returns the documents of a saver's source.
func NewDocuments(s *Saver, o docx.Options) *Documents {
	const remembered = 4096
	read, _ := lru.New[string, int64](remembered) // fails only for a size below 1
	return &Documents{format.NewDocuments(o), s, read}
}

// Opened notes that the text of the document at a path is being read.
func (s *Documents) Opened(path string, r *records.Record) { s.read.Add(path, r.Size) }

// Begin starts the save of a document's text, which r describes.
func (s *Documents) Begin(t Target, r *records.Record) (d *Draft, err error) {
	d = s.newDraft(t, r)
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	if err := d.reserve(max(r.Size, t.Info.Size)); err != nil {
		return d, err
	}
	if d.encoder.Stored, err = d.save.Stored(); err != nil {
		return d, err
	}
	d.text = make([]byte, r.Size)
	if _, err := r.ReadAt(bytes.NewReader(d.encoder.Stored), d.text, 0); err != nil {
		return d, err
	}
	d.save.Undoable(r)
	d.encoder.editor, err = s.Edit(d.encoder.Stored)
	return d, err
}

// BeginNew starts the save of a file that has just been created. It is an empty document at once, so that a crash leaves one that opens.
func (s *Documents) BeginNew(t Target, at *source.Place) (d *Draft, err error) {
	d = s.newDraft(t, nil)
	d.created = true
	if d.encoder.editor, err = s.Edit(nil); err != nil {
		return d, err
	}
	_, err = d.storeDocument(nil, source.Step{At: at})
	return d, err
}

func (s *Documents) newDraft(t Target, r *records.Record) *Draft {
	d := s.saver.newDraft(t, Rewriting, r)
	d.documents, d.onlyAppends, d.wholeUntil = s, false, math.MaxInt
	return d
}

// original returns the bytes of a document that has been read and has this text, or nil.
func (s *Documents) original(text []byte) []byte {
	for _, path := range slices.Backward(s.read.Keys()) {
		if size, _ := s.read.Peek(path); size == int64(len(text)) && size > 0 {
			if stored := s.ifShows(path, text); stored != nil {
				return stored
			}
		}
	}
	return nil
}

func (s *Documents) ifShows(path string, text []byte) []byte {
	file, err := s.saver.src.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, _ := file.Stat() // with no size, it has no text
	r, err := records.Rendered(info.Version, file, s)
	if err != nil || r.Size != int64(len(text)) {
		return nil
	}
	shown := make([]byte, r.Size)
	if _, err := r.ReadAt(file, shown, 0); err != nil || !bytes.Equal(shown, text) {
		return nil
	}
	stored, _ := records.ReadAll(file, info.Size)
	if now, _ := file.Stat(); now.Version != info.Version {
		return nil
	}
	return stored
}

// checkDocument refuses the characters that no document can hold, in text[off:end].
func (d *Draft) checkDocument(off, end int) error {
	err := d.encoder.editor.Check(d.text[off:end])
	if err == nil {
		return nil
	}
	// All of the text gives the right line.
	if placed := d.encoder.editor.Check(d.text[:end]); placed != nil {
		err = placed
	}
	return records.DocumentRefusal(err)
}

func (d *Draft) storeDocument(text []byte, step source.Step) (e Encoded, err error) {
	if d.created {
		e.Stored = d.documents.original(text)
	}
	if e.Stored == nil {
		if e.Result, err = d.encoder.editor.Apply(text); err != nil {
			return e, records.DocumentRefusal(err)
		}
	}
	current, err := d.save.Stored()
	if err != nil {
		return e, err
	}
	if bytes.Equal(current, e.Stored) {
		return e, d.save.Check(step.At) // not even its time changes
	}
	if d.rollback == nil {
		d.rollback = &rollback{stored: current}
	}
	return e, d.save.Store(e.Stored, step)
}

package workspace

import (
	"bytes"
	"sync"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// headSize bounds the search for a sample.
const headSize = 16 << 20

// Tree is an open source and the options that hold for it.
type Tree struct {
	*source.Source
	Options control.Options

	mu sync.Mutex
	// changed are the files that were stored since the mounts were last told.
	changed []string
}

func (t *Tree) noteChange(path string, err error) error {
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.changed = append(t.changed, path)
	}
	return err
}

func (t *Tree) takeChanged() (paths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	paths, t.changed = t.changed, nil
	return paths
}

// CheckRewrite is [source.Source.CheckRewrite], with the limits of a worker's client.
func (t *Tree) CheckRewrite(path string) error {
	if err := t.withinReach(path, true); err != nil {
		return err
	}
	return t.Source.CheckRewrite(path)
}

// Rewrite is [source.Source.Rewrite], with the limits of a worker's client.
func (t *Tree) Rewrite(path string, r *records.Record, data []byte, form codec.Form) error {
	if err := t.withinReach(path, true); err != nil {
		return err
	}
	return t.noteChange(path, t.Source.Rewrite(path, r, data, form))
}

// Undo is [source.Source.Undo], with the limits of a worker's client.
func (t *Tree) Undo(path string) (kept string, err error) {
	if err := t.withinReach(path, true); err != nil {
		return "", err
	}
	kept, err = t.Source.Undo(path)
	return kept, t.noteChange(path, err)
}

func withFile[T any](t *Tree, path string, use func(source.File, source.Info) (T, error)) (result T, err error) {
	file, err := t.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return result, err
	}
	return use(file, info)
}

// Head returns as much of a file's stored bytes as is searched for a sample.
func (t *Tree) Head(path string) ([]byte, error) {
	return withFile(t, path, func(file source.File, info source.Info) ([]byte, error) {
		return records.ReadAll(file, min(info.Size, headSize))
	})
}

// Reread returns the stored bytes that r describes, or [source.ErrConflict].
func (t *Tree) Reread(path string, r *records.Record) ([]byte, error) {
	return withFile(t, path, func(file source.File, info source.Info) ([]byte, error) {
		if !info.SameData(r.Version) {
			return nil, source.ErrConflict
		}
		return records.ReadAll(file, info.Size)
	})
}

// Store replaces the content that r describes by data in the given form.
func (t *Tree) Store(path string, r *records.Record, data []byte, form codec.Form) error {
	// An undo must bring the old form back too: the pin or the neighbours that
	// decided it may have been converted along with the file.
	before := *r
	before.Saved = r.Saved || !r.Undecided() && form.Encoding != r.Form.Encoding
	return t.Rewrite(path, &before, data, form)
}

// SavedEncoding returns the encoding that a file's present content was saved in, or nil.
func (t *Tree) SavedEncoding(path string) (*codec.Encoding, error) {
	return withFile(t, path, func(file source.File, info source.Info) (*codec.Encoding, error) {
		form, err := t.Forms.Saved(path, info.Version, file)
		return form.Encoding, err
	})
}

// MovePin changes the pin of a file from one encoding to another. Any other pin stays.
func (t *Tree) MovePin(path string, from, to *codec.Encoding) error {
	pin, err := t.Forms.PinOf(path)
	if err != nil || pin == nil || pin != from || to == nil || to == codec.ASCII || to == from {
		return err
	}
	return t.State.Pin(t.Forms.RealPath(path), to)
}

// FirstEscape returns the offset of the first undecodable byte that a view shows, or -1.
func FirstEscape(view []byte) int {
	// Every escape starts with these bytes, which hardly any other character does.
	lead := []byte(string(codec.Escape(0)))[:2]
	for at := 0; ; at += len(lead) {
		n := bytes.Index(view[at:], lead)
		if n < 0 {
			return -1
		}
		at += n
		if r, _ := utf8.DecodeRune(view[at:]); isEscape(r) {
			return at
		}
	}
}

func isEscape(r rune) bool {
	_, ok := codec.Unescape(r)
	return ok
}

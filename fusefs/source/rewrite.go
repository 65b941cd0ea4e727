package source

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

// withSave runs change on a save of the regular file at path.
func (s *Source) withSave(path string, change func(*Save, *Place) error) error {
	at, err := s.Locate(path)
	if err != nil {
		return err
	}
	defer at.Close()
	file, err := at.Open(unix.O_RDWR, 0)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	save := s.Begin(file, info)
	defer save.Close()
	if err != nil {
		return err
	}
	if !info.IsRegular() {
		return unix.EINVAL
	}
	return change(save, at)
}

// CheckRewrite returns the error that a rewrite of the file at path would meet in opening it.
func (s *Source) CheckRewrite(path string) error {
	return s.withSave(path, func(*Save, *Place) error { return nil })
}

// Rewrite stores data in the file that r describes, as one save that can be
// undone, and remembers form for it. It returns [ErrConflict] if the file has
// changed since r was made.
func (s *Source) Rewrite(path string, r *records.Record, data []byte, form codec.Form) error {
	return s.withSave(path, func(save *Save, at *Place) error {
		if !save.info.SameData(r.Version) {
			return ErrConflict
		}
		save.Undoable(r)
		return save.Store(data, Step{At: at, Form: form})
	})
}

// PutBack takes back a [Source.Rewrite] to data by storing old again. It needs
// no history and adds none, so it works when the state folder's disk is full.
// It returns [ErrConflict] if the file no longer holds data.
func (s *Source) PutBack(path string, data, old []byte, form codec.Form) error {
	return s.withSave(path, func(save *Save, at *Place) error {
		stored, err := save.Stored()
		if err != nil {
			return err
		}
		if !bytes.Equal(stored, data) {
			return ErrConflict
		}
		return save.Store(old, Step{At: at, Form: form, Rescue: true})
	})
}

// Restore puts a removed file back, with the folders above it, in place of whatever is there.
// It goes ahead even if the state folder fails. m may be nil.
func (s *Source) Restore(path string, stored []byte, form codec.Form, m *records.Metadata) error {
	root, err := s.Writable()
	if err == nil {
		err = root.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	at, err := root.Locate(path)
	if err != nil {
		return err
	}
	defer at.Close()
	file, err := at.Open(unix.O_RDWR|unix.O_CREAT, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	save := s.Begin(file, info)
	defer save.Close()
	if err == nil {
		err = save.Store(stored, Step{At: at, Form: form, Rescue: true})
	}
	if err != nil && info.Size == 0 {
		return errors.Join(err, at.Unlink()) // an empty file would pass for the result
	}
	if err == nil && m != nil {
		err = save.File().Restore(m)
	}
	return err
}

// Undo takes back the last save, removal or replacement of the file at path, and
// returns where the bytes that it replaced are kept, if there were any. Called again,
// it goes further back. It may return [records.ErrNoHistory] or [records.ErrChangedSince].
func (s *Source) Undo(path string) (kept string, err error) {
	realPath := s.Forms.RealPath(path)
	var undo *records.Undo
	if _, missing := s.Stat(path); errors.Is(missing, fs.ErrNotExist) {
		if undo, err = s.State.LastUndo(realPath, nil, 0); err == nil {
			err = s.Restore(path, undo.Old, undo.Form, undo.Removed)
		}
	} else {
		err = s.withSave(path, func(save *Save, at *Place) (err error) {
			if undo, err = s.State.LastUndo(realPath, save.file, save.info.Size); err != nil {
				return err
			}
			stored, err := save.Stored()
			if err != nil {
				return err
			}
			if kept, err = s.State.Keep(realPath, bytes.NewReader(stored)); err != nil {
				return err
			}
			return save.Store(slices.Concat(stored[:undo.Offset], undo.Old), Step{At: at, Form: undo.Form})
		})
	}
	if err != nil {
		return "", err
	}
	_ = s.Log.Write(records.Entry{Event: records.Notice, Reason: records.Undone, Path: path, Message: "the last change was undone", Kept: kept})
	return kept, undo.Drop()
}

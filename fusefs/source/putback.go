package source

import (
	"bytes"

	"github.com/utf8fs/utf8fs/codec"
)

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
		return save.Store(old, Step{At: at, Form: form})
	})
}

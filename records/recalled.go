package records

import (
	"io"

	"github.com/utf8fs/utf8fs/codec"
)

// PinOf returns the pin on the file at path itself, or nil.
func (f *Forms) PinOf(path string) (*codec.Encoding, error) {
	m, err := f.recall(path, ID{})
	return m.pin, err
}

// Saved returns the form that a file's content was saved in, whatever outranks
// it. Its Encoding is nil if there is none.
func (f *Forms) Saved(path string, v Version, content io.ReaderAt) (codec.Form, error) {
	m, err := f.recall(path, v.ID)
	form, _ := m.savedForm(content, v.Size)
	return form, err
}

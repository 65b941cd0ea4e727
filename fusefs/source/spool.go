package source

import (
	"errors"
	"os"
	"strings"

	"github.com/utf8fs/utf8fs/records"
)

// Spool holds the text of a save that stays open and cannot be stored yet. It is
// a file among the kept text, which [Repair] reports if the process is killed.
type Spool struct {
	*os.File
	done func()
}

// NewSpool makes the spool of a save to the file at path.
func (s *Source) NewSpool(path string) (*Spool, error) {
	kept, err := s.State.Keep(s.Forms.RealPath(path), strings.NewReader(""))
	if err != nil {
		return nil, err
	}
	file, err := records.OpenPrivate(kept, os.O_WRONLY)
	if err != nil {
		return nil, err
	}
	done, err := s.journal.begin(intent{Root: []byte(s.Path), Path: []byte(path), Kept: []byte(kept)}, false)
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(kept))
	}
	return &Spool{file, done}, nil
}

// Discard ends the spool, once its text is stored or kept elsewhere.
func (s *Spool) Discard() {
	s.done()
	_, _ = s.Close(), os.Remove(s.Name()) // left over, it expires like other kept text
}

package source

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	tempPrefix = ".utf8fs-"
	tempSuffix = ".tmp"
)

// IsTemp reports whether name is that of a save's own temp file.
func IsTemp(name string) bool {
	return strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix)
}

// TempName returns the name of a temp file, given its random part.
func TempName(random string) string { return tempPrefix + random + tempSuffix }

var errNeedsInPlace = errors.New("the file cannot be replaced by another")

// inPlaceIfDenied picks out the failures that a rewrite in place would not meet.
func inPlaceIfDenied(err error) error {
	for _, errno := range []unix.Errno{unix.EACCES, unix.EPERM, unix.EBUSY, unix.EXDEV, unix.EROFS, unix.ENOTSUP, unix.EINVAL} {
		if errors.Is(err, errno) {
			return errNeedsInPlace
		}
	}
	return err
}

// replace writes data to a temp file that is the original's equal, and renames it over the original.
func (s *Save) replace(data []byte, step Step) error {
	at := step.At.sibling(TempName(rand.Text()[:12]))
	done, err := step.needs(s.source.journal.begin(intent{Root: []byte(s.source.Path), Path: []byte(at.Path), Temp: true}, false))
	if err != nil {
		return err
	}
	defer done()
	temp, err := at.Create(0o600)
	if err != nil {
		return inPlaceIfDenied(err)
	}
	if err = s.fill(temp, data, step); err == nil {
		// Writing may have taken long, so look once more.
		if err = s.Check(step.At); err == nil {
			err = inPlaceIfDenied(at.Rename(step.At, 0))
		}
	}
	if err != nil {
		_ = temp.Close()
		_ = at.Unlink()
		return err
	}
	s.source.Forms.Discard(s.info.ID)
	_ = s.file.Close()
	s.file = temp
	return nil
}

func (s *Save) fill(temp *Handle, data []byte, step Step) error {
	info, err := temp.Stat()
	if err != nil {
		return err
	}
	if _, err := temp.WriteAt(data, 0); err != nil {
		return err
	}
	metadata, err := s.file.Metadata(s.info)
	if err == nil {
		err = giveTo(temp, metadata, &info)
	}
	if err != nil {
		return inPlaceIfDenied(err)
	}
	if step.Durable {
		err = temp.Sync()
	} else {
		err = temp.Flush()
	}
	if err != nil {
		return err
	}
	return s.remember(step, info.ID, bytes.NewReader(data), int64(len(data)))
}

// overwrite replaces old, which runs from off to the end of the file, by data.
// The journal holds both until it is done, for [Repair].
func (s *Save) overwrite(off int64, old, data []byte, step Step) error {
	if step.At != nil {
		done, err := step.needs(s.source.journal.begin(intent{
			Root: []byte(s.source.Path), Path: []byte(step.At.Path), Ino: s.info.Ino, Offset: off, old: old, new: data,
		}, step.Durable && len(old) > 0))
		if err != nil {
			return err
		}
		defer done()
	}
	if err := s.remember(step, s.info.ID, &spliced{s.file, off, data}, off+int64(len(data))); err != nil {
		return err
	}
	if len(old) == 0 {
		return s.extend(data)
	}
	// What needs new space goes first: then a full disk finds the old bytes untouched.
	shared := min(len(old), len(data))
	_, err := s.file.WriteAt(data[shared:], off+int64(shared))
	if err != nil {
		return errors.Join(err, s.file.Truncate(off+int64(len(old))))
	}
	if _, err = s.file.WriteAt(data[:shared], off); err == nil && len(data) < len(old) {
		err = s.file.Truncate(off + int64(len(data)))
	}
	if err == nil && step.Durable {
		err = s.file.Sync()
	}
	if err != nil {
		return errors.Join(err, restore(s.file, off, old))
	}
	return nil
}

// extend appends, so as not to overwrite what another program adds at the same moment.
func (s *Save) extend(data []byte) error {
	n, err := s.file.Append(data)
	if now, _ := s.file.Stat(); err != nil && now.Size == s.info.Size+int64(n) {
		err = errors.Join(err, s.file.Truncate(s.info.Size))
	}
	return err
}

func restore(file *Handle, off int64, old []byte) error {
	if err := file.Truncate(off + int64(len(old))); err != nil {
		return err
	}
	_, err := file.WriteAt(old, off)
	return err
}

// spliced reads a file as it will be when tail has replaced all from off on.
type spliced struct {
	file io.ReaderAt
	off  int64
	tail []byte
}

func (s *spliced) ReadAt(p []byte, off int64) (n int, err error) {
	if off < s.off {
		if n, err = s.file.ReadAt(p[:min(int64(len(p)), s.off-off)], off); err != nil || n == len(p) {
			return n, err
		}
	}
	more, err := bytes.NewReader(s.tail).ReadAt(p[n:], off+int64(n)-s.off)
	return n + more, err
}

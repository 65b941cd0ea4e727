//go:build linux

package viewtest

import (
	"errors"
	"os"
	"path/filepath"
)

// Program reads and saves files in the ways that real ones do.
type Program struct{ System }

// Way is one way to put text into the file at a path.
type Way struct {
	Name string
	Save func(p Program, path, text string) error
}

// InPlace are the ways that keep the file, and Anew those that put another at its path.
var (
	InPlace = []Way{
		{"overwrite", Program.Overwrite},
		{"truncate then write", Program.TruncateThenWrite},
		{"overwrite then truncate", Program.OverwriteThenTruncate},
		{"shell redirection", Program.Redirect},
	}
	Anew = []Way{
		{"temp and rename", Program.TempAndRename},
		{"temp of the same type and rename", func(p Program, path, text string) error {
			return p.RenameFrom(path+".new"+filepath.Ext(path), path, text)
		}},
		{"unlink and create", Program.UnlinkAndCreate},
		{"rename aside", Program.RenameAside},
	}
)

func (p Program) with(path string, flags int, use func(File) error) error {
	f, err := p.Open(path, flags)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

func write(f File, text string) error {
	_, err := f.WriteString(text)
	return err
}

func readAll(f File) (string, error) {
	var text []byte
	for buf := make([]byte, 64<<10); ; {
		n, err := f.Pread(buf, int64(len(text)))
		if n <= 0 {
			return string(text), err
		}
		text = append(text, buf[:n]...)
	}
}

// Read reads to the end, as cat does.
func (p Program) Read(path string) (text string, err error) {
	err = p.with(path, os.O_RDONLY, func(f File) (err error) {
		text, err = readAll(f)
		return err
	})
	return text, err
}

// ReadSized reads as many bytes as fstat gives, as Node and compilers do. The file may have shrunk since.
func (p Program) ReadSized(path string) (text string, err error) {
	err = p.with(path, os.O_RDONLY, func(f File) error {
		size, err := f.Size()
		buf := make([]byte, size)
		for n := 1; err == nil && n > 0 && len(text) < len(buf); {
			n, err = f.Pread(buf[len(text):], int64(len(text)))
			text += string(buf[len(text):][:max(n, 0)])
		}
		return err
	})
	return text, err
}

// Write opens a file for writing with further flags, writes and closes.
func (p Program) Write(path string, flags int, text string) error {
	return p.with(path, os.O_WRONLY|flags, func(f File) error { return write(f, text) })
}

// Overwrite is how cp, tee, Python and Node save. It also makes a new file.
func (p Program) Overwrite(path, text string) error {
	return p.Write(path, os.O_CREATE|os.O_TRUNC, text)
}

// Append adds to a file.
func (p Program) Append(path, text string) error { return p.Write(path, os.O_APPEND, text) }

// TruncateThenWrite is how vim saves with no backup.
func (p Program) TruncateThenWrite(path, text string) error {
	return p.with(path, os.O_WRONLY, func(f File) error { return errors.Join(f.Truncate(0), write(f, text)) })
}

// OverwriteThenTruncate is how gofmt and rsync --inplace save.
func (p Program) OverwriteThenTruncate(path, text string) error {
	return p.with(path, os.O_RDWR, func(f File) error {
		if err := write(f, text); err != nil {
			return err
		}
		return f.Truncate(int64(len(text)))
	})
}

// Redirect closes the file before the first write and between two, as `{ a; b; } > path` does.
func (p Program) Redirect(path, text string) error {
	return p.with(path, os.O_WRONLY|os.O_TRUNC, func(f File) error {
		return errors.Join(f.Flush(), write(f, text[:len(text)/2]), f.Flush(), write(f, text[len(text)/2:]))
	})
}

// TempAndRename is how sed, perl, patch and rsync save.
func (p Program) TempAndRename(path, text string) error { return p.RenameFrom(path+".new", path, text) }

// RenameFrom is TempAndRename with a given temp file.
func (p Program) RenameFrom(temp, path, text string) error {
	err := p.Write(temp, os.O_CREATE|os.O_EXCL, text)
	if err == nil {
		err = p.Rename(temp, path)
	}
	if err != nil {
		_ = p.Remove(temp) // it may never have been made
	}
	return err
}

// UnlinkAndCreate is how install saves, and mv from another file system.
func (p Program) UnlinkAndCreate(path, text string) error {
	if err := p.Remove(path); err != nil {
		return err
	}
	return p.Overwrite(path, text)
}

// RenameAside is how vim saves with a backup.
func (p Program) RenameAside(path, text string) error {
	if err := p.Rename(path, path+"~"); err != nil {
		return err
	}
	if err := p.Overwrite(path, text); err != nil {
		return errors.Join(err, p.Rename(path+"~", path))
	}
	return p.Remove(path + "~")
}

// Copy holds the original open while it writes, as cp does.
func (p Program) Copy(from, to string) error {
	return p.with(from, os.O_RDONLY, func(f File) error {
		text, err := readAll(f)
		if err != nil {
			return err
		}
		return p.Overwrite(to, text)
	})
}

package torture

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A saver puts text into the file at path, in one of the ways that programs do.
type saver func(path, text string) error

func writeFile(path string, flags int, text string) error {
	f, err := open(path, os.O_WRONLY|flags)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

func overwrite(path, text string) error { return writeFile(path, os.O_CREATE|os.O_TRUNC, text) }

func appendTo(path, text string) error { return writeFile(path, os.O_APPEND, text) }

func overwriteThenTruncate(path, text string) error {
	f, err := open(path, os.O_RDWR)
	if err != nil {
		return err
	}
	if _, err = f.WriteString(text); err == nil {
		err = f.Truncate(int64(len(text)))
	}
	return errors.Join(err, f.Close())
}

func tempAndRename(path, text string) error { return renameFrom(path+".new", path, text) }

func renameFrom(temp, path, text string) error {
	err := writeFile(temp, os.O_CREATE|os.O_EXCL, text)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // it may never have been made
	}
	return err
}

func unlinkAndCreate(path, text string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return overwrite(path, text)
}

func renameAside(path, text string) error {
	if err := os.Rename(path, path+"~"); err != nil {
		return err
	}
	if err := overwrite(path, text); err != nil {
		return errors.Join(err, os.Rename(path+"~", path))
	}
	return os.Remove(path + "~")
}

type namedSaver struct {
	name string
	save saver
}

var (
	inPlaceSavers = []namedSaver{{"overwrite", overwrite}, {"overwrite then truncate", overwriteThenTruncate}, {"shell redirection", redirect}}
	newFileSavers = []namedSaver{
		{"temp and rename", tempAndRename},
		{"temp of the same type and rename", func(path, text string) error { return renameFrom(path+".new.c", path, text) }},
		{"unlink and create", unlinkAndCreate},
		{"rename aside", renameAside},
	}
)

// redirect closes the file before the first write and between two, as `{ a; b; } > path` does.
func redirect(path, text string) error {
	f, err := open(path, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	for _, half := range []string{text[:len(text)/2], text[len(text)/2:]} {
		err = errors.Join(err, flush(f))
		_, failed := f.WriteString(half)
		err = errors.Join(err, failed)
	}
	return errors.Join(err, f.Close())
}

// refused turns the outcome of a save that must fail into a fault, or nil.
func refused(err error) error {
	if errors.Is(err, unix.EIO) {
		return nil
	}
	return errors.Join(errors.New("not refused with EIO"), err)
}

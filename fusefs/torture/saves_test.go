package torture

import (
	"errors"
	"os"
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

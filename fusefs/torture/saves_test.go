package torture

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// A saver puts text into the file at path, in one of the ways that programs do.
type saver func(path, text string) error

// program goes through the kernel, by whole paths.
var program = viewtest.Program{System: viewtest.Kernel{}}

var (
	overwrite, appendTo, redirect        = program.Overwrite, program.Append, program.Redirect
	overwriteThenTruncate, tempAndRename = program.OverwriteThenTruncate, program.TempAndRename
	unlinkAndCreate, renameAside         = program.UnlinkAndCreate, program.RenameAside
	writeFile, renameFrom, readFile      = program.Write, program.RenameFrom, program.Read

	appending = viewtest.Way{Name: "append", Save: viewtest.Program.Append}
)

func open(path string, flags int) (*os.File, error) {
	f, err := program.Open(path, flags)
	d, _ := f.(viewtest.Descriptor)
	return d.File, err
}

func flush(f *os.File) error { return viewtest.Descriptor{File: f}.Flush() }

// refused turns the outcome of a save that must fail into a fault, or nil.
func refused(err error) error {
	if errors.Is(err, unix.EIO) {
		return nil
	}
	return errors.Join(errors.New("not refused with EIO"), err)
}

package main

import (
	"os"
	"path/filepath"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/fusefs/control"
)

// gitEnviron returns the variables by which git speaks UTF-8 for a command that sees
// source at dir. They go after the command's others, and may include PATH.
// It reads the source, so it is called before a mount hides that.
func gitEnviron(source, dir string, o *control.Options) ([]string, error) {
	return gitsetup.For(o.StateDir, dir).Environ(source, o)
}

// startedAsGit reports whether we are the link that gitEnviron has put on the PATH.
func startedAsGit() bool { return filepath.Base(os.Args[0]) == "git" }

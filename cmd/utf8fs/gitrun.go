package main

import (
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitdiff"
	"github.com/utf8fs/utf8fs/fusefs/control"
)

// gitEnviron returns the variables by which git speaks UTF-8 for a command that sees
// source at dir. They go after the command's others, and may include PATH.
// It reads the source, so it is called before a mount hides that.
func gitEnviron(source, dir string, o *control.Options) ([]string, error) {
	return gitdiff.For(o.StateDir, dir).Environ(source)
}

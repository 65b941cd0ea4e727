//go:build !linux

package mounts

import (
	"errors"

	"github.com/utf8fs/utf8fs/fusefs/control"
)

// Without /proc a mount cannot tell programs apart, and so cannot keep its promises.
var errNoMounts = errors.New("mounting needs Linux")

type server interface {
	ReadOnly() bool
	Wait()
	End()
	Unmount() error
}

func mount(string, string, control.Options, control.Host) (server, error) {
	return nil, errNoMounts
}

func detach(string, bool) error { return errNoMounts }

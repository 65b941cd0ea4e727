//go:build !linux

package mounts

import (
	"errors"
	"io"

	"github.com/moby/sys/mountinfo"

	"github.com/utf8fs/utf8fs/fusefs/control"
)

// Without /proc a mount cannot tell programs apart, and so cannot keep its promises.
var errNoMounts = errors.New("mounting needs Linux")

func mount(string, string, control.Options, control.Host) (server, error) {
	return nil, errNoMounts
}

func parseMounts(io.Reader, mountinfo.FilterFunc) ([]*mountinfo.Info, error) { return nil, errNoMounts }

func detach(string, bool) error { return errNoMounts }

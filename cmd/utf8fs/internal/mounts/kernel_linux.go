package mounts

import (
	"github.com/moby/sys/mountinfo"

	"github.com/utf8fs/utf8fs/fusefs"
)

var (
	errNoMounts error
	mount       = fusefs.Mount
	detach      = fusefs.Detach
	parseMounts = mountinfo.GetMountsFromReader
)

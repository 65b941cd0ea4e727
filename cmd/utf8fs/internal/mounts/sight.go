package mounts

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/utf8fs/utf8fs/records"
)

// Sight is how much of a mount one process can see and change. A sandbox narrows it with mounts of its own.
type Sight struct {
	// mounts are all that the process has. Of those above a path, the last one shows.
	mounts []*mountinfo.Info
	device Device
}

// SightOf returns a process's sight of the mount with the given device.
func SightOf(pid int, device Device) (*Sight, error) {
	mounts, err := mountsOf(fmt.Sprint("/proc/", pid), nil)
	return &Sight{mounts, device}, err
}

func mountsOf(process string, filter mountinfo.FilterFunc) ([]*mountinfo.Info, error) {
	table, err := os.Open(process + "/mountinfo")
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return parseMounts(table, filter)
}

// Of tells of a path from the mount's root, with the names that the view has.
func (s *Sight) Of(path string) (visible, writable bool) {
	path = filepath.Join("/", path)
	for i, m := range s.mounts {
		if (Device{m.Major, m.Minor}) != s.device || !records.Within(path, m.Root) {
			continue
		}
		seenAt := filepath.Join(m.Mountpoint, strings.TrimPrefix(path, m.Root))
		if !slices.ContainsFunc(s.mounts[i+1:], func(later *mountinfo.Info) bool { return records.Within(seenAt, later.Mountpoint) }) {
			visible, writable = true, writable || isWritable(m)
		}
	}
	return visible, writable
}

func isWritable(m *mountinfo.Info) bool { return !slices.Contains(strings.Split(m.Options, ","), "ro") }

// Hidden returns the mounts of runs, which only their own namespaces show. t holds those that ours does.
func (t Table) Hidden() (hidden Table) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	own, _ := os.Readlink("/proc/self/ns/mnt")
	ourRoot, _ := os.Stat("/")
	seen := map[string]bool{own: true}
	for _, process := range processes {
		space, err := os.Readlink(process + "/ns/mnt")
		if err != nil || seen[space] {
			continue
		}
		seen[space] = true
		infos, _ := mountsOf(process, isOurKind) // it may have ended
		if len(infos) == 0 {
			continue
		}
		if root, err := os.Stat(process + "/root"); err != nil || !os.SameFile(root, ourRoot) {
			continue // in a container the paths mean other files
		}
		for _, info := range infos {
			m := newMount(info)
			if m.via = process + "/root"; m.Dir != m.Source || m.part || t.Of(m.Device) != nil {
				continue
			}
			if known := hidden.Of(m.Device); known == nil {
				hidden = append(hidden, m)
			} else if m.writable && !known.writable { // the first was a sandbox's copy
				*known = *m
			}
		}
	}
	return hidden
}

// Of returns the whole mount that has a device, or nil.
func (t Table) Of(device Device) *Mount {
	if i := slices.IndexFunc(t, func(m *Mount) bool { return m.Device == device && !m.part }); i >= 0 {
		return t[i]
	}
	return nil
}

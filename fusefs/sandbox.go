//go:build linux

package fusefs

import (
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/moby/sys/mountinfo"

	"github.com/utf8fs/utf8fs/fusefs/control"
)

// A file that changes node loses the bind mounts on it, in every namespace, and
// with them a sandbox's protection. So a bound file keeps its view node, and is
// frozen if git needs it: it shows stored bytes to all, and cannot be written
// through the view.

const (
	// sandboxStart covers the time from bwrap's look at a file to its mount.
	sandboxStart = 2 * time.Second
	bindsFresh   = 50 * time.Millisecond
)

// binds knows which paths in the mount have a bind mount on them, or are the source of one.
type binds struct {
	mu      sync.Mutex
	paths   map[string]bool
	scanned time.Time
	// asker is the process for which the scan was made; another may be in a newer sandbox.
	asker uint32
}

func (m *mount) noteSandbox(f *file, who *caller) {
	if who.name == "bwrap" {
		f.sandboxed = thisMoment()
	}
}

func (m *mount) isBound(f *file, asker uint32) bool {
	if f.sandboxed.age() < sandboxStart {
		return true
	}
	l, ok := m.linkOf(f)
	if !ok || !m.isHeld(&f.view) {
		return false
	}
	_, view := m.paths(l)
	return m.binds.has(m.dir, view, asker)
}

// freezeIfBound freezes f, or thaws it, according to whether it is bound.
func (m *mount) freezeIfBound(f *file, pid uint32) bool {
	bound := m.isBound(f, pid)
	if bound != f.frozen {
		f.frozen = bound
		m.changed(f)
	}
	return bound
}

// thaw ends the freeze of a file whose bind is gone.
func (m *mount) thaw(f *file, pid uint32) {
	if f.frozen {
		m.freezeIfBound(f, pid)
	}
}

func (b *binds) has(mountPoint, view string, asker uint32) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if asker != b.asker && asker != 0 || time.Since(b.scanned) > bindsFresh {
		b.paths = scanBinds(mountPoint)
		b.scanned, b.asker = time.Now(), asker
	}
	return b.paths["/"+view]
}

// scanBinds reads the mounts of every namespace that it can see.
func scanBinds(mountPoint string) map[string]bool {
	own := mountsOf("self")
	var ours *mountinfo.Info
	for _, info := range own {
		if info.Mountpoint == mountPoint && info.FSType == control.Type {
			ours = info
		}
	}
	paths := map[string]bool{}
	if ours == nil {
		return paths
	}
	addBinds(paths, own, ours)
	ownSpace, _ := linkTarget("/proc/self/ns/mnt")
	seen := map[string]bool{ownSpace: true}
	processes, _ := namesIn("/proc")
	for _, name := range processes {
		if parsePID(name) == 0 {
			continue
		}
		if space, err := linkTarget("/proc/" + name + "/ns/mnt"); err == nil && !seen[space] {
			seen[space] = true
			addBinds(paths, mountsOf(name), ours)
		}
	}
	return paths
}

func mountsOf(process string) []*mountinfo.Info {
	f, err := os.Open("/proc/" + process + "/mountinfo")
	if err != nil {
		return nil
	}
	defer f.Close()
	return parseMounts(f)
}

func addBinds(paths map[string]bool, mounts []*mountinfo.Info, ours *mountinfo.Info) {
	views := map[int]*mountinfo.Info{}
	for _, info := range mounts {
		if info.Major == ours.Major && info.Minor == ours.Minor {
			views[info.ID] = info
			paths[info.Root] = true
		}
	}
	for _, info := range mounts {
		if parent := views[info.Parent]; parent != nil {
			paths[path.Join(parent.Root, strings.TrimPrefix(info.Mountpoint, parent.Mountpoint))] = true
		}
	}
}

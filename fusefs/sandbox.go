//go:build linux

package fusefs

import (
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/moby/sys/mountinfo"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/internal/kcache"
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
	// spaces are the mount namespaces that the scan has seen. A process in any other is in a newer sandbox.
	spaces map[string]bool
	// askers are the processes that have asked since.
	askers map[caller.PID]bool
}

func (i *inode) noteSandbox(who *caller.Program) {
	if who.Has(caller.MakesSandbox) {
		i.sandboxed = kcache.Now()
	}
}

// isBound takes the process that needs to know, or 0.
func (i *inode) isBound(asker caller.PID) bool {
	return i.sandboxed.Age() < sandboxStart || i.hasBind(asker)
}

// hasBind needs no lock.
func (i *inode) hasBind(asker caller.PID) bool {
	name, ok := i.file.Name()
	if !ok || !i.view.Held() {
		return false
	}
	_, path := name.Paths()
	return i.m.binds.has(i.m.callers.Device(), path, asker)
}

// staysOnView reports whether a program that gets stored bytes must take them
// from the view node. It freezes or thaws the file to match.
func (i *inode) staysOnView(who *caller.Program) bool {
	bound := i.isBound(who.PID)
	i.file.Freeze(bound && i.file.HasTwoSides())
	return bound
}

// thaw ends the freeze of a file whose bind is gone.
func (i *inode) thaw(asker caller.PID) {
	if i.file.Frozen() {
		i.file.Freeze(i.isBound(asker))
	}
}

func (b *binds) has(device uint64, view string, asker caller.PID) bool {
	space := asker.MountSpace()
	b.mu.Lock()
	defer b.mu.Unlock()
	if space != "" && !b.spaces[space] || time.Since(b.scanned) > bindsFresh {
		b.scan(device)
	}
	if space != "" && !b.askers[asker] {
		b.askers[asker] = true
		b.read(asker, device) // its namespace may have gained a bind since
	}
	return b.paths["/"+view]
}

// scan reads the mounts of every namespace that it can see.
func (b *binds) scan(device uint64) {
	b.paths, b.spaces, b.askers = map[string]bool{}, map[string]bool{}, map[caller.PID]bool{}
	for _, pid := range caller.All() {
		if space := pid.MountSpace(); space != "" && !b.spaces[space] {
			b.spaces[space] = true
			b.read(pid, device)
		}
	}
	b.scanned = time.Now()
}

// read adds the binds in one process's namespace.
func (b *binds) read(pid caller.PID, device uint64) {
	table, err := os.Open(fmt.Sprintf("/proc/%d/mountinfo", pid))
	if err != nil {
		return // it has ended
	}
	defer table.Close()
	mounts, _ := mountinfo.GetMountsFromReader(table, nil)
	views := map[int]*mountinfo.Info{}
	for _, info := range mounts {
		if unix.Mkdev(uint32(info.Major), uint32(info.Minor)) == device {
			views[info.ID] = info
			b.paths[info.Root] = true
		}
	}
	for _, info := range mounts {
		if parent := views[info.Parent]; parent != nil {
			b.paths[path.Join(parent.Root, strings.TrimPrefix(info.Mountpoint, parent.Mountpoint))] = true
		}
	}
}

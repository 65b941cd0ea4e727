// Package mounts finds, starts and stops utf8fs mounts, and maps paths in them to the source.
package mounts

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Mount is one line of the kernel's mount table.
type Mount struct {
	// Dir and Source are real paths.
	Dir, Source string
	// Own tells that this user made the mount.
	Own bool
	// part tells a bind mount of something below the root.
	part bool
	// Device tells this mount from any other, in every namespace.
	Device   Device
	writable bool
	// via leads to the root of the namespace that shows the mount, unless ours does.
	via string
}

// Device is the major and minor number of a file system.
type Device [2]int

var isOurKind = mountinfo.FSTypeFilter(control.Type)

func newMount(info *mountinfo.Info) *Mount {
	return &Mount{
		Dir: info.Mountpoint, Source: info.Source, Device: Device{info.Major, info.Minor}, writable: isWritable(info),
		Own: slices.Contains(strings.Split(info.VFSOptions, ","), fmt.Sprint("user_id=", os.Getuid())), part: info.Root != "/",
	}
}

// IsHidden reports whether only a run sees the mount.
func (m *Mount) IsHidden() bool { return m.via != "" }

// Announce raises the inotify events of a write for a file that was changed behind the mount, which
// the kernel would not. The path is the file's real one, with the view's names.
func (m *Mount) Announce(path string) {
	rest, err := filepath.Rel(m.Source, path)
	if err != nil || !filepath.IsLocal(rest) {
		return
	}
	// The change stands even if nobody hears of it.
	path = m.via + filepath.Join(m.Dir, rest)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		_ = os.Chtimes(path, time.Time{}, info.ModTime()) // fsnotify_change takes the setting of that time alone for a write
	}
	if fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Close(fd)
	}
}

// Table is the utf8fs mounts, oldest first.
type Table []*Mount

// List reads the mount table. It asks no server, so none can make it wait.
func List() (Table, error) {
	infos, err := mountinfo.GetMounts(isOurKind)
	if err != nil {
		return nil, fmt.Errorf("cannot read the mount table: %w", err)
	}
	table := make(Table, len(infos))
	for i, info := range infos {
		table[i] = newMount(info)
	}
	return table, nil
}

// Containing returns the mount that shows the real path, or nil.
func (t Table) Containing(path string) (found *Mount) {
	for _, m := range t {
		if records.Within(path, m.Dir) && (found == nil || len(m.Dir) >= len(found.Dir)) {
			found = m
		}
	}
	return found
}

// At returns the mount on the real path dir, or nil.
func (t Table) At(dir string) *Mount {
	if m := t.Containing(dir); m != nil && m.Dir == dir {
		return m
	}
	return nil
}

// Distinct leaves out the binds that a sandbox has made of a mount.
func (t Table) Distinct() (distinct Table) {
	for _, m := range t {
		if !slices.ContainsFunc(distinct, func(other *Mount) bool { return other.Device == m.Device }) {
			distinct = append(distinct, m)
		}
	}
	return distinct
}

// Overlapping returns the mounts that show the real path, or something below it.
func (t Table) Overlapping(path string) Table {
	return slices.DeleteFunc(slices.Clone(t), func(m *Mount) bool {
		return m.part || !records.Within(path, m.Source) && !records.Within(m.Source, path)
	})
}

// Repair is [source.Repair], for the sources that can be reached from here.
func (t Table) Repair(config source.Config) error {
	var covered []string
	for _, m := range t {
		covered = append(covered, m.Dir)
	}
	return source.Repair(config, covered...)
}

// Covers reports whether the mount, or a sandbox's bind of a part of it, stands in the place of its source.
func (m *Mount) Covers() bool { return records.Within(m.Dir, m.Source) }

// Sync returns once the mounts show every change made so far.
func (t Table) Sync() error {
	var failures []error
	for _, m := range t {
		// A mount that is dead, gone or closed to us shows us nothing stale.
		if _, err := attribute(m.via+m.Dir, control.XattrSync); errors.Is(err, unix.EIO) {
			failures = append(failures, fmt.Errorf("the mount at %s may not show the change yet: %w", m.Dir, err))
		}
	}
	return errors.Join(failures...)
}

// Dead reports whether the mount's server is gone. stat could answer from the
// kernel's cache; statfs always asks.
func (m *Mount) Dead() bool {
	err := unix.Statfs(m.via+m.Dir, &unix.Statfs_t{})
	return errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED)
}

// Status asks the server about itself. The paths in the result are real ones.
func (m *Mount) Status() (control.Status, error) {
	// Encodings are compared by pointer, so they are looked up by name.
	var reply struct {
		control.Status
		Options struct {
			control.Options
			Encoding string   `json:"encoding"`
			Exclude  []string `json:"exclude"`
		} `json:"options"`
	}
	text, err := attribute(m.via+m.Dir, control.XattrStatus)
	if err == nil {
		err = json.Unmarshal([]byte(text), &reply)
	}
	o := reply.Options.Options
	if name := reply.Options.Encoding; name != "" && err == nil {
		o.Encoding, err = codec.Lookup(name)
	}
	for _, name := range reply.Options.Exclude {
		enc, unknown := codec.Lookup(name)
		o.Exclude, err = append(o.Exclude, enc), errors.Join(err, unknown)
	}
	o.StateDir, o.LogPath = bytesOf(o.StateDir), bytesOf(o.LogPath)
	o.LogPath = logPath(&o)
	return control.Status{Source: m.Source, PID: reply.PID, Options: o}, err
}

// Usual returns the legacy encoding on which the files in and around one of the mount's folders agree, or nil.
func Usual(dir string) *codec.Encoding {
	name, _ := attribute(dir, control.XattrUsual) // there may be none
	usual, _ := codec.Lookup(name)
	return usual
}

// Ask returns the server's answer about a process or a program, which the attribute names.
func (m *Mount) Ask(name string) (answer control.Answer, err error) {
	text, err := attribute(m.via+m.Dir, name)
	if err == nil {
		err = json.Unmarshal([]byte(text), &answer)
	}
	return answer, err
}

// bytesOf is the inverse of [records.Text].
func bytesOf(text string) string {
	stored, _ := codec.UTF8.AppendEncode(nil, []byte(text)) // UTF-8 lacks nothing
	return string(stored)
}

func attribute(path, name string) (string, error) {
	const largest = 64 << 10 // the kernel's limit
	value := make([]byte, largest)
	for {
		n, err := unix.Lgetxattr(path, name, value)
		if !errors.Is(err, unix.EINTR) {
			return string(value[:max(n, 0)]), err
		}
	}
}

//go:build linux

package fusefs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func procPath(pid uint32, name string) string {
	return "/proc/" + strconv.FormatUint(uint64(pid), 10) + "/" + name
}

// linkTarget reads a link in /proc. Unlike stat, that never calls back into the mount.
func linkTarget(link string) (string, error) {
	var buf [unix.PathMax]byte
	n, err := unix.Readlink(link, buf[:])
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(string(buf[:n]), " (deleted)"), nil
}

// executableOf returns "" for a process that has ended or is not visible.
func executableOf(pid uint32) string {
	executable, err := linkTarget(procPath(pid, "exe"))
	if errors.Is(err, fs.ErrPermission) {
		return commandName(pid) // another user's
	}
	return executable
}

// commandName is the name that the process was started by, a script's too.
func commandName(pid uint32) string {
	name, _ := os.ReadFile(procPath(pid, "comm"))
	return strings.TrimSuffix(string(name), "\n")
}

// argumentsOf returns the start of a command line. It is asked often, and os.ReadFile takes twice the calls.
func argumentsOf(pid uint32) []string {
	fd, err := unix.Open(procPath(pid, "cmdline"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	var args [8192]byte
	n, _ := unix.Read(fd, args[:])
	_ = unix.Close(fd)
	return strings.Split(string(args[:max(n, 0)]), "\x00")
}

func parsePID(text string) uint32 {
	pid, _ := strconv.ParseUint(text, 10, 32)
	return uint32(pid)
}

func parentOf(pid uint32) uint32 {
	status, _ := os.ReadFile(procPath(pid, "status"))
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
	parent, _, _ := strings.Cut(rest, "\n")
	return parsePID(parent)
}

// namesIn lists a folder of /proc.
func namesIn(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// hasNamed reports whether one of the descriptors is a file with one of these names. The
// name alone counts, since a sandbox may see the mount elsewhere.
func hasNamed(pid uint32, names []string, descriptors ...string) bool {
	for _, fd := range descriptors {
		if target, err := linkTarget(procPath(pid, "fd/"+fd)); err == nil && slices.Contains(names, path.Base(target)) {
			return true
		}
	}
	return false
}

// hasStream reports whether f is the process's standard input or output, which its shell opened.
func (m *mount) hasStream(pid uint32, f *file) bool {
	return hasNamed(pid, m.namesOf(f), "0", "1", "2")
}

// mayHold reports whether the process or a descendant may have a file with one of
// these names open. It gives up, and says yes, after budget processes.
func mayHold(pid uint32, names []string, budget *int) bool {
	if int(pid) == os.Getpid() {
		return false // the server may descend from the writer
	}
	if *budget--; pid == 0 || *budget < 0 || hasNamed(pid, names, "1") {
		return true
	}
	descriptors, err := namesIn(procPath(pid, "fd"))
	if err != nil {
		// A process that is exiting shows as another user's.
		return executableOf(pid) != ""
	}
	if hasNamed(pid, names, descriptors...) {
		return true
	}
	lists, _ := filepath.Glob(procPath(pid, "task/*/children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if mayHold(parsePID(child), names, budget) {
				return true
			}
		}
	}
	return false
}

// isLastClose reports whether nobody seems to hold h any more. FLUSH comes for
// every close, and the RELEASE that follows the last comes too late to fail it.
func (m *mount) isLastClose(h *handle, closer uint32) bool {
	names, budget := append(m.namesOf(h.node.file), h.names...), 32
	if len(names) == 0 || mayHold(h.opener.pid, names, &budget) {
		return false
	}
	return closer == h.opener.pid || !mayHold(closer, names, &budget) && !parentHolds(closer, names)
}

// parentHolds finds a descriptor that was inherited from a process which has outlived the opener.
func parentHolds(pid uint32, names []string) bool {
	parent := parentOf(pid)
	if int(parent) == os.Getpid() {
		return false
	}
	descriptors, _ := namesIn(procPath(parent, "fd"))
	return hasNamed(parent, names, descriptors...)
}

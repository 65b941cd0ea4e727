package caller

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func (pid PID) path(name string) string {
	return "/proc/" + strconv.FormatUint(uint64(pid), 10) + "/" + name
}

func parsePID(text string) PID {
	pid, _ := strconv.ParseUint(text, 10, 32)
	return PID(pid)
}

// link reads a link in the process's folder. Unlike stat, that never calls into a file system.
func (pid PID) link(name string) (string, error) {
	var buf [unix.PathMax]byte
	n, err := unix.Readlink(pid.path(name), buf[:])
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(string(buf[:n]), " (deleted)"), nil
}

// read returns "" for a process that has ended. It is asked often, and os.ReadFile takes twice the calls.
func (pid PID) read(name string) string {
	fd, err := unix.Open(pid.path(name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var text []byte
	var buf [8192]byte
	for {
		n, _ := unix.Read(fd, buf[:])
		if text = append(text, buf[:max(n, 0)]...); n < len(buf) {
			return string(text)
		}
	}
}

// list returns the names in one of the process's folders.
func (pid PID) list(name string) ([]string, error) {
	dir, err := os.Open(pid.path(name))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// executable returns "" for a process that has ended, and only a name for another user's.
func (pid PID) executable() string {
	executable, err := pid.link("exe")
	if errors.Is(err, fs.ErrPermission) {
		return strings.TrimSuffix(pid.read("comm"), "\n")
	}
	return executable
}

// Runs reports whether the process has not ended.
func (pid PID) Runs() bool { return pid.executable() != "" }

// Parent returns the parent of the process, or of a thread's process.
func (pid PID) Parent() PID { return pid.status().parent }

// MountSpace names the process's mount namespace. It is "" if that cannot be seen.
func (pid PID) MountSpace() string {
	space, _ := pid.link("ns/mnt")
	return space
}

func (pid PID) arguments() []string {
	return strings.Split(strings.TrimSuffix(pid.read("cmdline"), "\x00"), "\x00")
}

func (pid PID) variable(name string) string {
	_, rest, _ := strings.Cut("\x00"+pid.read("environ"), "\x00"+name+"=")
	value, _, _ := strings.Cut(rest, "\x00")
	return value
}

// status is what stat in proc(5) says of a process.
type status struct {
	name    string
	parent  PID
	job     Job
	started string
	// forkedOnly says that it has not called exec.
	forkedOnly bool
}

func (pid PID) status() (s status) {
	// The fields after the name, which may itself hold spaces and brackets.
	const parent, group, flags, started = 1, 2, 6, 19
	const forkNoExec = 0x40 // PF_FORKNOEXEC
	text := []byte(pid.read("stat"))
	from, to := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	fields := strings.Fields(string(text[to+1:]))
	if from < 0 || len(fields) <= started {
		return s
	}
	return status{
		name: string(text[from+1 : to]), parent: parsePID(fields[parent]), job: Job(parsePID(fields[group])),
		started: fields[started], forkedOnly: parsePID(fields[flags])&forkNoExec != 0,
	}
}

// process returns the process that a thread belongs to.
func (pid PID) process() PID {
	if !errors.Is(unix.Tgkill(int(pid), int(pid), 0), unix.ESRCH) {
		return pid
	}
	_, rest, _ := strings.Cut(pid.read("status"), "\nTgid:\t")
	id, _, _ := strings.Cut(rest, "\n")
	return parsePID(id)
}

func (pid PID) children() (children []PID) {
	threads, _ := pid.list("task")
	for _, thread := range threads {
		for child := range strings.FieldsSeq(pid.read("task/" + thread + "/children")) {
			children = append(children, parsePID(child))
		}
	}
	return children
}

// All returns every process that can be seen.
func All() []PID {
	entries, _ := os.ReadDir("/proc")
	all := make([]PID, len(entries))
	for i, entry := range entries {
		all[i] = parsePID(entry.Name())
	}
	return slices.DeleteFunc(all, func(pid PID) bool { return pid == 0 })
}

// File identifies a file as programs see it.
type File struct{ Device, Inode uint64 }

// FileAt follows a path to its file. With AT_STATX_DONT_SYNC, fuse_update_get_attr
// answers from the kernel's cache, so a server can ask this of its own mount point.
func FileAt(path string) (File, error) {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, unix.STATX_INO, &st)
	return File{unix.Mkdev(st.Dev_major, st.Dev_minor), st.Ino}, err
}

// WorkDir returns the process's working folder, as it sees that.
func (pid PID) WorkDir() string {
	dir, _ := pid.link("cwd")
	return dir
}

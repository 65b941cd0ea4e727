package mounts

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/private"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

const (
	device     = "/dev/fuse"
	fuseConfig = "/etc/fuse.conf"
)

// CheckSource returns the real path of what the user named as a source.
func CheckSource(arg string) (string, error) {
	path, err := source.RealPath(arg)
	if err != nil {
		return "", ui.At(arg, err).Hintf("the source comes first, and is a folder or an archive that exists")
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", ui.At(arg, err)
	}
	if err := unix.Access(path, unix.R_OK); err != nil {
		return "", ui.At(arg, err).Hintf("you need to be able to read the source")
	}
	if !info.IsDir() && !source.IsArchive(path) {
		return "", ui.At(arg, source.ErrNotSource).Hintf("mount the folder that holds it; if it is text, read it with: utf8fs decode %s", records.ShellWord(arg))
	}
	return path, nil
}

// Request is a mount to be made. Its paths are real ones.
type Request struct {
	Source, Dir string
	Options     control.Options
	// Space, if set, is where the mount is seen. Nobody else sees it.
	Space private.Link
	// Project, if set, has the server cover the repository's worktrees in the space, apart from this one.
	Project string
	// Leased ends the mount with the last run that uses it.
	Leased bool

	// Commands is needed to serve the mount.
	Commands Commands

	// device is set once this process serves the mount.
	device atomic.Pointer[Device]
	// ended is closed when a server that was started has exited.
	ended chan struct{}
}

// LogPath returns the place of the mount's log.
func (r *Request) LogPath() string { return logPath(&r.Options) }

func logPath(o *control.Options) string {
	return cmp.Or(o.LogPath, records.OpenState(o.StateDir).LogPath())
}

// Prepare checks all that could make the mount fail or do harm, clears a dead
// mount from its place, and makes the folder. abandon removes a folder that it made.
func (r *Request) Prepare() (abandon func(), err error) {
	if errNoMounts != nil {
		return nil, errNoMounts
	}
	if err := r.checkPlaces(); err != nil {
		return nil, err
	}
	if err := r.checkMeans(); err != nil {
		return nil, err
	}
	if _, err := os.Lstat(r.Dir); !errors.Is(err, fs.ErrNotExist) {
		return func() {}, r.checkDir()
	}
	if err := os.MkdirAll(r.Dir, 0o777); err != nil {
		return nil, ui.At(r.Dir, err).Hintf("choose a mount point in a folder of your own")
	}
	return func() { _ = os.Remove(r.Dir) }, nil
}

func (r *Request) checkPlaces() error {
	const elsewhere = "choose a mount point beside the source"
	switch {
	case r.Dir == r.Source:
	case records.Within(r.Dir, r.Source):
		return ui.Errorf("the mount point %s is inside the source", r.Dir).Hintf(elsewhere)
	case records.Within(r.Source, r.Dir):
		return ui.Errorf("the source is inside the mount point %s", r.Dir).Hintf(elsewhere)
	}
	table, err := ClearDead(r.Dir)
	if err != nil {
		return err
	}
	if m := table.At(r.Dir); m != nil {
		return ui.Errorf("%s is already mounted, from %s", r.Dir, m.Source).Hintf("use it, or run: utf8fs unmount %s", records.ShellWord(r.Dir))
	}
	if m := table.Containing(r.Dir); m != nil {
		return ui.Errorf("the mount point is inside the utf8fs mount %s", m.Dir).Hintf("choose one outside it")
	}
	if err := r.checkSource(); err != nil {
		return err
	}
	// The server would wait for its own answers.
	for _, own := range []string{r.Options.StateDir, r.Options.LogPath} {
		if path, _ := Resolve(own); own != "" && records.Within(path, r.Dir) {
			return ui.Errorf("%s would be inside the mount", own).Hintf("keep the log and the state folder outside the mount point")
		}
	}
	return nil
}

func (r *Request) checkSource() error {
	table, err := List()
	m := table.Containing(r.Source)
	if m == nil {
		return err
	}
	if info, err := os.Stat(r.Source); m.Covers() && err == nil && !info.IsDir() {
		return nil // an archive passes unchanged
	}
	failure := ui.Errorf("the source is inside the utf8fs mount %s", m.Dir)
	if m.Covers() {
		return failure.Hintf("it shows as UTF-8 where it is")
	}
	return failure.Hintf("mount its stored form: %s", records.ShellWord(m.Stored(r.Source)))
}

func (r *Request) checkMeans() error {
	if err := r.checkFUSE(); err != nil {
		return err
	}
	return r.checkLog()
}

func (r *Request) checkLog() error {
	if r.Options.LogPath == "" {
		return nil
	}
	log, err := records.OpenPrivate(r.Options.LogPath, os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return ui.At(r.Options.LogPath, err).Hintf("give --log a file that you can write to")
	}
	return log.Close()
}

func (r *Request) checkDir() error {
	dir, err := os.OpenFile(r.Dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err == nil {
		defer dir.Close()
		_, err = dir.Readdirnames(1)
	}
	const cure = "choose an empty folder of your own, or a new name"
	switch {
	case r.Dir == r.Source && errors.Is(err, unix.ENOTDIR):
		return ui.Errorf("%s is no folder, so a mount cannot cover it", r.Dir).Hintf("name a mount point after it")
	case err == nil && r.Dir != r.Source:
		return ui.Errorf("the mount point %s is not empty", r.Dir).Hintf(cure)
	case err != nil && !errors.Is(err, io.EOF):
		return ui.At(r.Dir, err).Hintf(cure)
	case os.Geteuid() != 0 && unix.Access(r.Dir, unix.W_OK) != nil:
		return ui.Errorf("you cannot write to the mount point %s", r.Dir).Hintf(cure)
	}
	return nil
}

func (r *Request) checkFUSE() error {
	switch err := unix.Access(device, unix.R_OK|unix.W_OK); {
	case errors.Is(err, fs.ErrNotExist):
		return ui.Errorf("FUSE is not available: there is no %s", device).
			Hintf("run: sudo modprobe fuse; a container needs: --device %s --cap-add SYS_ADMIN", device)
	case err != nil:
		return ui.At(device, err).Hintf("FUSE needs it to be open to all users: sudo chmod 666 %s", device)
	case os.Geteuid() == 0:
		return nil
	case !seesRoot():
		return ui.Errorf("nothing can be mounted from inside a run or a sandbox, where programs cannot gain root's rights").
			Hintf("mount it beforehand, or start the run with: utf8fs run --at DIR -- CMD")
	case !hasFusermount():
		return ui.Errorf("fusermount3 is not installed").Hintf("install the fuse3 package, for example: sudo apt install fuse3")
	case !r.Options.AllowOther:
		return nil
	}
	// An unreadable file is for fusermount3 to judge.
	text, err := os.ReadFile(fuseConfig)
	if !errors.Is(err, fs.ErrPermission) && !regexp.MustCompile(`(?m)^\s*user_allow_other\s*(#.*)?$`).Match(text) {
		return ui.Errorf("--allow-other is for root alone on this machine").Hintf("add the line user_allow_other to %s", fuseConfig)
	}
	return nil
}

// seesRoot is false in a user namespace that has no id for root, in which a setuid program gains nothing.
func seesRoot() bool {
	ids, err := os.ReadFile("/proc/self/uid_map")
	return err != nil || regexp.MustCompile(`(?m)^\s*0\s`).Match(ids)
}

// hasFusermount looks where go-fuse does.
func hasFusermount() bool {
	for _, name := range []string{"fusermount3", "fusermount"} {
		for _, path := range []string{name, filepath.Join("/bin", name)} {
			if _, err := exec.LookPath(path); err == nil {
				return true
			}
		}
	}
	return false
}

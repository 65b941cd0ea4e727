package mounts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

// runtimeDir returns the user's folder for mount points and their locks. It is
// in none of the folders that people delete to start afresh, or the source would go too.
func runtimeDir() (string, error) {
	dir := fmt.Sprint("/tmp/utf8fs-", os.Geteuid())
	if base := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(base) && unix.Access(base, unix.W_OK) == nil && isOwnFolder(base) {
		dir = filepath.Join(base, "utf8fs")
	}
	if err := os.Mkdir(dir, 0o700); !isOwnFolder(dir) {
		if err == nil || errors.Is(err, os.ErrExist) {
			err = errors.New("it is not a folder of your own")
		}
		return "", ui.At(dir, err).Hintf("set XDG_RUNTIME_DIR to a folder of your own")
	}
	return Resolve(dir)
}

func isOwnFolder(path string) bool {
	var st syscall.Stat_t
	return syscall.Lstat(path, &st) == nil && st.Mode&syscall.S_IFMT == syscall.S_IFDIR && int(st.Uid) == os.Geteuid()
}

// KeyOf returns a short name for a path.
func KeyOf(path string) string { return fmt.Sprintf("%012x", xxh3.HashString(path)>>16) }

// SharedDir returns the real path at which run mounts a source that it cannot cover.
// It is always the same, since agents and build tools key their own state by path.
func SharedDir(source string) (string, error) {
	dir, err := runtimeDir()
	return filepath.Join(dir, KeyOf(source), filepath.Base(source)), err
}

// lease is one run's share in a mount that everyone sees. Runs and their commands hold
// a shared lock on one file, which the kernel drops even if they are killed. They
// come and go one at a time, under a lock on another.
type lease struct {
	dir   string
	users *os.File
}

// lease makes the mount, or joins the runs that have. With strict, it refuses
// to join a mount that has other options; without, it takes them.
// Programs that are started from now on share in the lease.
func (r *Request) lease(strict bool) (*lease, error) {
	l := &lease{dir: r.Dir}
	r.Leased = true
	err := l.inTurn(func() (err error) {
		if l.users, err = l.lockFile("users"); err != nil {
			return err
		}
		alone := l.alone()
		if err = flock(l.users, unix.LOCK_SH); err == nil {
			err = r.ensure(alone, strict)
		}
		if err != nil {
			return errors.Join(err, l.users.Close())
		}
		child.Bequeath(l.users)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (r *Request) ensure(alone, strict bool) error {
	table, err := ClearDead(r.Dir)
	if err != nil {
		return err
	}
	if m := table.At(r.Dir); m != nil && m.Source == r.Source && !alone {
		return r.join(m, strict)
	}
	abandon, err := r.Prepare()
	if err != nil {
		return err
	}
	if err = r.Start(); err != nil {
		abandon()
	}
	return err
}

// join takes the options of a live mount. With strict, they must be the request's.
func (r *Request) join(m *Mount, strict bool) error {
	status, err := m.Status()
	if err != nil {
		return ui.At(m.Dir, err)
	}
	if has := config.Args(status.Options); strict && !slices.Equal(has, config.Args(r.Options)) {
		return ui.Errorf("%s is already mounted with other options (%s)", m.Source, strings.Join(has, " ")).
			Hintf("give no options to share that mount, or wait for it to end")
	}
	r.Options = status.Options
	return nil
}

// release returns once the mount is gone, unless others still have a share in it.
func (l *lease) release() error {
	if err := l.users.Close(); err != nil {
		return err
	}
	return l.ifUnused(func() error {
		table, err := List()
		if m := table.At(l.dir); m != nil {
			err = m.Stop(true)
		}
		return err
	})
}

// outlive ends the mount when the last share in it is gone, for the runs that were killed.
func (l *lease) outlive(unmount func() error) error {
	for ended := false; !ended; {
		users, err := l.lockFile("users")
		if err != nil {
			return err
		}
		err = errors.Join(flock(users, unix.LOCK_EX), users.Close())
		if err := errors.Join(err, l.ifUnused(func() error { ended = true; return unmount() })); err != nil {
			return err
		}
	}
	return nil
}

func (l *lease) ifUnused(end func() error) error {
	return l.inTurn(func() (err error) {
		if l.users, err = l.lockFile("users"); err != nil {
			return err
		}
		defer l.users.Close()
		if !l.alone() {
			return nil
		}
		err = end()
		if own, _ := runtimeDir(); own != "" && records.Within(l.dir, own) {
			_, _ = os.Remove(l.dir), os.Remove(filepath.Dir(l.dir)) // so that nothing is written there in the belief that it is the source
		}
		return err
	})
}

// alone waits out the instant for which a server takes the lock to learn that it is free.
func (l *lease) alone() bool {
	return flock(l.users, unix.LOCK_SH) == nil && flock(l.users, unix.LOCK_EX|unix.LOCK_NB) == nil
}

func (l *lease) inTurn(do func() error) error {
	turn, err := l.lockFile("turn")
	if err != nil {
		return err
	}
	defer turn.Close()
	if err := flock(turn, unix.LOCK_EX); err != nil {
		return err
	}
	return do()
}

func (l *lease) lockFile(suffix string) (*os.File, error) {
	dir, err := runtimeDir()
	if err != nil {
		return nil, err
	}
	return records.OpenPrivate(filepath.Join(dir, KeyOf(l.dir)+"."+suffix), os.O_RDWR|os.O_CREATE)
}

func flock(f *os.File, how int) error {
	for {
		if err := unix.Flock(int(f.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

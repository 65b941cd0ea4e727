package mounts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

// SharedDir returns the real path at which run mounts a source. It is always
// the same, since agents and build tools key their own state by path.
func SharedDir(stateDir, source string) string {
	state, _ := Resolve(stateDir)
	return filepath.Join(state, "run", fmt.Sprintf("%012x", xxh3.HashString(source)>>16), filepath.Base(source))
}

// Lease is one run's share in a mount. Runs hold a shared lock on one file,
// which the kernel drops even if they are killed. They come and go one at a
// time, under a lock on another.
type Lease struct {
	dir   string
	users *os.File
}

// Lease makes the mount, or joins the runs that have. With strict, it refuses
// to join a mount that has other options; without, it takes them.
func (r *Request) Lease(strict bool) (*Lease, error) {
	l := &Lease{dir: r.Dir}
	err := l.inTurn(func() (err error) {
		if l.users, err = l.lockFile("users"); err != nil {
			return err
		}
		if err = r.ensure(l.alone(), strict); err == nil {
			err = flock(l.users, unix.LOCK_SH)
		}
		if err != nil {
			return errors.Join(err, l.users.Close())
		}
		return nil
	})
	return l, err
}

func (r *Request) ensure(alone, strict bool) error {
	table, err := ClearDead(r.Dir)
	if err != nil {
		return err
	}
	if m := table.At(r.Dir); m != nil {
		status, err := m.Status()
		has := config.Args(status.Options)
		switch {
		case err == nil && (slices.Equal(has, config.Args(r.Options)) || !alone && !strict):
			r.Options = status.Options
			return nil
		case err == nil && !alone:
			return ui.Errorf("another run has %s mounted with other options (%s)", r.Source, strings.Join(has, " ")).
				Hintf("give no options to share its mount, or wait for it to end")
		}
		if err := m.Stop(true); err != nil { // a run that was killed left it
			return err
		}
	}
	if _, err := r.Prepare(); err != nil {
		return err
	}
	return r.Start()
}

// Release unmounts if no other run is left.
func (l *Lease) Release() error {
	return l.inTurn(func() error {
		defer l.users.Close()
		if !l.alone() {
			return nil
		}
		table, err := List()
		if m := table.At(l.dir); m != nil {
			err = m.Stop(true)
		}
		_ = os.Remove(l.dir) // so that nothing is written there in the belief that it is the source
		return err
	})
}

func (l *Lease) alone() bool { return flock(l.users, unix.LOCK_EX|unix.LOCK_NB) == nil }

func (l *Lease) inTurn(do func() error) error {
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

func (l *Lease) lockFile(suffix string) (*os.File, error) {
	return records.OpenPrivate(filepath.Dir(l.dir)+"."+suffix, os.O_RDWR|os.O_CREATE)
}

func flock(f *os.File, how int) error {
	for {
		if err := unix.Flock(int(f.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

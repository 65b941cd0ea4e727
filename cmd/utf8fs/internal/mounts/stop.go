package mounts

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

const (
	// copyPatience is how long a server has to notice by itself that it is unmounted.
	copyPatience = 500 * time.Millisecond
	// exitPatience is how long it may then take to store what is pending and exit.
	exitPatience = time.Minute
)

// ClearDead unmounts the dead mounts on dir, and returns the table that is left.
func ClearDead(dir string) (Table, error) {
	for {
		table, err := List()
		if m := table.At(dir); m == nil || !m.Dead() {
			return table, err
		}
		if err := detach(dir, true); err != nil {
			return nil, ui.Errorf("cannot clear the dead mount at %s: %w", dir, err)
		}
	}
}

// Stop unmounts, and returns once the server has stored everything and exited.
// With force, it does so even while programs use the mount.
func (m *Mount) Stop(force bool) error {
	if m.Dead() {
		_, err := ClearDead(m.Dir)
		return err
	}
	pid, visible := m.server()
	err := detach(m.Dir, false)
	// A file that was just closed keeps the mount busy for a moment.
	for pause := 10 * time.Millisecond; isBusy(err) && !force && pause < 200*time.Millisecond; pause *= 2 {
		time.Sleep(pause)
		err = detach(m.Dir, false)
	}
	switch busy := isBusy(err); {
	case busy && force && visible:
		err = unix.Kill(pid, unix.SIGTERM)
	case busy && force:
		err = detach(m.Dir, true)
	case busy:
		return ui.Errorf("%s is in use", m.Dir).
			Hintf("leave it and close its files, or run: utf8fs unmount --force %s", records.ShellWord(m.Dir))
	}
	if err != nil {
		return ui.Errorf("cannot unmount %s: %w", m.Dir, err)
	}
	if !visible || exits(pid, copyPatience) {
		return nil
	}
	// Any container or sandbox that was started meanwhile has a copy of the
	// mount, which keeps the server waiting for requests.
	if err := unix.Kill(pid, unix.SIGTERM); !exits(pid, exitPatience) {
		return ui.Errorf("the server of %s (process %d) is still running: %w", m.Dir, pid, cmp.Or(err, os.ErrDeadlineExceeded)).
			Hintf("its source may not be answering; see: utf8fs log %s", records.ShellWord(m.Source))
	}
	return nil
}

func exits(pid int, patience time.Duration) bool {
	for start := time.Now(); running(pid); time.Sleep(time.Millisecond + time.Since(start)/20) {
		if time.Since(start) > patience {
			return false
		}
	}
	return true
}

// isBusy also knows fusermount3's words, as it has no status of its own for this.
func isBusy(err error) bool {
	return err != nil && (errors.Is(err, unix.EBUSY) || strings.Contains(err.Error(), "busy"))
}

// server returns the server's process, and whether it is that one here too: in
// another PID namespace the number means something else.
func (m *Mount) server() (pid int, visible bool) {
	status, err := m.Status()
	if err != nil {
		return 0, false
	}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", status.PID))
	return status.PID, slices.ContainsFunc(descriptors, func(link string) bool {
		target, _ := os.Readlink(link)
		return target == device
	})
}

// running counts a zombie as gone: in a container, nobody may ever collect it. The
// main thread is one while others still end, and the last of them closes the descriptors.
func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return err == nil && (len(threads) > 1 || !bytes.HasPrefix(state, []byte(" Z")) && !bytes.HasPrefix(state, []byte(" X")))
}

//go:build linux

package mounttest

import (
	"bytes"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/fusefs"
	"github.com/utf8fs/utf8fs/fusefs/control"
)

type server struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	exited chan error
}

// Mount starts a server in the foreground, and returns when it answers.
func (t *Tree) Mount() {
	t.T.Helper()
	s := &server{cmd: exec.Command(Binary(), append([]string{"mount", "-f", t.Source, t.Dir}, t.Flags...)...), exited: make(chan error, 1)}
	s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = t.Env, &s.output, &s.output
	Must(t.T, s.cmd.Start())
	t.server = s
	go func() { s.exited <- s.cmd.Wait() }()
	for {
		if _, err := unix.Getxattr(t.Dir, control.XattrStatus, nil); err == nil {
			return
		}
		select {
		case err := <-s.exited:
			t.server = nil
			t.T.Fatalf("cannot mount: %v\n%s", err, &s.output)
		case <-time.After(time.Millisecond):
		}
	}
}

// PID returns the server's process id.
func (t *Tree) PID() int { return t.server.cmd.Process.Pid }

// Stop ends the server by SIGTERM, which must leave no mount.
func (t *Tree) Stop() {
	t.T.Helper()
	if err := t.end(syscall.SIGTERM); err != nil {
		t.T.Errorf("the server ended with: %v", err)
	}
	if fusefs.Detach(t.Dir, true) == nil {
		t.T.Error("the server left its mount behind")
	}
}

// Kill ends the server by SIGKILL, and clears the dead mount.
func (t *Tree) Kill() {
	t.T.Helper()
	_ = t.end(syscall.SIGKILL) // the error is the signal
	Must(t.T, fusefs.Detach(t.Dir, true))
}

// Remount stops the server and starts another.
func (t *Tree) Remount() {
	t.T.Helper()
	t.Stop()
	t.Mount()
}

func (t *Tree) end(signal syscall.Signal) (err error) {
	t.T.Helper()
	s := t.server
	t.server = nil
	_ = s.cmd.Process.Signal(signal) // it may have ended already
	select {
	case err = <-s.exited:
	case <-time.After(time.Minute):
		_ = s.cmd.Process.Signal(syscall.SIGQUIT)
		_ = unix.Unmount(t.Dir, unix.MNT_FORCE)
		err = <-s.exited
		t.T.Errorf("the server hung:\n%s", &s.output)
	}
	if out := s.output.String(); strings.Contains(out, "DATA RACE") || strings.Contains(out, "panic") {
		t.T.Errorf("the server reported:\n%s", out)
	}
	return err
}

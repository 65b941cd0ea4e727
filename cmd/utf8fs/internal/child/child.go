// Package child runs a program in our place: signals go to it, and its status becomes ours.
package child

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

// The shell's conventions.
const (
	cannotRun = 126
	notFound  = 127
	signalled = 128
)

// Signals holds signals back for a program, so that none ends us before we have cleaned up.
type Signals chan os.Signal

// CatchSignals starts to hold signals. One that we were told to ignore stays
// ignored, for the program too.
func CatchSignals() Signals {
	signals := make(Signals, 16)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals
}

// Release lets signals end us again.
func (s Signals) Release() { signal.Stop(s) }

// Job is a program to run in Dir, with our streams, and with Env added to our environment.
type Job struct {
	Args, Env []string
	Dir       string
}

// Command looks the program up in the job's PATH, which becomes ours too.
func (j Job) Command() *exec.Cmd {
	for _, variable := range j.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			_ = os.Setenv("PATH", path) // it fails only for a NUL
		}
	}
	cmd := exec.Command(j.Args[0], j.Args[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) { // the user put "." in PATH, and typed the name
		cmd.Err = nil
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = j.Dir, os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(cmd.Environ(), j.Env...) // the first sets PWD
	return cmd
}

// SameFile reports whether two streams go to one place.
func SameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Killed returns the status of a program that a signal has ended.
func Killed(s os.Signal) ui.Exit {
	number, _ := s.(syscall.Signal)
	return signalled + ui.Exit(number)
}

// Bequeath lets the programs that are started from now on inherit f, and returns its number.
func Bequeath(f *os.File) int {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETFD, 0) // it fails only for a file that is closed
	return int(f.Fd())
}

// Run runs cmd to its end. A status other than 0 is returned as a [ui.Exit].
func (s Signals) Run(cmd *exec.Cmd) error {
	select {
	case early := <-s:
		return Killed(early)
	default:
	}
	if err := cmd.Start(); err != nil {
		return startFailure(cmd.Args[0], err)
	}
	return s.Wait(cmd)
}

// Wait is [Signals.Run] for a program that has been started.
func (s Signals) Wait(cmd *exec.Cmd) error {
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case received := <-s:
			if !fromKeyboard(received) {
				_ = cmd.Process.Signal(received) // it may just have ended
			}
		case err := <-done:
			return status(err)
		}
	}
}

func startFailure(name string, err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &ui.Error{Err: errors.New(name + ": command not found"), Status: notFound}
	}
	return &ui.Error{Err: ui.At(name, err), Status: cannotRun}
}

func status(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return Killed(wait.Signal())
	}
	return ui.Exit(exit.ExitCode())
}

// fromKeyboard reports whether the terminal has sent the signal to the program
// as well. Passing it on would double it, and many programs quit at a second Ctrl-C.
func fromKeyboard(s os.Signal) bool {
	if s != unix.SIGINT && s != unix.SIGQUIT {
		return false
	}
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	front, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && front == unix.Getpgrp()
}

// Package child runs a program in our place: signals go to it, and its status becomes ours.
package child

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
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

// Command returns a program that runs in dir, with our streams and environment.
func Command(args []string, dir string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) { // the user put "." in PATH, and typed the name
		cmd.Err = nil
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, os.Stdin, os.Stdout, os.Stderr
	cmd.Env = cmd.Environ() // which sets PWD
	return cmd
}

// Run runs cmd to its end. A status other than 0 is returned as a [ui.Exit].
func (s Signals) Run(cmd *exec.Cmd) error {
	select {
	case early := <-s:
		number, _ := early.(syscall.Signal)
		return signalled + ui.Exit(number)
	default:
	}
	if err := cmd.Start(); err != nil {
		return startFailure(cmd.Args[0], err)
	}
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
		return signalled + ui.Exit(wait.Signal())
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

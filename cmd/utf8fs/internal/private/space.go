// Package private gives a command a mount namespace of its own, in which a mount can
// cover a folder that everyone else still sees.
//
// Three processes take part. The holder is the first in the namespace: it attaches
// mounts and runs the command. A mount's server stays outside, where it sees the source
// and the true owners of files. It mounts on a scratch folder, and a short-lived courier
// hands a copy of that mount to the holder. The copy is then the only one, so the kernel
// ends the mount with the namespace's last process.
package private

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
)

// The hidden commands that call [Hold] and [Carry].
const (
	HoldCommand  = "hold"
	CarryCommand = "carry"
)

// Space is a namespace whose command has not started yet.
type Space struct {
	// Link is for the servers of its mounts.
	Link Link

	holder *exec.Cmd
	orders *os.File
	id     string
}

// setup is the holder's first order. Its last is a [child.Job].
type setup struct{ Disowned []string }

// Open makes a namespace. An error means that this machine does not allow one.
func Open() (_ *Space, err error) {
	orders, theirOrders, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	link, theirLink, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, errors.Join(err, orders.Close(), theirOrders.Close())
	}
	s := &Space{Link: Link{link}, orders: orders}
	// ExtraFiles would take the numbers of descriptors that the user passes to the command.
	s.holder, err = inNewSpace(HoldCommand, strconv.Itoa(child.Bequeath(theirOrders)), strconv.Itoa(child.Bequeath(theirLink)))
	if err == nil {
		s.holder.Stdin, s.holder.Stdout, s.holder.Stderr = os.Stdin, os.Stdout, os.Stderr
		err = s.holder.Start()
	}
	if err = errors.Join(err, theirOrders.Close(), theirLink.Close()); err == nil {
		err = s.setUp()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Space) setUp() error {
	var failure string
	if err := gob.NewEncoder(s.orders).Encode(setup{sshIncludes()}); err != nil {
		return err
	}
	if err := gob.NewDecoder(s.orders).Decode(&failure); err != nil {
		return err
	}
	if failure != "" {
		return errors.New(failure)
	}
	s.id, _ = os.Readlink(fmt.Sprintf("/proc/%d/ns/mnt", s.holder.Process.Pid))
	return nil
}

// Root returns the path at which the space's top folder is reached from outside.
func (s *Space) Root() string { return fmt.Sprintf("/proc/%d/root", s.holder.Process.Pid) }

// Close ends the holder if it has not been given a command.
func (s *Space) Close() {
	_, _ = s.orders.Close(), s.Link.Close()
	if s.holder != nil && s.holder.Process != nil && s.holder.ProcessState == nil {
		_ = s.holder.Wait() // it has said what it had to
	}
}

// Run runs a command in the space, as [child.Signals.Run] does.
func (s *Space) Run(signals child.Signals, job child.Job) error {
	if err := gob.NewEncoder(s.orders).Encode(job); err != nil && !errors.Is(err, unix.EPIPE) {
		s.Close()
		return err
	}
	_, _ = s.orders.Close(), s.Link.Close()
	return signals.Wait(s.holder)
}

// Inhabited reports whether the command has left a process behind.
func (s *Space) Inhabited() bool {
	links, _ := filepath.Glob("/proc/[0-9]*/ns/mnt")
	return slices.ContainsFunc(links, func(link string) bool {
		id, err := os.Readlink(link)
		return err == nil && id == s.id
	})
}

// inNewSpace returns one of our hidden commands, with the right to mount in a namespace of its own.
func inNewSpace(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.SysProcAttr = "/", newSpace()
	return cmd, err
}

package private

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Link leads to a space's holder. Several processes may share one.
//
// A message is a folder's path. With it come a pipe for the answer and, unless the
// folder is to be uncovered, the mount that is to cover it.
type Link struct{ *os.File }

// success is the holder's answer if all went well. Any other is the reason why not.
const success = "ok"

// Cover shows the mount at point on dir, in the space.
func (l Link) Cover(dir, point string) error {
	courier, err := inNewSpace(CarryCommand, point, dir)
	if err != nil {
		return err
	}
	courier.Stdin = l.File
	if said, err := courier.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", bytes.TrimPrefix(bytes.TrimSpace(said), []byte("utf8fs: ")), err)
	}
	return nil
}

// Carry is the courier's side of [Link.Cover]. Only the owner of a namespace may copy a mount in it.
func Carry(point, dir string) error {
	tree, err := copyMount(point)
	if err != nil {
		return os.NewSyscallError("open_tree", err)
	}
	return Link{os.Stdin}.ask(dir, tree)
}

// Uncover takes the mount off dir, in the space.
func (l Link) Uncover(dir string) error { return l.ask(dir) }

func (l Link) ask(dir string, tree ...int) error {
	answer, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer answer.Close()
	err = unix.Sendmsg(int(l.Fd()), []byte(dir), unix.UnixRights(append([]int{int(theirs.Fd())}, tree...)...), nil, 0)
	if err := errors.Join(err, theirs.Close()); err != nil {
		return err
	}
	switch text, _ := io.ReadAll(answer); string(text) {
	case success:
		return nil
	case "":
		return errors.New("the command has ended")
	default:
		return errors.New(string(text))
	}
}

// serve answers the other end, until nobody holds that.
func (l Link) serve() {
	for {
		dir, files, err := receive(l.File)
		if err != nil || len(files) == 0 {
			return
		}
		if len(files) > 1 {
			err = errors.Join(attach(files[1], dir), files[1].Close())
		} else {
			err = detach(dir)
		}
		answer := success
		if err != nil {
			answer = err.Error()
		}
		_, _ = files[0].WriteString(answer) // the asker may be gone
		_ = files[0].Close()
	}
}

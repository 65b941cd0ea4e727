package relay

import (
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

const largestInput = 256 << 20

// ErrDeclined is the answer of another user's server, or of one from another version.
var ErrDeclined = errors.New("the mount's server does not run commands for this process")

// Send has the server of the mount that holds dir run a request, and returns its status as a [ui.Exit].
// It may change files only if this process could do so in all of the given folders.
func Send(dir string, request *Request, changed []string) error {
	var ours, theirs [pipes]*os.File
	name := fmt.Sprint(control.XattrCommand, version, " ", proveWritable(changed))
	for i := range pipes {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		if ours[i], theirs[i] = r, w; i == requestPipe {
			ours[i], theirs[i] = w, r
		}
		defer ours[i].Close()
		if i == errorPipe && child.SameFile(os.Stdout, os.Stderr) { // so that the lines stay in order
			name += fmt.Sprint(" ", theirs[outputPipe].Fd())
		} else {
			name += fmt.Sprint(" ", theirs[i].Fd())
		}
	}
	_, err := unix.Getxattr(dir, name, make([]byte, 1))
	for _, pipe := range theirs {
		_ = pipe.Close()
	}
	switch {
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.ENODATA):
		return ErrDeclined
	case err != nil:
		return ui.Errorf("the server of the mount at %s cannot run the command: %w", dir, err)
	}
	return converse(ours, request)
}

// proveWritable tries to create a file that no mount allows. A request reaches the
// server only if the kernel would let it through, under Landlock's rules too.
func proveWritable(dirs []string) (proof string) {
	proof = source.TempName(rand.Text())
	for _, dir := range dirs {
		if _, err := unix.Open(filepath.Join(dir, proof), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0); errors.Is(err, unix.EACCES) || errors.Is(err, unix.EROFS) {
			return "none"
		}
	}
	return proof
}

func converse(ours [pipes]*os.File, request *Request) error {
	if request.ReadsInput {
		var err error
		if request.Input, err = io.ReadAll(io.LimitReader(os.Stdin, largestInput+1)); err != nil {
			return err
		} else if len(request.Input) > largestInput {
			return ui.Errorf("the input is larger than %d MiB", largestInput>>20)
		}
	}
	signals := child.CatchSignals()
	defer signals.Release()
	var streams sync.WaitGroup
	for pipe, out := range map[int]*os.File{outputPipe: os.Stdout, errorPipe: os.Stderr} {
		streams.Go(func() {
			_, _ = io.Copy(out, ours[pipe]) // then the worker meets the failure, as a broken pipe
			_ = ours[pipe].Close()
		})
	}
	_ = gob.NewEncoder(ours[requestPipe]).Encode(request) // a worker that has not read it says why
	ended := make(chan []byte)
	go func() {
		status, _ := io.ReadAll(ours[statusPipe])
		streams.Wait()
		ended <- status
	}()
	var unfinished error = ui.Errorf("the command ended early, in the mount's server").Hintf("see: utf8fs status")
	for {
		select {
		case s := <-signals:
			unfinished = child.Killed(s)
			_ = ours[requestPipe].Close()
		case status := <-ended:
			if len(status) == 0 {
				return unfinished
			}
			return ui.Exit(status[0])
		}
	}
}

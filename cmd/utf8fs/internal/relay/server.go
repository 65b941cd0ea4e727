package relay

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Server starts the workers of one mount.
type Server struct {
	// root is the source, opened before a mount could cover it.
	root *os.File
	// proofs are the names that clients have tried to create.
	proofs *lru.Cache[string, struct{}]
}

// NewServer returns the server for the source at a real path.
func NewServer(sourcePath string) (*Server, error) {
	const waiting = 256
	root, err := os.Open(sourcePath)
	proofs, _ := lru.New[string, struct{}](waiting) // fails only for a size below 1
	return &Server{root, proofs}, err
}

// Named implements [mounts.Commands].
func (s *Server) Named(name string) {
	if source.IsTemp(name) {
		s.proofs.Add(name, struct{}{})
	}
}

// Start implements [mounts.Commands].
func (s *Server) Start(device mounts.Device, client int, request string) error {
	words := strings.Fields(request)
	if len(words) != 2+pipes || words[0] != fmt.Sprint(version) {
		return unix.ENODATA
	}
	var files [pipes]*os.File
	for i, fd := range words[2:] {
		pipe, err := takePipe(client, fd, i != requestPipe)
		if err != nil {
			return err
		}
		defer pipe.Close()
		files[i] = pipe
	}
	granted, err := json.Marshal(grant{client, device, s.proofs.Remove(words[1])})
	if err != nil {
		return err
	}
	worker := exec.Command("/proc/self/exe", WorkCommand, string(granted)) // this very version, even after an upgrade
	worker.Args[0], worker.Dir = os.Args[0], "/"
	worker.Stdin, worker.Stdout, worker.Stderr = files[requestPipe], files[outputPipe], files[errorPipe]
	worker.ExtraFiles = []*os.File{files[statusPipe], s.root}
	if err := worker.Start(); err != nil {
		return err
	}
	go worker.Wait() //nolint:errcheck // the client learns how it ended
	return nil
}

// takePipe opens one of the client's descriptors anew. Any but an unnamed pipe might be opened with more rights than the client has.
func takePipe(client int, fd string, toWrite bool) (*os.File, error) {
	if strings.Trim(fd, "0123456789") != "" {
		return nil, unix.EINVAL
	}
	held, err := unix.Open(fmt.Sprintf("/proc/%d/fd/%s", client, fd), pathOnly|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(held)
	link := fmt.Sprint("/proc/self/fd/", held)
	if target, err := os.Readlink(link); err != nil || !strings.HasPrefix(target, "pipe:[") {
		return nil, unix.EINVAL
	}
	access := os.O_RDONLY
	if toWrite {
		access = os.O_WRONLY
	}
	pipe, err := unix.Open(link, access|unix.O_CLOEXEC, 0) // only a named pipe would wait for its other end
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(pipe), "pipe"), nil
}

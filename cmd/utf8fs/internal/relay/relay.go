// Package relay runs a command for a process that cannot reach the source or the
// state folder: the mount covers the one, or a sandbox guards both.
//
// Sandboxes forbid sockets, so the client speaks through the mount. It opens pipes and
// names them in an extended attribute. The server takes them from /proc and starts a
// worker on them, outside the sandbox. The worker trusts nothing that the client
// says: it runs only some commands, on the one source, and there on the files that
// the client could read or write itself.
package relay

import (
	"syscall"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
)

// WorkCommand is the hidden command that calls [Accept].
const WorkCommand = "work"

// version changes with the request or the pipes, since a server may be older than its client.
const version = 1

// The pipes, in the order in which the attribute names them. The worker gets
// the first three as its standard streams. It ends when the first is closed.
const (
	requestPipe = iota
	outputPipe
	errorPipe
	statusPipe
	pipes
)

// Request is a command line, and what the client knows about it.
type Request struct {
	Args    []string
	WorkDir string
	Colour  bool
	// Paths has the meaning of each argument that is a path.
	Paths map[string]Path
	// Input is all of standard input, if the command ReadsInput. Through a pipe, a client that is killed would leave half of it.
	Input      []byte
	ReadsInput bool
}

// Path is a place in the source.
type Path struct {
	// Stored is relative to the source.
	Stored string
	// Missing, unless zero, says why nothing is there.
	Missing syscall.Errno
}

// grant is what the server knows about the client.
type grant struct {
	Client   int
	Device   mounts.Device
	MayWrite bool
}

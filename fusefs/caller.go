//go:build linux

package fusefs

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// caller is the program behind a request.
type caller struct {
	pid     uint32 // a thread's id
	request request
	// name is the executable's, without its folder.
	name string
	// raw marks a program that gets the stored bytes.
	raw bool
	// command is git's subcommand.
	command string
	// first marks the request that made the kernel's cached sizes be withdrawn.
	first bool
}

// callers tells programs apart by their executables.
type callers struct {
	rawFor []string

	mu sync.Mutex
	// scanning holds the gits that have looked at the work tree since a moment ago.
	scanning map[uint32]*caller
	since    time.Time
	// threads holds the programs of the threads that were seen since threadsSince.
	threads      map[uint32]*caller
	threadsSince moment
}

// threadTime is far too short for a thread's id to be used again.
const threadTime = 20 * time.Millisecond

func isGit(name string) bool { return name == "git" || strings.HasPrefix(name, "git-") }

func isVersionControl(name string) bool { return isGit(name) || name == "svn" }

// find looks at a main thread anew each time, as exec keeps its id. Any other
// thread stays in its program for life.
func (c *callers) find(pid uint32) *caller {
	c.mu.Lock()
	if c.threadsSince.age() > threadTime {
		c.threads, c.threadsSince = map[uint32]*caller{}, thisMoment()
	}
	threads := c.threads
	known, seen := threads[pid]
	c.mu.Unlock()
	if known != nil {
		who := *known
		return &who
	}
	who := c.inspect(pid)
	if !seen {
		if isSideThread(pid) {
			known = new(*who)
		}
		c.mu.Lock()
		threads[pid] = known
		c.mu.Unlock()
	}
	return who
}

func (c *callers) inspect(pid uint32) *caller {
	executable := executableOf(pid)
	who := &caller{pid: pid, name: path.Base(executable)}
	if isGit(who.name) {
		who.command = gitCommand(argumentsOf(pid))
		who.raw = who.command != "grep"
	} else {
		who.raw = who.name == "svn" || len(c.rawFor) > 0 &&
			(slices.Contains(c.rawFor, who.name) || slices.Contains(c.rawFor, executable) || slices.Contains(c.rawFor, commandName(pid)))
	}
	return who
}

// gitCommand finds the subcommand in git's arguments.
func gitCommand(args []string) string {
	if len(args) == 0 {
		return ""
	}
	if command, ok := strings.CutPrefix(path.Base(args[0]), "git-"); ok {
		return command
	}
	for i := 1; i < len(args); i++ {
		switch args[i] {
		case "-C", "-c", "--git-dir", "--work-tree", "--namespace", "--super-prefix", "--config-env", "--attr-source":
			i++
		default:
			if !strings.HasPrefix(args[i], "-") {
				return args[i]
			}
		}
	}
	return ""
}

// ignoresWorkTree reports whether a git command never relies on the size of a
// file in the work tree. Prompts and editors run these all the time.
func (c *caller) ignoresWorkTree() bool {
	switch c.command {
	case "rev-parse", "rev-list", "log", "show", "branch", "config", "cat-file", "for-each-ref", "show-ref", "symbolic-ref",
		"remote", "remote-http", "remote-https", "fetch", "push", "ls-tree", "merge-base", "check-ignore", "version":
		return true
	}
	return false
}

// identify returns the caller. If it is version control, the kernel has stopped
// answering for converted files by the time identify returns.
func (m *mount) identify(pid uint32) *caller { return m.announce(m.callers.find(pid)) }

// identifyOpener is identify for a request that makes a handle.
func (m *mount) identifyOpener(in *fuse.InHeader) *caller {
	who := m.identify(in.Pid)
	who.request = request(in.Unique)
	return who
}

// identifyAgain is identify for a stat. A git that is going through the work tree
// does not become another program from one call to the next.
func (m *mount) identifyAgain(pid uint32) *caller {
	c := &m.callers
	c.mu.Lock()
	if time.Since(c.since) > 5*time.Millisecond {
		c.scanning, c.since = map[uint32]*caller{}, time.Now()
	}
	who, scanning := c.scanning[pid], c.scanning
	c.mu.Unlock()
	if who == nil {
		if who = m.identify(pid); who.command != "" {
			c.mu.Lock()
			scanning[pid] = who
			c.mu.Unlock()
		}
	}
	return who
}

func (c *callers) isScanning(pid uint32) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scanning[pid] != nil
}

func (m *mount) announce(who *caller) *caller {
	if who.raw && isVersionControl(who.name) && !who.ignoresWorkTree() {
		who.first = m.leases.suspend(who.pid, m.dropAttributes)
	}
	return who
}

package caller

import (
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// idTime is far too short for the id of a process or a thread to be used again.
	idTime = 20 * time.Millisecond
	// knownProcesses is well above the processes that use a mount at one time.
	knownProcesses = 4096
	// maxAncestors ends a chain of parents that reused ids have turned into a ring.
	maxAncestors = 256
)

// Table identifies the processes that use one mount.
type Table struct {
	Options
	// device is the mount's, once it is mounted.
	device atomic.Uint64
	// starters are the server's ancestors, by the time at which each started.
	starters map[PID]string

	processes *lru.Cache[PID, *process]

	mu sync.Mutex
	// threads holds the side threads that were seen since threadsSince.
	threads      map[PID]*Program
	threadsSince time.Time
}

// process is what was last found out about one. It does not change.
type process struct {
	program    *Program
	executable string
	args       []string
	started    string
	// parent is the answer that it was born under, which holds when the parent has gone.
	parent *Program
	seen   time.Time
	// away says that it was judged by a working folder that it is only visiting. It is not remembered.
	away bool
}

// NewTable returns the table of a mount that this process serves.
func NewTable(o Options) *Table {
	t := &Table{Options: o, starters: map[PID]string{}}
	t.processes, _ = lru.New[PID, *process](knownProcesses) // fails only for a size below 1
	pid := PID(os.Getppid())
	for range maxAncestors {
		s := pid.status()
		if s.started == "" {
			break
		}
		t.starters[pid], pid = s.started, s.parent
	}
	return t
}

// Mounted tells the table where the mount has been made.
func (t *Table) Mounted(point string) {
	root, _ := FileAt(point) // failing that, no executable counts as the project's
	t.device.Store(root.Device)
}

// Device returns the mount's device number.
func (t *Table) Device() uint64 { return t.device.Load() }

// Identify returns the program of a thread. A main thread is looked at each
// time, as exec keeps its id. Any other stays in its program for life.
func (t *Table) Identify(thread PID) *Program {
	t.mu.Lock()
	if time.Since(t.threadsSince) > idTime {
		t.threads, t.threadsSince = map[PID]*Program{}, time.Now()
	}
	threads := t.threads
	known := threads[thread]
	t.mu.Unlock()
	if known != nil {
		return known
	}
	pid := thread
	if last, ok := t.processes.Peek(thread); !ok || time.Since(last.seen) > idTime {
		pid = thread.process()
	}
	p := t.look(pid, 0)
	if pid != thread && !p.away {
		t.mu.Lock()
		threads[thread] = p.program
		t.mu.Unlock()
	}
	return p.program
}

// Scanning returns the version control that the thread was a moment ago, or nil.
// Going through a work tree, it does not become another program from one stat to the next.
func (t *Table) Scanning(thread PID) *Program {
	t.mu.Lock()
	p, seen := t.threads[thread], t.threadsSince
	t.mu.Unlock()
	if last, ok := t.processes.Peek(thread); ok && p == nil {
		p, seen = last.program, last.seen
	}
	if p == nil || !p.Has(KeepsHistory) || time.Since(seen) > idTime {
		return nil
	}
	return p
}

func (t *Table) look(pid PID, depth int) *process {
	now := &process{executable: pid.executable(), seen: time.Now()}
	if goesByArguments(path.Base(now.executable)) {
		now.args = pid.arguments()
	}
	last, known := t.processes.Get(pid)
	sameImage := known && last.executable == now.executable && slices.Equal(last.args, now.args)
	if sameImage && now.seen.Sub(last.seen) < idTime {
		return last
	}
	s := pid.status()
	known, now.started = known && last.started == s.started, s.started
	if known {
		now.parent = last.parent
	} else {
		now.parent = t.parentOf(&s, now.executable, depth)
	}
	if known && sameImage {
		now.program = new(*last.program)
	} else {
		now.program = t.decide(pid, t.imageOf(pid, now, s.name), now.parent)
	}
	now.program.Job = s.job
	if !now.away {
		t.processes.Add(pid, now)
	}
	return now
}

func (t *Table) imageOf(pid PID, p *process, name string) *image {
	file, err := FileAt(pid.path("exe"))
	return &image{
		executable: p.executable, args: p.args, startedAs: name, inMount: err == nil && file.Device == t.Device(),
		variable: pid.variable,
		workDir: func() string {
			dir := pid.WorkDir()
			p.away = strings.HasPrefix(path.Base(dir), "hsperfdata_") // where a JVM goes for a moment as it starts
			return dir
		},
	}
}

// parentOf returns the program that a process inherits from.
func (t *Table) parentOf(child *status, executable string, depth int) *Program {
	if child.parent == 0 || depth > maxAncestors {
		return &Program{}
	}
	if started, ok := t.starters[child.parent]; ok && started == child.parent.status().started {
		return &Program{}
	}
	parent := t.look(child.parent, depth+1)
	if child.forkedOnly && parent.executable != executable {
		return parent.parent // a shell left it in the background, and then became another program
	}
	return parent.program
}

package torture

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

// crowd repeats jobs side by side, and reports their faults by job.
type crowd struct {
	tree    *mounttest.Tree
	stopped atomic.Bool
	running sync.WaitGroup

	mu      sync.Mutex
	tallies map[string]*tally
}

type tally struct {
	turns, faults int
	first         []error
}

func newCrowd(tree *mounttest.Tree) *crowd { return &crowd{tree: tree, tallies: map[string]*tally{}} }

// repeat runs job, at least once, until the crowd is stopped.
func (c *crowd) repeat(name string, job func(turn int) error) {
	c.running.Go(func() {
		for turn := 0; turn == 0 || !c.stopped.Load(); turn++ {
			c.count(name, job(turn))
		}
	})
}

func (c *crowd) count(name string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tallies[name] == nil {
		c.tallies[name] = &tally{}
	}
	t := c.tallies[name]
	if t.turns++; err != nil {
		if t.faults++; t.faults <= 3 {
			t.first = append(t.first, err)
		}
	}
}

// stop waits for the jobs. If they are stuck, it ends the server to free them.
func (c *crowd) stop() {
	t := c.tree.T
	t.Helper()
	c.stopped.Store(true)
	stuck := time.AfterFunc(time.Minute, func() {
		t.Error("deadlock: the jobs do not end")
		_ = syscall.Kill(c.tree.PID(), syscall.SIGQUIT)
	})
	c.running.Wait()
	stuck.Stop()
	var turns []string
	for _, name := range slices.Sorted(maps.Keys(c.tallies)) {
		tally := c.tallies[name]
		if turns = append(turns, fmt.Sprintf("%s: %d", name, tally.turns)); tally.faults > 0 {
			t.Errorf("%s failed %d times in %d: %v", name, tally.faults, tally.turns, tally.first)
		}
	}
	if len(turns) > 0 {
		t.Log(strings.Join(turns, "; "))
	}
	if t.Failed() {
		logRefusals(t, c.tree)
	}
}

// logRefusals shows the last entries of the log, to explain a failure.
func logRefusals(t testing.TB, tree *mounttest.Tree) {
	t.Helper()
	for _, event := range []records.Event{records.Refused, records.Notice} {
		entries := tree.Log(event)
		for _, e := range entries[max(0, len(entries)-3):] {
			t.Logf("log: %s: %s: %.600s", e.Path, e.Reason, e.Message)
		}
	}
}

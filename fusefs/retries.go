//go:build linux

package fusefs

import (
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// retry is a system call that was answered ESTALE. The kernel repeats it only
// once, so the file that its new lookup finds must do, even if it is replaced again.
type retry struct {
	opens bool
	at    time.Time
	file  *file
}

// retries holds them by thread.
type retries struct {
	mu      sync.Mutex
	pending map[uint32]retry
}

func (r *retries) expect(pid uint32, opens bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.pending, func(_ uint32, old retry) bool { return time.Since(old.at) > time.Second })
	if r.pending == nil {
		r.pending = map[uint32]retry{}
	}
	r.pending[pid] = retry{opens: opens, at: time.Now()}
}

// found notes the file that a lookup found, and reports whether it is about to be opened.
func (r *retries) found(pid uint32, f *file) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[pid]
	if !ok || time.Since(call.at) > time.Second {
		return false
	}
	call.file = f
	r.pending[pid] = call
	return call.opens
}

// isRetry reports whether this open or stat is the second attempt, and ends it.
func (r *retries) isRetry(pid uint32, f *file, opens bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[pid]
	if ok && (opens || !call.opens) {
		delete(r.pending, pid)
	}
	return ok && (call.file == f || call.file == nil && opens && f.misnamed) && (call.opens || !opens)
}

func (m *mount) failOrRetry(pid uint32, opens bool, err error) fuse.Status {
	if errors.Is(err, errStale) {
		m.retries.expect(pid, opens)
	}
	return statusOf(err)
}

//go:build linux

package fusefs

import (
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/utf8fs/utf8fs/fusefs/view"
)

// retry is a system call that was answered ESTALE. The kernel repeats it only
// once, so the file that its new lookup finds must do, even if it is replaced again.
type retry struct {
	opens bool
	at    time.Time
	file  *inode
}

// retries holds them by thread.
type retries struct {
	mu      sync.Mutex
	pending map[uint32]retry
}

func (r *retries) expect(thread uint32, opens bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.pending, func(_ uint32, old retry) bool { return time.Since(old.at) > time.Second })
	if r.pending == nil {
		r.pending = map[uint32]retry{}
	}
	r.pending[thread] = retry{opens: opens, at: time.Now()}
}

// found notes the file that a lookup found, and reports whether it is about to be opened.
func (r *retries) found(thread uint32, f *inode) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[thread]
	if !ok || time.Since(call.at) > time.Second {
		return false
	}
	call.file = f
	r.pending[thread] = call
	return call.opens
}

// cameByDescriptor reports whether the thread is repeating an open, and has looked up no name for that.
func (r *retries) cameByDescriptor(thread uint32) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[thread]
	return ok && call.opens && call.file == nil && time.Since(call.at) <= time.Second
}

// isRetry reports whether this open or stat is the second attempt, and ends it.
func (r *retries) isRetry(thread uint32, f *inode, opens bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	call, ok := r.pending[thread]
	if ok && (opens || !call.opens) {
		delete(r.pending, thread)
	}
	return ok && (call.file == f || call.file == nil && opens && f.file.Misnamed(false)) && (call.opens || !opens)
}

func (m *mount) failOrRetry(thread uint32, opens bool, err error) fuse.Status {
	if errors.Is(err, view.ErrStale) {
		m.retries.expect(thread, opens)
	}
	return statusOf(err)
}

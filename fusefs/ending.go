//go:build linux

package fusefs

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/records"
)

// graceTime is how long the saves under way may take once a busy mount is told to end.
const graceTime = time.Second

var errUnmounted = records.Refuse(unix.ENOTCONN, records.StoreFailed,
	"the mount ended in the middle of this save", "mount again and repeat the change")

// Wait returns once the mount is gone and all pending text is stored.
func (s *Server) Wait() { <-s.done }

// Unmount stores what is pending and unmounts, lazily if the mount is busy.
// Programs that still hold files lose them when the process ends.
func (s *Server) Unmount() error {
	// A file that was just closed keeps the mount busy for a moment.
	for _, pause := range []time.Duration{0, 10 * time.Millisecond, 50 * time.Millisecond} {
		if time.Sleep(pause); Detach(s.m.dir, false) == nil {
			s.finish()
			return nil
		}
	}
	err := Detach(s.m.dir, true)
	if err == nil {
		s.End()
	}
	return err
}

// End stores what is pending and makes [Server.Wait] return, without unmounting.
// It is for a mount that is gone from this namespace, while a copy in another
// one, or a lazy unmount, keeps the connection alive.
func (s *Server) End() {
	s.m.ending.Store(true)
	for start := thisMoment(); start.age() < graceTime; {
		select {
		case <-s.done:
			return
		case <-time.After(graceTime / 10): // a save has no file open between its unlink and its create
		}
		if !slices.ContainsFunc(s.m.handles.all(), func(h *handle) bool { return h.writes }) {
			break
		}
	}
	s.finish()
}

func (s *Server) finish() {
	s.once.Do(func() {
		for _, h := range s.m.handles.all() {
			s.m.abandon(h)
		}
		_ = s.m.watcher.close()
		s.m.notifier.close()
		_ = s.m.src.CloseState()
		close(s.done)
	})
}

// abandon deals with a handle that is open when the mount ends. Text that only
// adds to a file is stored; a rewrite that may be half done is not.
func (m *mount) abandon(h *handle) {
	f := h.node.file
	f.mu.Lock()
	defer f.mu.Unlock()
	// An unmount can swallow the RELEASE of a finished save. That nobody holds the
	// file is not enough to go by: an open that has not returned looks the same.
	finished := h.writes && h.closed && m.isLastClose(h, h.opener.pid)
	if st := f.stage; !finished && f.staged() && st.has(h) && !st.tail && st.record != nil {
		_ = m.refuseSave(h, 0, errUnmounted, nil)
	} else {
		_ = m.flush(h, 0, func() bool { return true }) // it is logged
	}
	if t, ok := m.temps.Peek(f.info.ID); ok && h.writes && !finished {
		t.refused = true
	}
	h.refused = unix.ENOTCONN
}

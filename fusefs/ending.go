//go:build linux

package fusefs

import (
	"slices"
	"time"
)

// graceTime is how long the saves under way may take once a busy mount is told to end.
const graceTime = time.Second

// ReadOnly reports whether the mount refuses every change.
func (s *Server) ReadOnly() bool { return s.m.options.ReadOnly }

// Wait returns once the mount is gone and all pending text is stored.
func (s *Server) Wait() { <-s.done }

// Unmount stores what is pending and unmounts, lazily if the mount is busy.
// Programs that still hold files lose them when the process ends.
func (s *Server) Unmount() error {
	// A file that was just closed keeps the mount busy for a moment.
	for _, pause := range []time.Duration{0, 10 * time.Millisecond, 50 * time.Millisecond} {
		if time.Sleep(pause); Detach(s.m.host.Point, false) == nil {
			s.finish()
			return nil
		}
	}
	err := Detach(s.m.host.Point, true)
	if err == nil {
		s.End()
	}
	return err
}

// End stores what is pending and makes [Server.Wait] return, without unmounting.
// It is for a mount that is gone from this namespace, while a copy in another
// one, or a lazy unmount, keeps the connection alive.
func (s *Server) End() {
	s.m.view.StopSaves()
	for start := time.Now(); time.Since(start) < graceTime; {
		select {
		case <-s.done:
			return
		case <-time.After(graceTime / 10): // a save has no file open between its unlink and its create
		}
		if !slices.ContainsFunc(s.m.handles.all(), func(h *handle) bool { return h.open != nil && h.open.Writes() }) {
			break
		}
	}
	s.finish()
}

func (s *Server) finish() {
	s.once.Do(func() {
		for _, h := range s.m.handles.all() {
			h.abandon()
		}
		_ = s.m.view.Close()
		s.m.cache.Close()
		_ = s.m.src.CloseState()
		close(s.done)
	})
}

// abandon deals with a handle that is open when the mount ends.
func (h *handle) abandon() {
	if h.open == nil {
		return
	}
	h.node.Lock()
	defer h.node.Unlock()
	h.open.Abandon(func() bool { return h.node.isLastClose(0) })
}

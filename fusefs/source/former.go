package source

import (
	"path"
	"slices"

	"github.com/utf8fs/utf8fs/records"
)

// KeepName records how a name that is about to leave dir is stored, so that it comes back as that.
func (s *Source) KeepName(dir, stored, view string) {
	if ASCII(stored) || !s.decodesNames(dir) {
		return
	}
	if was, ok := s.tracedName(s.Forms.RealPath(dir), view); ok && was == stored {
		return
	}
	t := records.Trace{Kind: records.Removed, Path: s.Forms.RealPath(path.Join(dir, view)), Other: stored}
	if err := s.State.AddTrace(records.NameKey(t.Path), &t); err != nil {
		s.Notice(records.StoreFailed, path.Join(dir, view), "the name's stored spelling cannot be remembered: "+err.Error())
	}
}

func (s *Source) tracedName(realDir, view string) (string, bool) {
	traces := s.State.Traces(records.NameKey(path.Join(realDir, view)))
	if len(traces) == 0 {
		return "", false
	}
	return traces[len(traces)-1].Other, true
}

// FormerName returns the stored name of the entry that showed as view in dir, before it was removed or its folder moved.
func (s *Source) FormerName(dir, view string) (string, bool) {
	realDir := s.Forms.RealPath(dir)
	if stored, ok := s.tracedName(realDir, view); ok {
		return stored, true
	}
	for _, e := range slices.Backward(s.State.Events(path.Join(realDir, view))) {
		if !e.WithFolder || e.Kind != records.Left {
			continue
		}
		if stored, ok := s.tracedName(path.Dir(e.Other), view); ok {
			return stored, true
		}
		if moved, inside := s.Relative(path.Dir(e.Other)); inside {
			stored := s.Names(moved).Stored(view)
			if _, err := s.Stat(path.Join(moved, stored)); err == nil {
				return stored, true
			}
		}
	}
	return "", false
}

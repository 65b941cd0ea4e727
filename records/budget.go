package records

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Undo history and kept text each stay within this budget.
const (
	HistoryBytes = 4 << 30
	HistoryAge   = 30 * 24 * time.Hour
)

const (
	pruneMarker   = "pruned"
	pruneInterval = time.Hour
	// diskBlock is the least that a file takes on disk.
	diskBlock = 4096
)

// writeHistory makes a new file of about this size that counts against the budget.
func (s *State) writeHistory(path string, fill func(*os.File) error, size int64) error {
	f, err := OpenPrivate(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if err := errors.Join(fill(f), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	if s.added.Add(size+diskBlock) > HistoryBytes/16 {
		go s.prune()
	}
	return nil
}

// Tidy drops history that is past its budget, unless that was done lately.
func (s *State) Tidy() {
	if info, err := os.Stat(filepath.Join(s.dir, pruneMarker)); err != nil || s.Now().Sub(info.ModTime()).Abs() > pruneInterval {
		s.prune()
	}
}

func (s *State) prune() {
	if !s.pruning.CompareAndSwap(false, true) {
		return
	}
	defer s.pruning.Store(false)
	s.added.Store(0)
	if os.WriteFile(filepath.Join(s.dir, pruneMarker), nil, 0o600) != nil {
		return // there is no state yet
	}
	for _, folder := range []string{undoFolder, keptFolder} {
		s.pruneFolder(folder)
	}
}

// pruneFolder keeps the files that fit the budget. Every path's latest comes
// first, and an older one ranks by how much its own path has above it, so that many
// versions of one huge file push out only each other. What it fails to remove is
// tried again the next time.
func (s *State) pruneFolder(folder string) {
	type version struct {
		name         string
		size, behind int64
		made         time.Time
	}
	names, _ := s.filesIn(folder)
	versions, newer := make([]version, 0, len(names)), map[string]int64{}
	for _, name := range slices.Backward(names) { // one path's are sorted by their stamps
		if info, err := os.Lstat(name); err == nil {
			path, _, _ := strings.Cut(info.Name(), "-")
			v := version{name, max(info.Size(), diskBlock), newer[path], info.ModTime()}
			versions, newer[path] = append(versions, v), v.behind+v.size
		}
	}
	slices.SortFunc(versions, func(a, b version) int { return cmp.Or(cmp.Compare(a.behind, b.behind), b.made.Compare(a.made)) })
	budget := int64(HistoryBytes)
	for _, v := range versions {
		if v.size > budget || s.Now().Sub(v.made) > HistoryAge {
			_ = os.Remove(v.name)
		} else {
			budget -= v.size
		}
	}
}

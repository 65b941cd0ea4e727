//go:build linux

package view

import (
	"sync"

	"github.com/utf8fs/utf8fs/records"
)

// inodeNumbers gives the view's inode numbers. They are the source's, except that
// a file keeps its number when a save replaces its inode. It holds an entry for each
// such file that still exists, and for each file that would have had one of their numbers.
type inodeNumbers struct {
	device uint64 // the root's

	mu    sync.Mutex
	kept  map[uint64]uint64 // source number to view number
	taken map[uint64]bool   // view numbers that are kept
}

// stored folds in the device, for the file systems mounted inside the source.
func (t *inodeNumbers) stored(id records.ID) uint64 {
	const mix = 0x9E3779B97F4A7C15
	return id.Ino ^ ((id.Dev^t.device)*mix)>>49<<47
}

func (t *inodeNumbers) view(id records.ID) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lookup(t.stored(id))
}

func (t *inodeNumbers) lookup(stored uint64) uint64 {
	if kept, ok := t.kept[stored]; ok {
		return kept
	}
	// The source may have given a kept number to another file.
	number := stored
	for t.taken[number] {
		number += 1<<62 | 1<<40
	}
	if number != stored {
		t.kept[stored], t.taken[number] = number, true
	}
	return number
}

// replaced passes a file's view number on to its new inode.
func (t *inodeNumbers) replaced(old, now records.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept == nil {
		t.kept, t.taken = map[uint64]uint64{}, map[uint64]bool{}
	}
	number := t.lookup(t.stored(old))
	delete(t.kept, t.stored(old))
	t.free(t.stored(now))
	if number == t.stored(now) {
		delete(t.taken, number) // it has its own inode again
		return
	}
	t.kept[t.stored(now)], t.taken[number] = number, true
}

// drop is for a file that is gone.
func (t *inodeNumbers) drop(id records.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.free(t.stored(id))
}

func (t *inodeNumbers) free(stored uint64) {
	if number, ok := t.kept[stored]; ok {
		delete(t.kept, stored)
		delete(t.taken, number)
	}
}

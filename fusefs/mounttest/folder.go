//go:build linux

package mounttest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/records"
)

// Folder fills a new folder in a mounted source, and returns it as a tree for
// the subtest sub. It spares a large table one mount for each row.
func (t *Tree) Folder(sub testing.TB, files Files) *Tree {
	sub.Helper()
	// The folder appears whole, so the server never samples half of it.
	filled, err := os.MkdirTemp(onDrive(t.Root), "case") //nolint:usetesting // it is moved into the source
	Must(sub, err)
	folder := &Tree{T: sub, Root: t.Root, Source: filled}
	for name, data := range files {
		folder.Put(name, data)
	}
	name := filepath.Base(filled)
	folder.Source, folder.Dir = t.Behind(name), t.In(name)
	folder.Env = append(slices.Clip(t.Env), "SRC="+folder.Source, "MNT="+folder.Dir)
	Must(sub, os.Rename(filled, folder.Source))
	return folder
}

// For returns the same tree, reporting to the subtest sub.
func (t *Tree) For(sub testing.TB) *Tree {
	same := *t
	same.T = sub
	return &same
}

// Refusals returns the log's refusals in this tree, with paths relative to it.
func (t *Tree) Refusals() (entries []records.Entry) {
	t.T.Helper()
	for _, e := range t.Log(records.Refused) {
		if rest, ok := strings.CutPrefix(filepath.Join(e.Source, e.Path), t.Source+"/"); ok {
			e.Path = rest
			entries = append(entries, e)
		}
	}
	return entries
}

// Beside mounts the same source a second time, with the same state folder.
func (t *Tree) Beside(flags ...string) *Tree {
	t.T.Helper()
	other := &Tree{T: t.T, Root: t.Root, Source: t.Source, Dir: t.Dir + "2", Flags: flags, Env: slices.Clip(t.Env)}
	other.Mount()
	t.T.Cleanup(other.Stop)
	return other
}

// Unwatched moves the source, before it is mounted, onto another FUSE file
// system. As on a network, changes made with [Tree.Put] raise no inotify events there,
// and files have no birth time.
func (t *Tree) Unwatched(bindfsFlags ...string) {
	t.T.Helper()
	behind, remote := t.Source, filepath.Join(t.Root, "remote")
	t.Run(t.Root, `mkdir remote && bindfs --no-allow-other -o attr_timeout=0,entry_timeout=0,negative_timeout=0 `+strings.Join(bindfsFlags, " ")+` src remote`)
	t.Source = remote
	t.Mount()
	t.Source = behind
	t.T.Cleanup(func() {
		t.Stop()
		t.Run(t.Root, "fusermount3 -uz remote")
	})
}

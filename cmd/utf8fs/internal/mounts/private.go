package mounts

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/private"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/worktrees"
	"github.com/utf8fs/utf8fs/records"
)

// startIn covers the source in a private space, and the other work trees of its repository too.
func (r *Request) startIn(space private.Link) error {
	r.Space = space
	if err := errors.Join(r.checkSource(), r.checkMeans()); err != nil {
		return err
	}
	// New worktrees are recorded in the main one, so its server is the first to learn of them.
	main := worktrees.Main(r.Source)
	if main == "" || !r.isApart(main, r.Source) {
		r.Project = r.Source
		return r.Start()
	}
	if err := r.Start(); err != nil {
		return err
	}
	r.startOther(main, r.Source)
	return nil
}

// isApart reports whether a work tree needs a mount beside that of the project, and can have one.
func (r *Request) isApart(tree, project string) bool {
	state, _ := Resolve(r.Options.StateDir)
	return !records.Within(tree, project) && !records.Within(project, tree) && !records.Within(state, tree)
}

// startOther covers another work tree in the same way. The run can go on without it.
func (r *Request) startOther(tree, project string) {
	other := Request{Source: tree, Dir: tree, Options: r.Options, Space: r.Space, Project: project}
	if other.checkSource() != nil {
		return // another mount shows it already
	}
	if err := other.Start(); err != nil {
		ui.Report(err)
		ui.Say("the worktree %s is not shown as UTF-8", tree)
	}
}

// handOver moves the mount from its scratch folder into the space.
func (r *Request) handOver(point string) error {
	return errors.Join(r.Space.Cover(r.Dir, point), detach(point, true), os.Remove(point))
}

// follower keeps the mounts of a space in step with the repository's worktrees.
type follower struct {
	*Request

	mu    sync.Mutex
	shown []string
	// linked says that the source is a linked worktree, and still covered.
	linked bool
}

func newFollower(r *Request) *follower {
	return &follower{Request: r, linked: worktrees.GitLink(r.Source) != ""}
}

// start covers the worktrees that there are, and goes on to look for those that are added from outside.
func (f *follower) start() {
	if f.Project == "" {
		return
	}
	f.coverNew()
	go func() {
		for range time.Tick(time.Second) {
			f.coverNew()
		}
	}()
}

// named runs while git waits, so a worktree is covered by the time that git has added it.
func (f *follower) named(name string) {
	switch name {
	case worktrees.Marker:
		f.coverNew()
	case ".git":
		f.uncoverRemoved()
	}
}

func (f *follower) coverNew() {
	if f.Project == "" {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	trees := slices.DeleteFunc(worktrees.Linked(f.Source), func(tree string) bool {
		return !f.isApart(tree, f.Project) || !f.isApart(tree, f.Source)
	})
	var starting sync.WaitGroup
	for _, tree := range trees {
		inOther := slices.ContainsFunc(trees, func(other string) bool { return other != tree && records.Within(tree, other) })
		if !inOther && !slices.Contains(f.shown, tree) {
			starting.Go(func() { f.startOther(tree, "") })
		}
	}
	starting.Wait()
	f.shown = trees
}

// uncoverRemoved lets a worktree's folder be removed, which a mount point cannot be.
func (f *follower) uncoverRemoved() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := os.Lstat(filepath.Join(f.Source, ".git")); f.linked && errors.Is(err, os.ErrNotExist) {
		f.linked = false
		ui.Report(f.Space.Uncover(f.Dir))
	}
}

// Package workspace turns the paths on a command line into files of sources,
// seen as a live mount sees them.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// Workspace holds the sources that one command has opened.
type Workspace struct {
	Mounts mounts.Table

	// hidden returns the mounts of runs that we are not part of.
	hidden   func() mounts.Table
	flags    *config.Flags
	stateDir string
	trees    map[treeKey]*Tree
	repaired map[string]bool // by state folder
}

// A treeKey has the mount, since two mounts of one source may differ in their options.
type treeKey struct {
	root  string
	mount *mounts.Mount
}

// Place is what a path on the command line means.
type Place struct {
	// Arg is the path as the user spelled it.
	Arg string
	// Real is the real path in the source, and Root that of the source.
	Real, Root string
	// Through is the mount that Arg leads into, or nil.
	Through *mounts.Mount
	// Live is the mount whose root and options hold, or nil.
	Live *mounts.Mount

	status control.Status // of Live
	// missing says why Arg cannot be followed to its end.
	missing error
}

// New returns a workspace in which flags outrank all other options.
func New(flags *config.Flags) (*Workspace, error) {
	table, err := mounts.List()
	if err != nil {
		return nil, err
	}
	stateDir, err := records.DefaultStateDir()
	return &Workspace{
		Mounts: table, hidden: sync.OnceValue(table.Hidden),
		flags: flags, stateDir: stateDir, trees: map[treeKey]*Tree{}, repaired: map[string]bool{},
	}, err
}

// IgnoreRuns keeps the mounts of other runs from deciding roots and options.
func (w *Workspace) IgnoreRuns() { w.hidden = func() mounts.Table { return nil } }

// AllMounts returns the mounts of other runs too.
func (w *Workspace) AllMounts() mounts.Table { return slices.Concat(w.Mounts, w.hidden()) }

// With runs a command in a new workspace, and closes that.
func With(flags *config.Flags, command func(*Workspace) error) error {
	w, err := New(flags)
	if err != nil {
		return err
	}
	err = command(w)
	for _, t := range w.trees {
		t.State.Tidy()
		err = errors.Join(err, t.Close())
	}
	return err
}

// Locate returns the place of a path in a source or in a mount, which need not exist.
func (w *Workspace) Locate(arg string) Place {
	if client != nil {
		return w.locateForClient(arg)
	}
	p := Place{Arg: arg}
	p.Real, p.missing = mounts.Resolve(arg)
	var candidates mounts.Table
	if p.Through = w.Mounts.Containing(p.Real); p.Through != nil {
		p.Real, p.Root = p.Through.Stored(p.Real), p.Through.Source
		candidates = append(mounts.Table{p.Through}, w.Mounts...)
	} else {
		candidates = w.AllMounts()
	}
	// The mount that was named comes first, and else the one of the innermost source.
	for _, m := range candidates {
		if p.Live != nil && (p.Live == p.Through || len(m.Source) <= len(p.Root)) || !records.Within(p.Real, m.Source) {
			continue
		}
		if status, err := m.Status(); err == nil {
			p.Live, p.Root, p.status = m, m.Source, status
		}
	}
	if errors.Is(p.missing, unix.ENOTDIR) {
		p.enterArchive()
	}
	if p.Root == "" {
		p.Root = rootOf(p.Real, w.stateDir)
	}
	return p
}

// enterArchive makes the archive that the place is, or leads into, its root.
func (p *Place) enterArchive() {
	file := p.Real
	for _, err := os.Lstat(file); errors.Is(err, unix.ENOTDIR); _, err = os.Lstat(file) {
		file = filepath.Dir(file)
	}
	if file != p.Root && mayEnter(file) && source.IsArchive(file) {
		p.Root, p.Live = file, nil
	}
}

// Path returns the place's path relative to its root.
func (p *Place) Path() string { return relative(p.Root, p.Real) }

// Missing returns the reason why nothing is at the place, or nil.
func (p *Place) Missing() error {
	if p.missing == nil || errors.Is(p.missing, unix.ENOTDIR) && source.IsArchive(p.Root) {
		return nil // what is in an archive shows only once that is open
	}
	return ui.At(p.Arg, p.missing)
}

// relative is for a path that lies within dir.
func relative(dir, path string) string {
	rel, _ := filepath.Rel(dir, path) // both are absolute, or both relative
	return rel
}

// Options returns the options that hold at a place.
func (w *Workspace) Options(p *Place) (control.Options, error) {
	if p.Live == nil {
		return w.flags.Load(p.Root)
	}
	o := p.status.Options
	if !p.Live.Own { // another user's folders are not ours to write to
		o.StateDir, o.LogPath = w.stateDir, ""
	}
	return w.flags.Over(o), nil
}

// Unlock gives o the passwords for the source at root.
func (w *Workspace) Unlock(root string, o *control.Options) error { return w.flags.Unlock(root, o) }

// Tree opens the source of a place.
func (w *Workspace) Tree(p *Place) (*Tree, error) {
	key := treeKey{p.Root, p.Live}
	if t := w.trees[key]; t != nil {
		return t, nil
	}
	o, err := w.Options(p)
	if err != nil {
		return nil, err
	}
	if !w.repaired[o.StateDir] {
		w.repaired[o.StateDir] = true
		ui.Report(w.Mounts.Repair(o.Config)) // it may be about another source, so this command goes on
	}
	if source.IsArchive(p.Root) || o.Siblings.Archives {
		if err := w.Unlock(p.Root, &o); err != nil {
			return nil, err
		}
	}
	if client != nil && p.Root == client.Mount.Source && !source.IsArchive(p.Root) {
		o.Uncovered = client.Uncovered
	}
	s, err := source.Open(p.Root, o.Config)
	if source.IsLocked(err) {
		return nil, ui.At(p.Arg, err).Hintf(config.PasswordHint)
	} else if err != nil {
		return nil, ui.At(p.Arg, err)
	}
	w.trees[key] = &Tree{Source: s, Options: o}
	return w.trees[key], nil
}

// Target is a file or folder that was named on the command line.
type Target struct {
	Place
	Tree *Tree
	Info source.Info

	// offLimits are the real paths of folders that a walk leaves out: the state,
	// and mounts, whose files would come a second time and as their view.
	offLimits []string
	viewOnce  sync.Once
	viewPath  string
}

// Open returns the file or folder at a path, which must exist. An archive counts as a
// folder, but not a Word document, which is a zip too.
func (w *Workspace) Open(arg string) (*Target, error) {
	p := w.Locate(arg)
	if !strings.EqualFold(filepath.Ext(p.Real), ".docx") {
		p.enterArchive()
	}
	return w.open(p)
}

func (w *Workspace) open(p Place) (*Target, error) {
	t, arg := &Target{Place: p}, p.Arg
	switch {
	case arg == "":
		return nil, ui.Usagef("a path is empty")
	case t.Through != nil && t.Live != t.Through && t.Through.Dead():
		return nil, ui.Errorf("%s: the mount's server has died", arg).
			Hintf("run: utf8fs mount %s %s", records.ShellWord(t.Through.Source), records.ShellWord(t.Through.Dir))
	case t.Missing() != nil:
		return nil, t.Missing()
	}
	var err error
	if t.Tree, err = w.Tree(&t.Place); err != nil {
		return nil, err
	}
	if t.Info, err = t.Tree.Stat(t.Path()); err != nil {
		return nil, ui.At(arg, err)
	}
	if err := t.Tree.withinReach(t.Path(), false); err != nil {
		return nil, ui.At(arg, err)
	}
	if !t.Info.IsDir() && !t.Info.IsRegular() {
		return nil, ui.Errorf("%s is neither a file nor a folder", arg)
	}
	if t.Info.IsDir() {
		state, _ := mounts.Resolve(t.Tree.State.Dir())
		t.offLimits = []string{state}
		for _, m := range w.Mounts {
			if !m.Covers() {
				t.offLimits = append(t.offLimits, m.Dir)
			}
		}
	}
	return t, nil
}

// OpenToChange is like Open, and refuses what must stay as it is. An archive counts as a file.
func (w *Workspace) OpenToChange(arg string) (*Target, error) {
	t, err := w.open(w.Locate(arg))
	if err != nil {
		return nil, err
	}
	return t.changeable(w.Mounts)
}

// OpenToRestore is like OpenToChange, and also takes a path at which nothing is.
func (w *Workspace) OpenToRestore(arg string) (_ *Target, err error) {
	t := &Target{Place: w.Locate(arg)}
	if !errors.Is(t.missing, fs.ErrNotExist) || arg == "" {
		return w.OpenToChange(arg)
	}
	if t.Tree, err = w.Tree(&t.Place); err != nil {
		return nil, err
	}
	dir := "."
	for name := range strings.SplitSeq(t.Path(), "/") {
		if _, err := t.Tree.Stat(filepath.Join(dir, name)); err != nil && !source.ASCII(name) {
			if stored, ok := t.Tree.FormerName(dir, name); ok {
				name = stored
			}
		}
		dir = filepath.Join(dir, name)
	}
	t.Real = filepath.Join(t.Root, dir)
	return t.changeable(w.Mounts)
}

func (t *Target) changeable(table mounts.Table) (*Target, error) {
	if err := t.checkUncovered(table); err != nil {
		return nil, err
	}
	switch arg := t.Arg; {
	case t.Tree.Root == nil:
		return nil, ui.Errorf("%s: an archive cannot be changed", arg).Hintf("mount it, and copy its files out")
	case t.Through != nil && t.Tree.Options.ReadOnly:
		return nil, ui.Errorf("%s is in a read-only mount", arg).Hintf("name it in the source: %s", records.ShellWord(t.Real))
	case records.InRepository(t.Real):
		return nil, ui.Errorf("%s is one of version control's own files", arg)
	}
	return t, nil
}

// Sync returns once every mount shows the changes at and below the given real paths,
// and has told its watchers of the files that were stored.
func (w *Workspace) Sync(paths ...string) error {
	var affected mounts.Table
	seen := map[*mounts.Mount]bool{}
	for _, path := range paths {
		for _, m := range w.AllMounts().Overlapping(path) {
			if !seen[m] {
				seen[m], affected = true, append(affected, m)
			}
		}
	}
	err := affected.Sync()
	for _, t := range w.trees {
		for _, path := range t.takeChanged() {
			for _, m := range affected {
				m.Announce(filepath.Join(t.Path, t.View(path)))
			}
		}
	}
	return err
}

// SyncAll is Sync for every source that is open.
func (w *Workspace) SyncAll() error {
	var roots []string
	for key := range w.trees {
		roots = append(roots, key.root)
	}
	return w.Sync(roots...)
}

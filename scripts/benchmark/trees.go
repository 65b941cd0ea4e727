//go:build linux

package main

import (
	"slices"
	"strings"
)

// A walk is a command that visits a whole tree.
type walk struct {
	name string
	argv []string
	keep func(line string) string // the part of its output that is the same in every copy
}

// grep runs in the C locale, since in a UTF-8 one it skips the peers' GBK files as binary.
var (
	ripgrep = walk{"rg", []string{"rg", "--no-require-git", "-n", "TODO|Copyright", "."}, nil}
	grep    = walk{"grep -r", []string{"env", "LC_ALL=C", "grep", "-rnI", "--exclude-dir=.git", "-e", "TODO", "-e", "Copyright", "."}, nil}
	find    = walk{"find -ls", []string{"find", ".", "-name", ".git", "-prune", "-o", "-type", "f", "-ls"}, sizeAndPath}
)

func sizeAndPath(listing string) string {
	const size, path = 6, 10
	fields := strings.Fields(listing)
	if len(fields) <= path {
		return listing
	}
	return strings.Join(append(fields[path:], fields[size]), " ")
}

// like is a check: the walk prints what it does in the given folder on disk.
func (b *bench) like(w walk, dir string) func([]byte) error {
	return sameLines(b.command(dir, w.argv...), w.keep)
}

// walker is a warm walk in dir, checked against the same in reference.
func (b *bench) walker(name string, t target, w walk, dir, reference string) *entrant {
	return &entrant{name: name, target: t, warm: true, run: b.command(dir, w.argv...), check: b.like(w, reference)}
}

func (b *bench) treeRows(t *tree) []row {
	var writable, readOnly []row
	for _, w := range []walk{ripgrep, grep, find} {
		writable = append(writable, t.row("warm "+w.name+", writable", func() ([]line, error) { return b.warmWritable(t, w) }))
		readOnly = append(readOnly, t.row("warm "+w.name+", read-only", func() ([]line, error) { return b.warmReadOnly(t, w) }))
	}
	return slices.Concat(writable, readOnly, []row{
		t.row("first rg", func() ([]line, error) { return b.firstSearch(t) }),
		t.row("first git status", func() ([]line, error) { return b.firstStatus(t) }),
		t.row("git status", func() ([]line, error) { return b.gitStatus(t) }),
		t.row("mount ready", func() ([]line, error) { return b.mountReady(t) }),
	})
}

func (b *bench) warmWritable(t *tree, w walk) ([]line, error) {
	view, bind := b.utf8fs(t.repo()), b.bindfs(t.repo())
	mounts := []mount{view, bind}
	entrants := []*entrant{
		b.walker(view.name, noTarget, w, view.dir, t.plain()),
		b.walker(bind.name, twiceAsFast, w, bind.dir, t.stored()),
		b.walker("UTF-8 copy", target{ratio: 3, stretch: true}, w, t.plain(), t.plain()),
	}
	// On the largest tree it would double the length of the whole run.
	if conv := b.convmvfs(t.repo()); !b.quick && t.files <= 5_000 {
		mounts = append(mounts, conv)
		entrants = append(entrants, b.walker(conv.name, noTarget, w, conv.dir, t.stored()))
	}
	if err := b.mount(mounts...); err != nil {
		return nil, err
	}
	return b.race(entrants...)
}

func (b *bench) warmReadOnly(t *tree, w walk) ([]line, error) {
	view := b.utf8fs(t.stored(), "--read-only")
	if err := b.mount(view); err != nil {
		return nil, err
	}
	entrants := []*entrant{
		b.walker(view.name, noTarget, w, view.dir, t.plain()),
		b.walker("UTF-8 copy", target{ratio: 1.5}, w, t.plain(), t.plain()),
	}
	if w.name == ripgrep.name {
		w.argv = slices.Insert(slices.Clone(w.argv), 1, "-E", "gbk")
		entrants = append(entrants, b.walker("rg -E gbk", noSlower, w, t.stored(), t.stored()))
	}
	return b.race(entrants...)
}

func (b *bench) firstSearch(t *tree) ([]line, error) {
	// This brings the source into the page cache.
	if err := b.do(t.repo(), ripgrep.argv...); err != nil {
		return nil, err
	}
	return b.race(
		b.fresh(b.utf8fs(t.repo()), noTarget, b.like(ripgrep, t.plain()), ripgrep.argv...),
		b.fresh(b.bindfs(t.repo()), noSlower, b.like(ripgrep, t.stored()), ripgrep.argv...))
}

func (b *bench) firstStatus(t *tree) ([]line, error) {
	status, clean := []string{"git", "status", "--porcelain"}, counts("\n", 0)
	// This brings the index up to date.
	if err := b.do(t.repo(), status...); err != nil {
		return nil, err
	}
	return b.race(b.fresh(b.utf8fs(t.repo()), noTarget, clean, status...), b.fresh(b.bindfs(t.repo()), noSlower, clean, status...))
}

// gitStatus alternates git and rg, as someone at work does, and times each.
func (b *bench) gitStatus(t *tree) ([]line, error) {
	view, bind := b.utf8fs(t.repo()), b.bindfs(t.repo())
	if err := b.mount(view, bind); err != nil {
		return nil, err
	}
	var statuses, searches []*entrant
	for i, m := range []mount{view, bind} {
		search := b.walker(m.name, noSlower, ripgrep, m.dir, pick(i == 0, t.plain(), t.stored()))
		status := &entrant{name: m.name, target: noSlower, warm: true, run: b.command(m.dir, "git", "status", "--porcelain")}
		status.check = func(changes []byte) error {
			if err := counts("\n", 0)(changes); err != nil {
				return err
			}
			search.idleSince = search.idleSince.Add(-pause)
			took, err := search.attempt()
			search.times = append(search.times, took)
			return err
		}
		statuses, searches = append(statuses, status), append(searches, search)
	}
	lines, err := b.race(statuses...)
	if err != nil {
		return nil, err
	}
	for _, search := range searches {
		search.times = search.times[1:] // the warm-up
	}
	after := compare(searches[0].median(), bind.name, searches[1].median(), noSlower)
	after.detail, after.runs = "; rg straight after", lines[0].runs
	return append(lines, after), nil
}

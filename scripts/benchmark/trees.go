//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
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

// thinkingTime is how long an agent takes to give its first command.
const thinkingTime = 3 * time.Second

// wellAhead is the target for searches.
var wellAhead = target{ratio: 0.75}

// agentRows time what an agent does in a repository.
func (b *bench) agentRows(t *tree) (rows []row) {
	for _, w := range []walk{ripgrep, grep, find} {
		rows = append(rows, t.row("warm "+w.name, func() ([]line, error) { return b.warmWritable(t, w, true) }))
	}
	return append(rows,
		t.row(fmt.Sprint("first rg, ", thinkingTime.Seconds(), " s after run starts"), func() ([]line, error) { return b.searchAfterThinking(t) }),
		t.row("later git status", func() ([]line, error) { return b.gitStatus(t) }))
}

// mountRows time a new mount, and a read-only one with no repository.
func (b *bench) mountRows(t *tree) []row {
	rows := []row{
		t.row("mount ready", func() ([]line, error) { return b.mountReady(t) }),
		t.row("first rg, at once", func() ([]line, error) { return b.firstSearch(t) }),
		t.row("first git status", func() ([]line, error) { return b.firstStatus(t) }),
	}
	for _, w := range []walk{ripgrep, grep, find} {
		rows = append(rows, t.row("warm "+w.name+", read-only", func() ([]line, error) { return b.warmReadOnly(t, w) }))
	}
	return rows
}

// largeTreeRows are the few that show whether time and memory grow with the tree.
func (b *bench) largeTreeRows(t *tree) []row {
	return []row{
		t.row("mount ready", func() ([]line, error) { return b.mountReady(t) }),
		t.row("warm rg", func() ([]line, error) { return b.warmWritable(t, ripgrep, false) }),
		t.row("first rg, at once", func() ([]line, error) { return b.firstSearch(t) }),
		t.row("server after rg of two copies", func() ([]line, error) { return b.serverCost(t) }),
	}
}

func (b *bench) warmWritable(t *tree, w walk, allPeers bool) ([]line, error) {
	view, bind := b.utf8fs(t.repo()), b.bindfs(t.repo())
	mounts := []mount{view, bind}
	entrants := []*entrant{
		b.walker(view.name, noTarget, w, view.dir, t.plain()),
		b.walker(bind.name, wellAhead, w, bind.dir, t.stored()),
		b.walker("UTF-8 copy", noTarget, w, t.plain(), t.plain()),
	}
	if floor := b.floor(t.plain()); allPeers {
		mounts, entrants = append(mounts, floor), append(entrants, b.walker(floor.name, noTarget, w, floor.dir, t.plain()))
	}
	if conv := b.convmvfs(t.repo()); allPeers && w.name == ripgrep.name {
		mounts, entrants = append(mounts, conv), append(entrants, b.walker(conv.name, noTarget, w, conv.dir, t.stored()))
	}
	if err := b.mount(mounts...); err != nil {
		return nil, err
	}
	return b.raceFor(agentTime, entrants...)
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

// searchAfterThinking leaves only utf8fs alone for a while: the peers would do nothing in that time.
func (b *bench) searchAfterThinking(t *tree) ([]line, error) {
	if err := b.do(t.repo(), ripgrep.argv...); err != nil { // into the page cache
		return nil, err
	}
	var agent *agentShell
	inView := b.like(ripgrep, t.plain())
	return b.raceFor(agentTime,
		&entrant{
			name: "utf8fs",
			prepare: func() (err error) {
				defer time.Sleep(thinkingTime)
				agent, err = b.startShell("", "utf8fs", "run", t.repo(), "--")
				return err
			},
			run:   func() ([]byte, error) { return agent.command(ripgrep.argv...)() },
			check: func(output []byte) error { return errors.Join(b.endShells(), inView(output)) },
		},
		b.fresh(b.bindfs(t.repo()), wellAhead, b.like(ripgrep, t.stored()), ripgrep.argv...),
		b.fresh(b.floor(t.plain()), noTarget, inView, ripgrep.argv...))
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
	places, err := b.workplaces(t.repo(), noTarget, target{ratio: 1.2})
	if err != nil {
		return nil, err
	}
	time.Sleep(pause) // git rereads files that are as new as its index
	var entrants []*entrant
	for i, p := range places {
		entrants = append(entrants, &entrant{
			name: p.name, target: p.target, warm: true, run: b.command(p.dir, "git", "status", "--porcelain"), check: counts("\n", 0),
			then: &entrant{name: ripgrep.name, run: b.command(p.dir, ripgrep.argv...), check: b.like(ripgrep, pick(i == 0, t.plain(), t.stored()))},
		})
	}
	return b.raceFor(agentTime, entrants...)
}

//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A history is two repositories with the same commits: one in GBK with CRLF, and its twin in UTF-8.
type history struct{ input }

const (
	historyFiles   = 200
	historyCommits = 40
	// Each commit changes filesPerCommit files, the first file among them.
	filesPerCommit = 5
)

func historyFile(i int) string { return fmt.Sprintf("module%d/file%d.c", i/filesPerFolder, i) }

func (b *bench) generatedHistory() *history {
	h := &history{input{b: b, label: fmt.Sprint(historyFiles, " files, ", historyCommits, " commits"), name: "history"}}
	h.fill = func() error {
		random := rand.New(rand.NewPCG(4, 4))
		for i := range historyFiles {
			if err := writeSource(random, h.path("stored", historyFile(i)), h.path("plain", historyFile(i)), 10e3+random.IntN(20e3), "\r\n"); err != nil {
				return err
			}
		}
		for range historyCommits + 1 {
			if err := h.inBoth(`git init -q; git add .; git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm Change`); err != nil {
				return err
			}
			for _, i := range append(random.Perm(historyFiles)[:filesPerCommit-1], 0) {
				if err := h.edit(random, historyFile(i)); err != nil {
					return err
				}
			}
		}
		time.Sleep(pause) // git rereads files that are as new as its index
		return h.inBoth(`git gc -q; git status`)
	}
	return h
}

func (h *history) inBoth(script string) error {
	return h.b.do(h.path(), shell(`export GIT_{AUTHOR,COMMITTER}_DATE='2020-01-01 0:00Z'; for r in stored plain; do (cd $r; `+script+`); done`)...)
}

// edit replaces a few lines of a file.
func (h *history) edit(random *rand.Rand, name string) error {
	at, lines := random.IntN(200), sourceLines()
	from := random.IntN(len(lines) - 8)
	for _, twin := range []string{"stored", "plain"} {
		old, err := os.ReadFile(filepath.Join(h.path(twin), name))
		if err != nil {
			return err
		}
		text := slices.Collect(strings.Lines(string(old)))
		for i, l := range lines[from : from+8] {
			text[at+i] = pick(twin == "stored", l.gbk+"\r\n", l.utf8+"\n")
		}
		if err := writeText(filepath.Join(h.path(twin), name), strings.Join(text, "")); err != nil {
			return err
		}
	}
	return nil
}

// gitRows time git under run beside git on the disk. What it prints is checked against the twin.
func (b *bench) gitRows() (rows []row) {
	h := b.generatedHistory()
	fiveTimes := target{ratio: 5}
	for _, c := range []struct {
		args   string
		target target
	}{
		{fmt.Sprint("log -p -n ", historyCommits), fiveTimes},
		{"show", fiveTimes},
		{"diff", fiveTimes},
		{"diff HEAD~20 HEAD", fiveTimes},
		{"blame -s " + historyFile(0), fiveTimes},
		{"show HEAD:" + historyFile(0), noTarget},
		{"grep -c TODO HEAD", noTarget},
	} {
		argv := strings.Fields("git " + c.args)
		rows = append(rows, h.row("git "+c.args+" under run", func() ([]line, error) {
			agent, err := b.startShell(h.path("stored"), "utf8fs", "run", "--")
			if err != nil {
				return nil, err
			}
			plain, err := b.startShell(h.path("stored"))
			if err != nil {
				return nil, err
			}
			twin := sameLines(b.command(h.path("plain"), argv...), withoutObjectNames)
			return b.race(
				&entrant{name: "utf8fs", warm: true, run: agent.command(argv...), check: twin},
				&entrant{name: "git on the disk", target: c.target, warm: true, run: plain.command(argv...), check: func([]byte) error { return nil }})
		}))
	}
	return rows
}

// withoutObjectNames drops what differs between twins.
func withoutObjectNames(printed string) string {
	if strings.HasPrefix(printed, "commit ") || strings.HasPrefix(printed, "index ") {
		return ""
	}
	if _, text, isBlame := strings.Cut(printed, ") "); isBlame {
		return text
	}
	return printed
}

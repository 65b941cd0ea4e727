//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	// pause outlasts FUSE's usual cache time of a second, as a person's pauses do.
	pause = 1200 * time.Millisecond

	// A row has usualRounds, but starts none after mostTime, and goes on until leastTime.
	usualRounds         = 5
	leastTime, mostTime = 300 * time.Millisecond, 4 * time.Second
	// agentTime stands in for mostTime in the rows that matter most.
	agentTime = 10 * time.Second
)

// An entrant is one side of a race: utf8fs or a peer.
type entrant struct {
	name    string
	target  target
	prepare func() error // not timed; may be nil
	run     func() (output []byte, err error)
	check   func(output []byte) error // not timed
	warm    bool                      // gets an untimed run first, and a pause before each other
	then    *entrant                  // is timed straight after each run, and has lines of its own

	idleSince time.Time
	times     []time.Duration
}

// race times the entrants in turn, and compares the first with each of the others.
func (b *bench) race(entrants ...*entrant) ([]line, error) { return b.raceFor(mostTime, entrants...) }

// raceFor is a race that starts no round after the given time. Times that an entrant has already count as its first rounds.
func (b *bench) raceFor(limit time.Duration, entrants ...*entrant) ([]line, error) {
	for _, e := range entrants {
		if e.warm {
			if err := e.attempt(); err != nil {
				return nil, err
			}
			for ; e != nil; e = e.then {
				e.times = nil
			}
		}
	}
	for round, start := 0, time.Now(); b.hasTime(round, time.Since(start), limit); round++ {
		for i := range entrants {
			e := entrants[(i+round)%len(entrants)] // none always goes first
			if len(e.times) > round {
				continue
			}
			if err := e.attempt(); err != nil {
				return nil, err
			}
		}
	}

	ours := entrants[0]
	if len(entrants) == 1 {
		return []line{{ours: showTime(ours.median()), runs: len(ours.times)}}, nil
	}
	var lines, later []line
	for _, peer := range entrants[1:] {
		l := compare(ours.median(), peer.name, peer.median(), peer.target)
		l.runs = len(ours.times)
		lines = append(lines, l)
		if ours.then != nil {
			l = compare(ours.then.median(), peer.name, peer.then.median(), peer.target)
			l.detail, l.runs = "; then "+ours.then.name, len(ours.times)
			later = append(later, l)
		}
	}
	return append(lines, later...), nil
}

// within is a race in which the first entrant's target is a time.
func (b *bench) within(limit time.Duration, entrants ...*entrant) ([]line, error) {
	lines, err := b.race(entrants...)
	if err == nil && limit > 0 {
		lines[0].target, lines[0].result = "≤ "+showTime(limit), verdict(entrants[0].median() <= limit)
	}
	return lines, err
}

func (b *bench) hasTime(round int, spent, limit time.Duration) bool {
	if b.rounds > 0 {
		return round < b.rounds
	}
	if b.quick {
		spent *= 4
	}
	return spent < leastTime || round < usualRounds && spent < limit
}

// attempt adds one time.
func (e *entrant) attempt() (err error) {
	if e.warm {
		time.Sleep(time.Until(e.idleSince.Add(pause)))
	}
	if e.prepare != nil {
		err = e.prepare()
	}
	var output []byte
	if start := time.Now(); err == nil {
		output, err = e.run()
		e.times = append(e.times, time.Since(start))
	}
	if err == nil {
		err = e.check(output)
	}
	if err == nil && e.then != nil {
		err = e.then.attempt()
	}
	if e.idleSince = time.Now(); err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	return nil
}

func (e *entrant) median() time.Duration {
	sorted := slices.Sorted(slices.Values(e.times))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// output runs a program in dir, and fails unless it exits with 0.
func (b *bench) output(dir string, argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(b.ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.300s", strings.Join(argv, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

func (b *bench) do(dir string, argv ...string) error {
	_, err := b.output(dir, argv...)
	return err
}

// command returns an entrant's run function.
func (b *bench) command(dir string, argv ...string) func() ([]byte, error) {
	return func() ([]byte, error) { return b.output(dir, argv...) }
}

// shell is the command line for a script with arguments, which fails if any part does.
func shell(script string, args ...string) []string {
	return append([]string{"bash", "-euo", "pipefail", "-c", script, "bash"}, args...)
}

// sameLines is a check: output has the lines that reference prints, in any order, once
// both have been through keep, if that is set. The reference runs once and is not timed.
func sameLines(reference func() ([]byte, error), keep func(string) string) func([]byte) error {
	sorted := func(output []byte) []string {
		var lines []string
		for l := range strings.Lines(string(output)) {
			if keep != nil {
				l = keep(l)
			}
			lines = append(lines, l)
		}
		slices.Sort(lines)
		return lines
	}
	var want []string
	return func(output []byte) error {
		if want == nil {
			expected, err := reference()
			if err != nil {
				return err
			}
			want = sorted(expected)
		}
		if got := sorted(output); len(want) == 0 || !slices.Equal(got, want) {
			return fmt.Errorf("wrong output: its %d lines are not the %d expected ones", len(got), len(want))
		}
		return nil
	}
}

// counts is a check: output holds text exactly want times.
func counts(text string, want int) func([]byte) error {
	return func(output []byte) error {
		if got := bytes.Count(output, []byte(text)); got != want {
			return fmt.Errorf("wrong output: %q occurs %d times, not %d", text, got, want)
		}
		return nil
	}
}

// succeeds is a check by another command.
func (b *bench) succeeds(dir string, argv ...string) func([]byte) error {
	return func([]byte) error { return b.do(dir, argv...) }
}

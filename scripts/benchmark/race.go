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
	// A row starts no new round after rowBudget, unless -rounds asks for more than three.
	rowBudget = 15 * time.Second
)

// An entrant is one side of a race: utf8fs or a peer.
type entrant struct {
	name    string
	target  target
	prepare func() error // not timed; may be nil
	run     func() (output []byte, err error)
	check   func(output []byte) error // not timed
	warm    bool                      // gets an untimed run first

	idleSince time.Time
	times     []time.Duration
}

// race times the entrants in turn, and compares the first with each of the others.
func (b *bench) race(entrants ...*entrant) ([]line, error) {
	for _, e := range entrants {
		if e.warm {
			if _, err := e.attempt(); err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
		}
	}
	start := time.Now()
	for round := 0; round < b.rounds && (b.rounds > 3 || time.Since(start) < rowBudget); round++ {
		for i := range entrants {
			e := entrants[(i+round)%len(entrants)] // none always goes first
			took, err := e.attempt()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
			e.times = append(e.times, took)
		}
	}

	ours := entrants[0]
	if len(entrants) == 1 {
		return []line{{ours: showTime(ours.median()), runs: len(ours.times)}}, nil
	}
	var lines []line
	for _, peer := range entrants[1:] {
		l := compare(ours.median(), peer.name, peer.median(), peer.target)
		l.runs = len(ours.times)
		lines = append(lines, l)
	}
	return lines, nil
}

func (e *entrant) attempt() (time.Duration, error) {
	time.Sleep(time.Until(e.idleSince.Add(pause)))
	if e.prepare != nil {
		if err := e.prepare(); err != nil {
			return 0, err
		}
	}
	start := time.Now()
	output, err := e.run()
	took := time.Since(start)
	if err == nil {
		err = e.check(output)
	}
	e.idleSince = time.Now()
	return took, err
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

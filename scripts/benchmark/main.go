//go:build linux

// Command benchmark measures utf8fs beside its peers and prints a Markdown table. Start it
// through scripts/bench, which puts utf8fs, floor and codec.test on the PATH.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A row is one piece of work. It prints a line of the table for each peer.
type row struct {
	name    string
	measure func() ([]line, error)
}

// A group is rows that -group selects together.
type group struct {
	name string
	rows []row
}

// A bench is one run of the program.
type bench struct {
	ctx     context.Context
	data    string // generated input, kept between runs
	scratch string // mount points, state and copies, removed after each row
	rounds  int    // 0: as many as suit the row
	quick   bool
	mounted []mount
	shells  []*agentShell
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	b := &bench{ctx: ctx}
	only := regexp.MustCompile("")
	var realTrees, wanted []string
	flag.StringVar(&b.data, "data", fmt.Sprintf("/var/tmp/utf8fs-bench-%d", os.Getuid()), "`folder` that keeps generated input (about 2 GB)")
	flag.IntVar(&b.rounds, "rounds", 0, "timed runs of each command (default: 5, fewer of slow ones and more of quick ones)")
	flag.BoolVar(&b.quick, "quick", false, "no 50,000 files, smaller large files, and a quarter of the time for each row")
	list := flag.Bool("list", false, "print the groups and their rows, and stop")
	flag.Func("group", "measure only these comma-separated `groups`; see -list", func(names string) error {
		wanted = append(wanted, strings.Split(names, ",")...)
		return nil
	})
	flag.TextVar(only, "only", regexp.MustCompile(""), "measure only the rows whose name matches `regexp`")
	flag.Func("tree", "also measure a copy of this real `folder`; may be repeated", func(dir string) error {
		dir, err := filepath.Abs(dir)
		realTrees = append(realTrees, dir)
		return err
	})
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see -h", flag.Arg(0))
	}

	groups := b.groups(realTrees)
	for _, name := range wanted {
		if !slices.ContainsFunc(groups, func(g group) bool { return g.name == name }) {
			return fmt.Errorf("there is no group %q; see -list", name)
		}
	}
	for i, g := range groups {
		groups[i].rows = slices.DeleteFunc(g.rows, func(r row) bool {
			return !only.MatchString(r.name) || wanted != nil && !slices.Contains(wanted, g.name)
		})
	}
	if groups = slices.DeleteFunc(groups, func(g group) bool { return len(g.rows) == 0 }); len(groups) == 0 {
		return fmt.Errorf("no row matches %q; see -list", only)
	}
	if *list {
		for _, g := range groups {
			for _, r := range g.rows {
				fmt.Printf("%-10s %s\n", g.name, r.name)
			}
		}
		return nil
	}
	if err := b.setUp(); err != nil {
		return err
	}
	return b.measure(groups)
}

func (b *bench) groups(realTrees []string) []group {
	small, packed, medium := b.generatedTree(20), b.generatedTree(1_000), b.generatedTree(5_000)
	largest := pick(b.quick, medium, b.generatedTree(50_000))
	smallText, packedText := b.generatedText("20 KB", 20e3), b.generatedText("20 MB", 20e6)
	largeText := pick(b.quick, packedText, b.generatedText("200 MB", 200e6))
	var realRows []row
	for _, dir := range realTrees {
		t := b.realTree(dir)
		realRows = slices.Concat(realRows, b.agentRows(t), b.mountRows(t))
	}
	return []group{
		{"agent", append(b.agentRows(medium), b.buildRow(), b.npmRow(small), b.deleteRow(medium), b.decodeRow(smallText, 4*time.Millisecond))},
		{"git", b.gitRows()},
		{"mount", append(b.mountRows(medium), b.listingRow(medium))},
		{"large", pick(b.quick, nil, b.largeTreeRows(largest))},
		{"real", realRows},
		{"files", slices.Concat(b.saveRows(smallText), b.plainTreeRows(medium), b.largeFileRows(largeText))},
		{"codec", b.codecRows()},
		{"commands", slices.Concat(b.commandRows(small, small), b.commandRows(largest, medium), []row{b.decodeRow(largeText, 0)})},
		{"documents", b.documentRows()},
		{"archives", append(b.archiveRows(packedText, small, packed), b.largeZipRow(largest), b.zipListRow(100_000))},
		{"shelf", []row{b.shelfRow(medium)}},
	}
}

// setUp keeps the user's own configuration and state out of the measurements.
func (b *bench) setUp() (err error) {
	if b.data, err = filepath.Abs(b.data); err != nil {
		return err
	}
	// Chmod fails on a folder that someone else has put in our way.
	if err := errors.Join(os.MkdirAll(b.data, 0o700), os.Chmod(b.data, 0o700)); err != nil {
		return err
	}
	b.scratch = filepath.Join(b.data, fmt.Sprint("scratch-", os.Getpid()))
	path := os.Getenv("PATH")
	os.Clearenv()
	return errors.Join(os.Setenv("PATH", path), os.Setenv("HOME", b.scratch), os.Setenv("LC_ALL", "C.UTF-8"), os.Chdir(b.data))
}

func (b *bench) measure(groups []group) error {
	if err := printHeader(b.data); err != nil {
		return err
	}
	failed := 0
	for _, g := range groups {
		start := time.Now()
		printGroup(g.name)
		for _, r := range g.rows {
			lines, failure := b.measureRow(r)
			// Removing the scratch folder would reach through a mount that is left.
			if err := errors.Join(b.endShells(), b.unmountAll()); err != nil {
				return errors.Join(failure, err)
			}
			if failure = errors.Join(failure, os.RemoveAll(b.scratch)); b.ctx.Err() != nil {
				return b.ctx.Err()
			}
			if failure != nil {
				failed++
				fmt.Fprintf(os.Stderr, "bench: %s: %v\n", r.name, failure)
				lines = []line{{result: "FAILED"}}
			}
			printLines(r.name, lines)
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %.0f s\n", g.name, time.Since(start).Seconds())
	}
	if failed > 0 {
		return fmt.Errorf("%d rows failed", failed)
	}
	return nil
}

func (b *bench) measureRow(r row) ([]line, error) {
	if err := os.MkdirAll(b.scratch, 0o700); err != nil {
		return nil, err
	}
	return r.measure()
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

//go:build linux

// Command benchmark measures utf8fs beside its peers and prints a Markdown table. Start it
// through scripts/bench, which puts utf8fs and codec.test on the PATH.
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
	"syscall"
)

// A row is one piece of work. It prints a line of the table for each peer.
type row struct {
	name    string
	measure func() ([]line, error)
}

// A bench is one run of the program.
type bench struct {
	ctx     context.Context
	data    string // generated input, kept between runs
	scratch string // mount points, state and copies, removed after each row
	rounds  int
	quick   bool
	mounted []mount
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
	var realTrees []string
	flag.StringVar(&b.data, "data", fmt.Sprintf("/var/tmp/utf8fs-bench-%d", os.Getuid()), "`folder` that keeps generated input (about 4 GB)")
	flag.IntVar(&b.rounds, "rounds", 0, "timed runs of each command (default 3, or 1 with -quick)")
	flag.BoolVar(&b.quick, "quick", false, "no 50,000-file tree, 100 MB for 1 GB, and no convmvfs")
	list := flag.Bool("list", false, "print the names of the rows and stop")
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
	if b.rounds <= 0 {
		b.rounds = pick(b.quick, 1, 3)
	}

	rows := slices.DeleteFunc(b.rows(realTrees), func(r row) bool { return !only.MatchString(r.name) })
	if len(rows) == 0 {
		return fmt.Errorf("no row matches %q; see -list", only)
	}
	if *list {
		for _, r := range rows {
			fmt.Println(r.name)
		}
		return nil
	}
	if err := b.setUp(); err != nil {
		return err
	}
	return b.measure(rows)
}

func (b *bench) rows(realTrees []string) []row {
	small, medium := b.generatedTree(20), b.generatedTree(5_000)
	trees := []*tree{medium}
	if !b.quick {
		trees = append(trees, b.generatedTree(50_000))
	}
	largest := trees[len(trees)-1]
	for _, dir := range realTrees {
		trees = append(trees, b.realTree(dir))
	}
	smallText, largeText := b.generatedText("20 KB", 20e3), pick(b.quick, b.generatedText("100 MB", 100e6), b.generatedText("1 GB", 1e9))

	var rows []row
	for _, t := range trees {
		rows = append(rows, b.treeRows(t)...)
	}
	return slices.Concat(rows,
		b.serverRows(medium, largest),
		b.saveRows(smallText),
		b.plainTreeRows(medium),
		b.largeFileRows(largeText),
		b.codecRows(),
		b.commandRows(small, smallText, small),
		b.commandRows(largest, largeText, medium),
		b.archiveRows(b.generatedText("100 MB", 100e6), slices.Compact([]*tree{small, medium, largest})...))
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

func (b *bench) measure(rows []row) error {
	if err := printHeader(b.data); err != nil {
		return err
	}
	failed := 0
	for _, r := range rows {
		var lines []line
		err := os.MkdirAll(b.scratch, 0o700)
		if err == nil {
			lines, err = r.measure()
		}
		if err := b.unmountAll(); err != nil {
			return err // removing the scratch folder would reach through the mount
		}
		if err = errors.Join(err, os.RemoveAll(b.scratch)); b.ctx.Err() != nil {
			return b.ctx.Err()
		}
		if err != nil {
			failed++
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", r.name, err)
			lines = []line{{result: "FAILED"}}
		}
		printLines(r.name, lines)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d rows failed", failed, len(rows))
	}
	return nil
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

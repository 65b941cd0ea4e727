package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/stream"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

func rawCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "raw -- CMD [ARG...]",
		Short: "Run a command on the stored bytes, and show its output as UTF-8",
		Long: `From inside a mount, raw runs CMD in the matching folder of the source, so that a
compiler or a test sees the files as they are stored. Arguments that are paths in
the mount are changed to the source's. What CMD prints is decoded to UTF-8.
Outside a mount, it only decodes.`,
		Example: `  utf8fs raw -- make test
  utf8fs raw -- gcc -finput-charset=gbk -c src/main.c`,
		Args: takes(1, many),
		RunE: func(_ *cobra.Command, args []string) error {
			return workspace.With(&flags, func(w *workspace.Workspace) error { return raw(w, args) })
		},
	}
	flags.Register(cmd, "encoding", "exclude-encoding")
	cmd.Flags().Lookup("encoding").Usage = "prefer `ENC` in the output, instead of the tree's usual encoding"
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func raw(w *workspace.Workspace, args []string) error {
	here, err := w.Open(".")
	if err != nil {
		return err
	}
	dir := ""
	if here.Through != nil {
		if here.Tree.Root == nil {
			return ui.Errorf("the source is an archive, so there is no folder to run in").Hintf("to decode output, run: CMD | utf8fs decode")
		}
		dir = here.Real
	}
	for i, arg := range args {
		args[i] = storedArg(w.Mounts, here, arg)
	}
	o := stream.Options{Prefer: here.Tree.Options.Encoding, Exclude: here.Tree.Options.Exclude}
	if o.Prefer == nil {
		if usual, ok := here.Tree.UsualIn(here.Path()); ok && !usual.IsUnicode() && usual != codec.ASCII {
			o.Prefer = usual
		}
	}
	outcome := runDecoded(child.Command(args, dir), o)
	ui.Report(w.SyncAll())
	return outcome
}

// runDecoded gives both of cmd's streams one pipe if they go to one place, so that their lines stay in order.
func runDecoded(cmd *exec.Cmd, o stream.Options) error {
	stdout, err := child.NewOutput(stream.NewWriter(os.Stdout, o))
	if err != nil {
		return err
	}
	stderr := stdout
	if !sameFile(os.Stdout, os.Stderr) {
		if stderr, err = child.NewOutput(stream.NewWriter(os.Stderr, o)); err != nil {
			return errors.Join(err, stdout.Finish())
		}
	}
	cmd.Stdout, cmd.Stderr = stdout.Input, stderr.Input
	signals := child.CatchSignals()
	outcome := signals.Run(cmd)
	signals.Release()
	if err = stdout.Finish(); stderr != stdout {
		err = errors.Join(err, stderr.Finish())
	}
	return errors.Join(outcome, err)
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// beforePath matches what may stand before a path in one argument: -I, --out= or NAME=.
var beforePath = regexp.MustCompile(`^(-[A-Za-z]+/|[\w.-]+=)`)

// storedArg maps an argument that is a path in a mount, or ends in one, to the source.
func storedArg(table mounts.Table, here *workspace.Target, arg string) string {
	prefix := strings.TrimSuffix(beforePath.FindString(arg), "/")
	path := arg[len(prefix):]
	// A relative path needs a change only where the stored names are others.
	if !filepath.IsAbs(path) && (here.Through == nil || source.ASCII(path)) {
		return arg
	}
	// The last name is not followed: rm of a link must not become rm of its target.
	dir, name := filepath.Split(path)
	resolved, err := mounts.Resolve(dir + ".")
	resolved = filepath.Join(resolved, name)
	m := table.Containing(resolved)
	if m == nil || err != nil && !filepath.IsAbs(path) {
		return arg
	}
	stored := m.Stored(resolved)
	if !filepath.IsAbs(path) {
		if stored, err = filepath.Rel(here.Real, stored); err != nil || stored == filepath.Clean(path) {
			return arg
		}
		if strings.HasPrefix(path, "./") {
			stored = "./" + stored
		}
	}
	if name == "" || name == "." { // cp and rsync tell dir/ and dir/. from dir
		stored += "/" + name
	}
	return prefix + stored
}

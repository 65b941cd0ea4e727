package main

import (
	"cmp"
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
	"github.com/utf8fs/utf8fs/codec/stream"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

func rawCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "raw -- CMD [ARG...]",
		Short: "Run a command on the stored bytes, and show its output as UTF-8",
		Long: `In a mount, raw runs CMD and all that it starts on the files as they are stored.
Compilers, build tools and version control get those anyway; raw is for scripts
and other programs that expect them. The text that CMD prints is decoded to UTF-8,
and binary output passes unchanged. Outside a mount, raw only decodes.`,
		Example: `  utf8fs raw -- python3 tools/generate.py
  utf8fs raw -- make test     # for readable output`,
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
	// Asking a mount for its options also tells it that raw has started.
	here := w.Locate(".")
	options, err := w.Options(&here)
	if err != nil {
		return err
	}
	o, dir := stream.Options{Prefer: options.Encoding, Exclude: options.Exclude}, ""
	if here.Through != nil {
		o.Prefer = cmp.Or(o.Prefer, mounts.Usual("."))
		if dir, err = mounts.Resolve("."); err != nil {
			return err
		}
		dir = here.Through.Respelled(dir)
	} else if o.Prefer == nil {
		tree, err := w.Tree(&here)
		if err != nil {
			return err
		}
		o.Prefer = tree.LegacyIn(here.Path())
	}
	for i, arg := range args {
		args[i] = storedArg(w.Mounts, dir, arg)
	}
	cmd := child.Job{Args: args, Dir: dir, Env: []string{caller.RawVariable + "=1"}}.Command()
	outcome := runDecoded(cmd, o)
	ui.Report(w.SyncAll())
	return outcome
}

// runDecoded gives both of cmd's streams one pipe if they go to one place, so that their lines stay in order.
func runDecoded(cmd *exec.Cmd, o stream.Options) error {
	stdout, err := child.NewOutput(child.Decoded(os.Stdout, o))
	if err != nil {
		return err
	}
	stderr := stdout
	if !child.SameFile(os.Stdout, os.Stderr) {
		if stderr, err = child.NewOutput(child.Decoded(os.Stderr, o)); err != nil {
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

// beforePath matches what may stand before a path in one argument: -I, --out= or NAME=.
var beforePath = regexp.MustCompile(`^(-[A-Za-z]+/|[\w.-]+=)`)

// storedArg gives an argument that is a path in a mount, or ends in one, its stored names.
// workDir is where the command runs, if that is in a mount.
func storedArg(table mounts.Table, workDir, arg string) string {
	prefix := strings.TrimSuffix(beforePath.FindString(arg), "/")
	path := arg[len(prefix):]
	if source.ASCII(path) || !filepath.IsAbs(path) && workDir == "" {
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
	stored := m.Respelled(resolved)
	if !filepath.IsAbs(path) {
		if stored, err = filepath.Rel(workDir, stored); err != nil || stored == filepath.Clean(path) {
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

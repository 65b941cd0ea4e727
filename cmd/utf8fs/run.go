package main

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitdiff"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/records"
)

// refusalsListed is how many of a run's refusals are printed at its end.
const refusalsListed = 10

func runCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "run [SOURCE] -- CMD [ARG...]",
		Short: "Run a command, such as an agent or a shell, in a mount of its own",
		Long: `Run mounts SOURCE, or else the project around the current folder, at a path that is
always the same for it. CMD starts in the matching folder there, and git's diffs
are readable. When CMD ends, run unmounts, lists the saves that were refused, and
exits with CMD's status. Several runs on one source share the mount.`,
		Example: `  cd project && utf8fs run -- bash
  utf8fs run --fold project -- my-agent
  utf8fs run old.zip -- grep -rn 設定 .`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 || dash > 1 || dash == len(args) {
				return wrongArguments(cmd)
			}
			return workspace.With(&flags, func(w *workspace.Workspace) error {
				request, err := runRequest(w, args[:dash])
				if err != nil {
					return err
				}
				return run(w, request, flags.Any(), args[dash:])
			})
		},
	}
	flags.Register(cmd)
	return cmd
}

// runRequest returns the mount for the named source, or for the project around the current folder.
func runRequest(w *workspace.Workspace, named []string) (_ *mounts.Request, err error) {
	place := w.Locate(append(slices.Clip(named), ".")[0])
	if err := place.Missing(); err != nil && place.Through == nil {
		return nil, err
	}
	if len(named) > 0 && place.Root != place.Real {
		place.Root, place.Live = place.Real, nil
	}
	r := &mounts.Request{}
	if r.Source, err = mounts.CheckSource(place.Root); err != nil {
		return nil, err
	}
	stateDir, err := records.DefaultStateDir()
	if err != nil {
		return nil, err
	}
	if r.Dir = mounts.SharedDir(stateDir, r.Source); records.Within(r.Dir, r.Source) {
		return nil, ui.Errorf("%s holds the state folder, so run cannot mount it", r.Source).Hintf("change to a project's folder, or name one")
	}
	// A mount that a killed run left behind has no say in the options.
	if place.Live != nil && place.Live.Dir == r.Dir {
		place.Live = nil
	}
	if r.Options, err = w.Options(&place); err != nil {
		return nil, err
	}
	r.Options.StateDir = stateDir
	if info, err := os.Stat(r.Source); err == nil && !info.IsDir() {
		r.Options.ReadOnly = true // as a mount that is there already will say
	}
	return r, w.Unlock(r.Source, &r.Options)
}

func run(w *workspace.Workspace, r *mounts.Request, strict bool, args []string) error {
	dir := r.Dir
	if here := w.Locate("."); records.Within(here.Real, r.Source) && here.Real != r.Source {
		here.Root, here.Live = r.Source, nil
		tree, err := w.Tree(&here)
		if err != nil {
			return err
		}
		dir = filepath.Join(r.Dir, tree.View(here.Path()))
	}
	cmd, signals, start := child.Command(args, dir), child.CatchSignals(), time.Now()
	gitEnv, err := gitdiff.For(r.Options.StateDir, r.Dir).Environ(r.Source)
	if err != nil {
		return err
	}
	cmd.Env = slices.Concat(cmd.Env, gitEnv, []string{caller.RawVariable + "="})
	lease, err := r.Lease(strict)
	if err != nil {
		return err
	}
	outcome := signals.Run(cmd)
	_ = os.Chdir("/") // a run that was started in the mount would keep it busy
	cleanup := lease.Release()
	ui.Report(listRefusals(r, start))
	if outcome != nil { // CMD's status goes first
		ui.Report(cleanup)
		return outcome
	}
	return cleanup
}

func listRefusals(r *mounts.Request, since time.Time) error {
	var refusals []records.Entry
	err := records.NewLog(r.LogPath(), r.Source).Read(r.Source, func(e records.Entry) {
		if e.Event == records.Refused && !e.Time.Before(since) {
			refusals = append(refusals, e)
		}
	})
	if len(refusals) == 0 {
		return err
	}
	ui.Say("%s refused during this run:", ui.Count(len(refusals), "save"))
	for _, e := range refusals[max(0, len(refusals)-refusalsListed):] {
		ui.WriteEntry(os.Stderr, "utf8fs: ", "utf8fs: ", &e)
	}
	if len(refusals) > refusalsListed {
		ui.Say("these are the last %d; for all, run: utf8fs log %s", refusalsListed, records.ShellWord(r.Source))
	}
	return err
}

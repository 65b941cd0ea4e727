package main

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/agents"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/child"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/warmup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/fusefs/caller"
	"github.com/utf8fs/utf8fs/records"
)

// refusalsListed is how many of a run's refusals are printed at its end.
const refusalsListed = 10

type runOptions struct {
	config.Flags
	at         string
	noBriefing bool
}

func runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [SOURCE] -- CMD [ARG...]",
		Short: "Run a command, such as an agent or a shell, with the project shown as UTF-8",
		Long: `Run shows SOURCE, or else the project around the current folder, as UTF-8 at its own
path, to CMD and what it starts. Other programs still see the source. The
repository's worktrees are shown too, and git's output is readable. A known coding
agent is told of the encodings, and of the reason for a refused save. When CMD ends,
run lists the saves that were refused, and exits with CMD's status.`,
		Example: `  cd project && utf8fs run -- claude
  utf8fs run --fold project -- bash
  utf8fs run --at /tmp/view -- bash     # where sudo works
  utf8fs run old.zip -- grep -rn 設定 .`,
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 || dash > 1 || dash == len(args) {
				return wrongArguments(cmd)
			}
			if cmd.Flags().Changed("at") && o.at == "" {
				return ui.Usagef("a path is empty")
			}
			return workspace.With(&o.Flags, func(w *workspace.Workspace) error {
				w.IgnoreRuns()
				request, err := runRequest(w, args[:dash])
				if err != nil {
					return err
				}
				return o.run(w, request, args[dash:])
			})
		},
	}
	o.Register(cmd)
	cmd.Flags().StringVar(&o.at, "at", "", "mount at `DIR`, where all your programs see it, instead of in a private namespace")
	cmd.Flags().BoolVar(&o.noBriefing, "no-briefing", false, "start an agent as typed, with no lines for its model and no hook")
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
	if state, _ := mounts.Resolve(stateDir); records.Within(state, r.Source) {
		return nil, ui.Errorf("%s holds the state folder, so run cannot mount it", r.Source).Hintf("change to a project's folder, or name one")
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

func (o *runOptions) run(w *workspace.Workspace, r *mounts.Request, args []string) error {
	signals, start := child.CatchSignals(), time.Now()
	v, err := o.venue(w, r)
	if err != nil {
		return err
	}
	job, err := newJob(w, r, args)
	if err != nil {
		return errors.Join(err, v.Close())
	}
	if err := v.Mount(); err != nil {
		return errors.Join(err, v.Close())
	}
	if !o.noBriefing {
		defer brief(w, r, &job)()
	}
	stopWarming := warmup.Start(r.Source, v.Path())
	outcome := v.Run(signals, job)
	stopWarming()
	_ = os.Chdir("/") // a run that was started in the mount would keep it busy
	cleanup := v.Close()
	ui.Report(listRefusals(r, start))
	if outcome != nil { // CMD's status goes first
		ui.Report(cleanup)
		return outcome
	}
	return cleanup
}

// venue chooses where the source is shown, and sets the request's folder.
func (o *runOptions) venue(w *workspace.Workspace, r *mounts.Request) (_ mounts.Venue, err error) {
	if o.at != "" {
		if r.Dir, _ = mounts.Resolve(o.at); r.Dir == r.Source {
			return nil, ui.Usagef("--at names the source").Hintf("leave it out, or cover the source for everyone: utf8fs mount %s", records.ShellWord(o.at))
		}
		return r.Shared(o.Any()), nil
	}
	var refused error
	if info, err := os.Stat(r.Source); err == nil && info.IsDir() {
		r.Dir = r.Source
		if m := w.Mounts.Containing(r.Source); m != nil && m.Covers() {
			return r.Existing(m, o.Any()), nil
		}
		var v mounts.Venue
		if v, refused = r.Private(); refused == nil {
			return v, nil
		}
	}
	if r.Dir, err = mounts.SharedDir(r.Source); err == nil && refused != nil && runtime.GOOS == "linux" {
		ui.Say("private namespaces are not allowed here, so the project is shown at %s", r.Dir)
	}
	return r.Shared(o.Any()), err
}

// newJob returns the program to run, in the folder of the mount that matches the current one.
func newJob(w *workspace.Workspace, r *mounts.Request, args []string) (child.Job, error) {
	dir := r.Dir
	switch here := w.Locate("."); {
	case !records.Within(here.Real, r.Source) || here.Real == r.Source:
	case here.Through != nil && here.Through.Covers():
		dir, _ = mounts.Resolve(".") // it has just been found
	default:
		here.Root, here.Live = r.Source, nil
		tree, err := w.Tree(&here)
		if err != nil {
			return child.Job{}, err
		}
		dir = filepath.Join(r.Dir, tree.View(here.Path()))
	}
	if spelled, err := os.Getwd(); err == nil {
		if resolved, _ := mounts.Resolve(spelled); resolved == dir {
			dir = spelled // by the links that the user came through
		}
	}
	gitEnv, err := gitEnviron(r.Source, r.Dir, &r.Options)
	return child.Job{Args: args, Dir: dir, Env: append([]string{caller.RawVariable + "="}, gitEnv...)}, err
}

// brief tells the job's model about the project, if the job is an agent. It returns the clean-up.
func brief(w *workspace.Workspace, r *mounts.Request, job *child.Job) func() {
	done, err := agents.Brief(job, &agents.Project{
		Source: r.Source, Shown: r.Dir, Log: r.LogPath(), Fold: r.Options.Fold, ReadOnly: r.Options.ReadOnly,
		Folder: filepath.Join(r.Options.StateDir, "agents", mounts.KeyOf(r.Source)),
		Encodings: func() []string {
			place := w.Locate(r.Source)
			place.Root = r.Source
			tree, err := w.Tree(&place)
			if err != nil {
				return nil // the lines then name none
			}
			return tree.Encodings(place.Through != nil)
		},
	})
	if err != nil {
		ui.Say("%s starts without some of its briefing: %v", job.Args[0], err)
	}
	return done
}

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    agents.HookCommand,
		Short:  "Be an agent's hook, which adds the reason for a refusal to a tool's result",
		Hidden: true,
		Args:   takes(0, 0),
		RunE:   func(*cobra.Command, []string) error { return agents.Hook(os.Stdin, os.Stdout) },
	}
}

func listRefusals(r *mounts.Request, since time.Time) error {
	refusals, err := agents.Refusals(r.LogPath(), r.Source, since)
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

package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/records"
)

type logOptions struct {
	follow, json bool
	last         int
}

func logCommand() *cobra.Command {
	var flags config.Flags
	var o logOptions
	cmd := &cobra.Command{
		Use:   "log [PATH]",
		Short: "Show refusals and notices",
		Long: `Log shows why saves were refused, and what else utf8fs had to say, oldest first.
With PATH, in a mount or in a source, it shows only what concerns that file or folder.`,
		Example: `  utf8fs log -n 1 .               # why did that write fail?
  utf8fs log -f view
  utf8fs log --json src/main.c`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.last < 0 {
				return ui.Usagef("--last must not be negative")
			}
			return workspace.With(&flags, func(w *workspace.Workspace) error { return o.show(cmd.Context(), w, args) })
		},
	}
	flags.Register(cmd, "log")
	cmd.Flags().Lookup("log").Usage = "also read the log in `FILE`"
	cmd.Flags().BoolVarP(&o.follow, "follow", "f", false, "go on with new entries, until interrupted")
	cmd.Flags().BoolVar(&o.json, "json", false, "print one JSON object for each entry")
	cmd.Flags().IntVarP(&o.last, "last", "n", 0, "show only the last `N` entries")
	return cmd
}

func (o *logOptions) show(ctx context.Context, w *workspace.Workspace, args []string) error {
	place := w.Everything()
	if len(args) > 0 {
		place = w.Locate(args[0])
	}
	logs, err := logsAbout(w, &place)
	if err != nil {
		return err
	}
	var entries []records.Entry
	newest := make([]time.Time, len(logs))
	for i, log := range logs {
		err := log.Read(place.Real, func(e records.Entry) { entries, newest[i] = append(entries, e), e.Time })
		if err != nil {
			return ui.At(log.Path(), err)
		}
	}
	if err := place.Missing(); err != nil && len(entries) == 0 && place.Through == nil && !o.follow {
		return err
	}
	slices.SortStableFunc(entries, func(a, b records.Entry) int { return a.Time.Compare(b.Time) })
	if o.last > 0 {
		entries = entries[max(0, len(entries)-o.last):]
	}
	for _, e := range entries {
		if err := o.print(e, &place); err != nil {
			return err
		}
	}
	if !o.follow {
		return nil
	}
	return o.followAll(ctx, logs, newest, &place)
}

// followAll prints the entries of each log that are later than those shown.
func (o *logOptions) followAll(ctx context.Context, logs []*records.Log, shown []time.Time, place *workspace.Place) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var printing sync.Mutex
	var followers errgroup.Group
	for i, log := range logs {
		followers.Go(func() error {
			stop(log.Follow(ctx, place.Real, func(e records.Entry) {
				printing.Lock()
				defer printing.Unlock()
				if !e.Time.After(shown[i]) {
					return
				}
				if err := o.print(e, place); err != nil {
					stop(err)
				}
			}))
			return context.Cause(ctx)
		})
	}
	return followers.Wait()
}

// logsAbout returns every log that may speak of a place: the user's own, and those of its mounts.
func logsAbout(w *workspace.Workspace, place *workspace.Place) ([]*records.Log, error) {
	o, err := w.Options(place)
	if err != nil {
		return nil, err
	}
	paths := []string{records.OpenState(o.StateDir).LogPath(), o.LogPath}
	for _, m := range w.AllMounts().Overlapping(place.Real) {
		if status, err := m.Status(); err == nil && (m.Own || m == place.Through) {
			paths = append(paths, status.Options.LogPath)
		}
	}
	slices.Sort(paths)
	var logs []*records.Log
	for _, path := range slices.Compact(paths) {
		if path != "" {
			logs = append(logs, records.NewLog(path, place.Root))
		}
	}
	return logs, nil
}

func (o *logOptions) print(e records.Entry, place *workspace.Place) error {
	if o.json {
		return ui.WriteJSON(os.Stdout, e)
	}
	if e.Source != records.Text(place.Root) {
		e.Path = filepath.Join(e.Source, e.Path)
	}
	var text bytes.Buffer
	ui.WriteEntry(&text, e.Time.Local().Format(time.DateTime)+" ", "    ", &e)
	_, err := text.WriteTo(os.Stdout)
	return err
}

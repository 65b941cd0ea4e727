package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/records"
)

func undoCommand() *cobra.Command {
	var forgetting bool
	cmd := &cobra.Command{
		Use:   "undo FILE... | undo --forget [PATH]",
		Short: "Restore the bytes from before a file's last save or removal",
		Long: `Undo takes back the last save, removal or replacement of a converted file, or the
last convert, replace or normalize. Run again, it goes further back. It refuses if
anything else has changed the file since. The bytes that it replaces are kept in
the state folder. For a folder that is gone, it brings back the converted files.`,
		Example: `  utf8fs undo src/main.c
  utf8fs undo --forget project    # erase the history of one tree`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if forgetting && len(args) > 1 || !forgetting && len(args) == 0 {
				return wrongArguments(cmd)
			}
			return workspace.With(&config.Flags{}, func(w *workspace.Workspace) error {
				if forgetting {
					return forget(w, args)
				}
				var failures []error
				done := map[string]bool{}
				for _, arg := range args {
					t, err := w.OpenToRestore(arg)
					if err == nil && !done[t.Real] {
						done[t.Real] = true
						err = errors.Join(undo(t), w.Sync(t.Real))
					}
					failures = append(failures, err)
				}
				return errors.Join(failures...)
			})
		},
	}
	cmd.Flags().BoolVar(&forgetting, "forget", false, "erase the history, the kept text and the forms of removed files at and below PATH, or all of it")
	return cmd
}

func undo(t *workspace.Target) error {
	if t.Info.IsDir() {
		return ui.Errorf("%s is a folder", t.Arg).Hintf("name the files to restore")
	}
	if t.Missing() != nil {
		return bringBack(t)
	}
	undone, err := t.Tree.SavedEncoding(t.Path())
	if err != nil {
		return ui.At(t.Arg, err)
	}
	kept, err := t.Tree.Undo(t.Path())
	switch {
	case errors.Is(err, records.ErrNoHistory):
		return ui.At(t.Arg, err).Hintf("there is history for saves of converted files, and for convert, replace and normalize")
	case errors.Is(err, records.ErrChangedSince):
		return ui.At(t.Arg, err).Hintf("an undo would lose that change, so the file stays as it is")
	case err != nil:
		return ui.At(t.Arg, err)
	}
	fmt.Println(ui.Printable(fmt.Sprintf("%s is restored; the bytes that it had are in %s", t.Arg, kept)))

	// A pin that followed a convert follows it back.
	restored, err := t.Tree.SavedEncoding(t.Path())
	if err != nil {
		return ui.At(t.Arg, err)
	}
	return t.Tree.MovePin(t.Path(), undone, restored)
}

// bringBack restores a removed file, or those that were in a removed folder.
func bringBack(t *workspace.Target) error {
	_, err := t.Tree.Undo(t.Path())
	if err == nil {
		fmt.Println(ui.Printable(t.Arg + " is restored"))
		return nil
	}
	if !errors.Is(err, records.ErrNoHistory) {
		return ui.At(t.Arg, err)
	}
	below, err := t.Tree.State.RemovedBelow(t.Real)
	if len(below) == 0 {
		return errors.Join(err, t.Missing())
	}
	failures, restored := []error{err}, 0
	for _, file := range below {
		path, _ := t.Tree.Relative(file)
		if _, err := t.Tree.Undo(path); err == nil {
			restored++
		} else {
			failures = append(failures, ui.At(records.Text(file), err))
		}
	}
	fmt.Println(ui.Printable(fmt.Sprintf("restored %s in %s; plain and binary files have no history", ui.Count(restored, "file"), t.Arg)))
	return errors.Join(failures...)
}

func forget(w *workspace.Workspace, args []string) error {
	place := w.Everything()
	if len(args) > 0 {
		if args[0] == "" {
			return ui.Usagef("a path is empty")
		}
		place = w.Locate(args[0])
	}
	o, err := w.Options(&place)
	if err != nil {
		return err
	}
	state := records.OpenState(o.StateDir)
	defer state.Close()
	n, traces, err := state.Forget(place.Real)
	if err != nil {
		return err
	}
	if n == 0 && !traces && place.Missing() != nil {
		return place.Missing()
	}
	fmt.Println("forgot", ui.Count(n, "version"))
	return nil
}

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

func unmountCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "unmount DIR...",
		Aliases: []string{"umount"},
		Short:   "End a mount",
		Long: `Unmount returns when the server has stored everything and exited. It also clears
a mount whose server has died. A source that the mount covered shows again.`,
		Example: `  utf8fs unmount view
  utf8fs unmount --force view     # even if a program still uses it`,
		Args:              takes(1, many),
		ValidArgsFunction: completeMounts,
		RunE: func(_ *cobra.Command, args []string) error {
			var failures []error
			for _, arg := range args {
				failures = append(failures, unmount(arg, force))
			}
			return errors.Join(failures...)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "unmount even while in use; what has been written is stored first")
	return cmd
}

func unmount(arg string, force bool) error {
	m, err := mountAt(arg)
	if err != nil {
		return err
	}
	dead := m.Dead()
	if err := m.Stop(force); err != nil || !dead {
		return err
	}
	// Only now can a source that the mount covered be reached.
	table, err := mounts.List()
	if o, noState := config.Defaults(); err == nil && noState == nil {
		ui.Report(table.Repair(o.Config))
	}
	return err
}

// mountAt returns the mount on a folder that the user named.
func mountAt(arg string) (*mounts.Mount, error) {
	table, err := mounts.List()
	if err != nil {
		return nil, err
	}
	dir, _ := mounts.Resolve(arg) // a dead mount cannot be followed to the end
	if m := table.At(dir); m != nil && arg != "" {
		return m, nil
	}
	failure := ui.Errorf("%s is not a utf8fs mount point", arg).Hintf("to list the mounts, run: utf8fs status")
	for _, m := range table {
		if m.Source == dir || records.Within(dir, m.Dir) {
			failure.Hint = "the mount point is " + records.ShellWord(m.Dir)
		}
	}
	return nil, failure
}

func completeMounts(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	table, _ := mounts.List()
	var dirs []cobra.Completion
	for _, m := range table {
		dirs = append(dirs, m.Dir)
	}
	return dirs, cobra.ShellCompDirectiveDefault
}

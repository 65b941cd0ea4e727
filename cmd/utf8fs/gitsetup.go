package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/records"
)

func gitSetupCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "git-setup DIR",
		Short: "Make git's diffs readable in a mount",
		Long: `git gets the stored bytes, so its diffs are in the stored encoding. This adds one
entry to your own git config, for the mount point DIR alone, by which git diff,
show, log -p and blame print UTF-8. The repository's config is not changed.
Under utf8fs run it is not needed.`,
		Example: `  utf8fs git-setup view
  utf8fs git-setup --remove view`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeMounts,
		RunE: func(_ *cobra.Command, args []string) error {
			stateDir, err := records.DefaultStateDir()
			if err != nil {
				return err
			}
			if remove {
				return removeGitSetup(stateDir, args[0])
			}
			return addGitSetup(stateDir, args[0])
		},
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "take the entry out again")
	return cmd
}

func addGitSetup(stateDir, arg string) error {
	m, err := mountAt(arg)
	if err != nil {
		return err
	}
	status, err := m.Status()
	if err != nil {
		return ui.At(arg, err)
	}
	if err := gitsetup.For(stateDir, m.Dir).Install(m.Source, &status.Options); err != nil {
		return err
	}
	fmt.Println("git now shows diffs as UTF-8 in", ui.Printable(m.Dir))
	return nil
}

func removeGitSetup(stateDir, arg string) error {
	dir, _ := mounts.Resolve(arg) // the mount may be long gone
	found, err := gitsetup.For(stateDir, dir).Remove()
	switch {
	case err != nil:
		return err
	case found:
		fmt.Println("removed the git setup of", ui.Printable(dir))
	default:
		fmt.Println("there is no git setup for", ui.Printable(dir))
	}
	return nil
}

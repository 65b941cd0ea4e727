package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitsetup"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitview"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
)

func textconvCommand() *cobra.Command {
	var smudge bool
	cmd := &cobra.Command{
		Use:    gitsetup.Command + " FILE",
		Short:  "Print one side of a git diff as UTF-8",
		Hidden: true,
		Args:   takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			return workspace.With(&config.Flags{}, func(w *workspace.Workspace) error {
				if smudge {
					return gitview.Smudge(w, args[0], os.Stdin, os.Stdout)
				}
				return gitview.Textconv(w, args[0], os.Stdout)
			})
		},
	}
	cmd.Flags().BoolVar(&smudge, "smudge", false, "read the blob of FILE from standard input")
	return cmd
}

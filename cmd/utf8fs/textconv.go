package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitdiff"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
)

func textconvCommand() *cobra.Command {
	return &cobra.Command{
		Use:    gitdiff.Command + " FILE",
		Short:  "Print one side of a git diff as UTF-8",
		Hidden: true,
		Args:   takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			return workspace.With(&config.Flags{}, func(w *workspace.Workspace) error { return gitdiff.Textconv(w, args[0], os.Stdout) })
		},
	}
}

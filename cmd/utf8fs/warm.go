package main

import (
	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/warmup"
)

func warmCommand() *cobra.Command {
	return &cobra.Command{
		Use:    warmup.Command + " SOURCE VIEW",
		Short:  "Read a project through run's mount, ahead of the first search",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE:   func(_ *cobra.Command, args []string) error { return warmup.Read(args[0], args[1]) },
	}
}

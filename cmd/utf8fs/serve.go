package main

import (
	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
)

func serveCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:    mounts.ServeCommand + " SOURCE DIR",
		Short:  "Be the server that mount and run start; every option comes as a flag",
		Hidden: true,
		Args:   takes(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			defaults, err := config.Defaults()
			if err != nil {
				return err
			}
			request := mounts.Request{Source: args[0], Dir: args[1], Options: flags.Over(defaults)}
			return request.ServeDetached()
		},
	}
	flags.Register(cmd)
	return cmd
}

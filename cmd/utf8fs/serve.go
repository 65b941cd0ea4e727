package main

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/private"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/relay"
)

func serveCommand() *cobra.Command {
	var flags config.Flags
	var request mounts.Request
	var link int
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
			request.Source, request.Dir, request.Options = args[0], args[1], flags.Over(defaults)
			if link > 0 {
				request.Space.File = os.NewFile(uintptr(link), "link")
			}
			if request.Commands, err = relay.NewServer(request.Source); err != nil {
				return err
			}
			return request.ServeDetached()
		},
	}
	flags.Register(cmd)
	cmd.Flags().IntVar(&link, "space", 0, "mount in the private space that descriptor `N` leads to")
	cmd.Flags().StringVar(&request.Project, "project", "", "also cover the worktrees beside `DIR`")
	cmd.Flags().BoolVar(&request.Leased, "leased", false, "end with the last run")
	return cmd
}

func holdCommand() *cobra.Command {
	return &cobra.Command{
		Use:    private.HoldCommand + " ORDERS LINK",
		Short:  "Be the first process in run's private space",
		Hidden: true,
		Args:   takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			orders, _ := strconv.Atoi(args[0])
			link, _ := strconv.Atoi(args[1])
			if orders <= 0 || link <= 0 {
				return wrongArguments(cmd)
			}
			return private.Hold(orders, link)
		},
	}
}

func carryCommand() *cobra.Command {
	return &cobra.Command{
		Use:    private.CarryCommand + " POINT DIR",
		Short:  "Hand a mount to run's private space",
		Hidden: true,
		Args:   takes(2, 2),
		RunE:   func(_ *cobra.Command, args []string) error { return private.Carry(args[0], args[1]) },
	}
}

package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/relay"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// effect is what a command changes.
type effect uint8

const (
	changesNothing effect = iota
	changesFiles
	changesRecords
)

// A relayRule says how a mount's server can run a command.
type relayRule struct {
	effect     effect
	readsInput bool
	// paths picks the arguments that are paths. Without it, all are.
	paths func(cmd *cobra.Command, args []string) []string
}

// relayed are the commands that need the source or the state folder.
var relayed = map[string]relayRule{
	"log":       {effect: changesNothing},
	"convert":   {effect: changesFiles},
	"normalize": {effect: changesFiles},
	"docx edit": {effect: changesFiles, readsInput: true},
	"undo":      {effect: changesRecords},
	"replace":   {effect: changesFiles, paths: func(_ *cobra.Command, args []string) []string { return args[2:] }},
	"scan": {effect: changesNothing, paths: func(_ *cobra.Command, args []string) []string {
		if len(args) == 0 {
			return []string{"."}
		}
		return args
	}},
	"pin": {effect: changesRecords, paths: func(cmd *cobra.Command, args []string) []string {
		if unpin, _ := cmd.Flags().GetBool("clear"); unpin || len(args) == 0 {
			return args
		}
		return args[:len(args)-1]
	}},
}

// localFlags name files outside the source, which only the process that was given them may open.
var localFlags = []string{"log", "password-file"}

func (r relayRule) pathsOf(cmd *cobra.Command, args []string) []string {
	if r.paths == nil {
		return args
	}
	return r.paths(cmd, args)
}

func ruleOf(cmd *cobra.Command) (relayRule, bool) {
	rule, ok := relayed[strings.TrimPrefix(cmd.CommandPath(), "utf8fs ")]
	return rule, ok
}

// addRelays makes commands go through a mount's server where they have to.
func addRelays(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		addRelays(cmd)
		rule, ok := ruleOf(cmd)
		if !ok {
			continue
		}
		runHere := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			paths := rule.pathsOf(cmd, args)
			// An archive reads the same through the mount, and may ask for a password.
			if slices.ContainsFunc(localFlags, cmd.Flags().Changed) || cmd.Name() == "scan" && slices.ContainsFunc(paths, source.IsArchive) {
				return runHere(cmd, args)
			}
			if err := workspace.Relay(paths, rule.effect != changesNothing, rule.readsInput); !errors.Is(err, relay.ErrDeclined) {
				return err
			}
			return runHere(cmd, args)
		}
	}
}

func workCommand() *cobra.Command {
	return &cobra.Command{
		Use:    relay.WorkCommand + " GRANT",
		Short:  "Run a command for a process inside a mount",
		Hidden: true,
		Args:   takes(1, 1),
		RunE:   func(_ *cobra.Command, args []string) error { return relay.Accept(args[0], work) },
	}
}

func work(job *relay.Job) error {
	root := rootCommand()
	cmd, _, err := root.Find(job.Args)
	rule, ok := ruleOf(cmd)
	if err != nil || !ok {
		return ui.Usagef("a mount's server does not run this command")
	}
	workspace.WorkFor(job)
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if slices.ContainsFunc(localFlags, cmd.Flags().Changed) {
			return ui.Usagef("a mount's server opens no file outside the source")
		}
		paths := rule.pathsOf(cmd, args)
		if forgetting, _ := cmd.Flags().GetBool("forget"); forgetting && len(paths) == 0 {
			paths = []string{""}
		}
		if rule.effect != changesRecords {
			return nil
		}
		return workspace.With(&config.Flags{}, func(w *workspace.Workspace) (err error) {
			for _, path := range paths {
				err = errors.Join(err, w.CheckRecords(path))
			}
			return err
		})
	}
	root.SetArgs(job.Args)
	return execute(root)
}

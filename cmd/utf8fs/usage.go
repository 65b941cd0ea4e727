package main

import (
	"errors"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

// many is the upper bound of a command that takes any number of arguments.
const many = math.MaxInt

// takes checks the number of a command's arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return wrongArguments(cmd)
		}
		return nil
	}
}

func wrongArguments(cmd *cobra.Command) error {
	return ui.Usagef("usage: utf8fs %s", cmd.Use)
}

// checkBuiltIns makes cobra's help and completion refuse what they do not know, as it would exit with 0.
func checkBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  utf8fs help mount"
			cmd.Args = func(_ *cobra.Command, args []string) error {
				if _, rest, _ := root.Find(args); len(rest) > 0 {
					return ui.Usagef("unknown command %q", rest[0]).Hintf("run: utf8fs --help")
				}
				return nil
			}
		case "completion":
			cmd.Example = "  source <(utf8fs completion bash)"
			cmd.Args = cobra.ArbitraryArgs
			cmd.RunE = func(*cobra.Command, []string) error {
				return ui.Usagef("usage: utf8fs completion bash|zsh|fish|powershell")
			}
		}
	}
}

func flagError(_ *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return ui.Usagef("--%s: %w", bad.GetFlag().Name, bad.Unwrap())
	}
	return ui.Usagef("%w", err)
}

func dryRunFlag(cmd *cobra.Command, dryRun *bool) {
	cmd.Flags().BoolVarP(dryRun, "dry-run", "n", false, "show what would change, and write nothing")
}

// tense chooses between the words for what was done and what would be.
func tense(dryRun bool, done, wouldDo string) string {
	if dryRun {
		return wouldDo
	}
	return done
}

// Command utf8fs shows a legacy-encoded tree as UTF-8, and stores each edit in
// the encoding and line ending of its file. See docs/commands.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/gitview"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

// version is set when a package is built.
var version string

func init() { cobra.EnableCommandSorting = false }

func main() {
	if startedAsGit() {
		os.Exit(ui.Report(gitview.Main(os.Args[1:])))
	}
	os.Exit(ui.Report(execute(rootCommand())))
}

func execute(root *cobra.Command) error {
	cmd, err := root.ExecuteC()
	if e, ok := errors.AsType[*ui.Error](err); ok && e.Status == ui.WrongUsage && e.Hint == "" {
		e.Hint = "run: " + cmd.CommandPath() + " --help"
	}
	return err
}

func rootCommand() *cobra.Command {
	var flags config.Flags
	root := &cobra.Command{
		Use:   "utf8fs",
		Short: "Work on a legacy-encoded tree as if it were UTF-8",
		Long: `utf8fs shows files in GBK, Shift_JIS, Windows-1252 and other encodings as UTF-8,
and stores each edit in the encoding and line ending of its file. A save that
the encoding cannot hold is refused, and the file stays as it was.`,
		Example: `  utf8fs run -- claude            # show the project as UTF-8 to one command
  utf8fs scan project             # see what is in a tree
  utf8fs mount project view       # show it as UTF-8 in the folder view
  utf8fs log view                 # see why a save was refused`,
		Version:       buildVersion(),
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true, SilenceUsage: true, DisableAutoGenTag: true, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				fmt.Fprint(os.Stderr, cmd.UsageString())
				return ui.Exit(ui.WrongUsage)
			case len(args) == 2 && (cmd.Flags().Changed("options") || strings.Contains(args[0], "/")):
				return mount(&flags, args[0], args[1], false) // as mount(8) calls it
			}
			unknown := ui.Usagef("unknown command %q", args[0])
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				unknown.Hint = "did you mean " + strings.Join(near, " or ") + "?"
			}
			return unknown
		},
	}
	flags.RegisterList(root)
	root.SetVersionTemplate("utf8fs {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(
		mountCommand(), unmountCommand(), runCommand(), rawCommand(), statusCommand(), gitSetupCommand(),
		scanCommand(), pinCommand(), logCommand(), undoCommand(),
		convertCommand(), replaceCommand(), normalizeCommand(), decodeCommand(), docxCommand(),
		serveCommand(), holdCommand(), carryCommand(), workCommand(), hookCommand(), warmCommand(),
		textconvCommand(), manCommand(),
	)
	addRelays(root)
	checkBuiltIns(root)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return version
}

package main

import (
	"bufio"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/survey"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
)

type scanOptions struct {
	json, all bool
}

func scanCommand() *cobra.Command {
	var flags config.Flags
	var o scanOptions
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Show the encodings in a tree, and the files that need attention",
		Long: `Scan reads files, folders or archives as a mount would, and changes nothing. It
sums up the encodings, and then lists the files that are undecided, damaged, in two
encodings, perhaps text, or unlike their neighbours, each with a sample and the
next step. With --archives it looks into the archives in a tree, nested ones too.`,
		Example: `  utf8fs scan project
  utf8fs scan --all old.zip       # list every file
  utf8fs scan --archives shelf
  utf8fs scan --json src/main.c`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = []string{"."}
			}
			return workspace.With(&flags, func(w *workspace.Workspace) error { return o.scan(w, args) })
		},
	}
	flags.Register(cmd, append([]string{"archives", "password-file"}, config.Detection...)...)
	cmd.Flags().BoolVar(&o.json, "json", false, "print one JSON object for each file")
	cmd.Flags().BoolVarP(&o.all, "all", "a", false, "list every file with its form and the evidence")
	return cmd
}

func (o *scanOptions) scan(w *workspace.Workspace, args []string) error {
	files, err := workspace.Collect(args, w.Open, workspace.Walk{Archives: true})
	if err != nil && len(files) == 0 {
		return err
	}
	rows, unreadable := survey.Files(files)
	out := bufio.NewWriter(os.Stdout)
	if !o.json {
		survey.Report(out, rows, o.all)
		rows = nil
	}
	for _, row := range rows {
		if len(args) > 1 {
			row.Locate()
		}
		if err := ui.WriteJSON(out, row); err != nil {
			return err
		}
	}
	return errors.Join(out.Flush(), err, errors.Join(unreadable...))
}

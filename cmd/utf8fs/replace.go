package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/batch"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/edits"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/records"
)

type replaceOptions struct {
	fixed, dryRun bool
	globs         []string
	limit         int
	limited       bool
	replacement   *edits.Replacement
}

// replaced is the report of one file.
type replaced struct {
	count int
	diff  string
}

func replaceCommand() *cobra.Command {
	var flags config.Flags
	var o replaceOptions
	cmd := &cobra.Command{
		Use:   "replace PATTERN TEXT PATH...",
		Short: "Replace text in many files, in all of them or in none",
		Long: `Replace works on the text as a mount shows it, and keeps each file's form. PATTERN
is a Go regular expression in which ^ and $ match at each line, and TEXT may
refer to its groups as ${1} or ${name}. Every file is checked before any is
written. In a folder it passes over binary files, links and dependency folders.`,
		Example: `  utf8fs replace 温度 湿度 src
  utf8fs replace --dry-run --glob '*.c' 'limit_(\w+)' 'max_${1}' .
  utf8fs replace --fixed --max 1 'a[i]' 'a[j]' src/main.c`,
		Args: takes(3, many),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.limited = cmd.Flags().Changed("max"); o.limit < 0 {
				return ui.Usagef("--max must not be negative")
			}
			if i := slices.IndexFunc(o.globs, func(glob string) bool { return !doublestar.ValidatePattern(glob) }); i >= 0 {
				return ui.Usagef("--glob: %q is malformed", o.globs[i])
			}
			if o.replacement, err = edits.NewReplacement(args[0], args[1], o.fixed); err != nil {
				return err
			}
			return workspace.With(&flags, func(w *workspace.Workspace) error { return o.replace(w, args[2:]) })
		},
	}
	cmd.Flags().BoolVarP(&o.fixed, "fixed", "F", false, "take PATTERN and TEXT as plain text")
	cmd.Flags().StringArrayVarP(&o.globs, "glob", "g", nil, "take only files that match `GLOB`, or with ! in front, leave them out")
	cmd.Flags().IntVar(&o.limit, "max", 0, "change nothing if there are more than `N` replacements")
	dryRunFlag(cmd, &o.dryRun)
	flags.Register(cmd, slices.Concat(config.Detection, []string{"fold"})...)
	return cmd
}

// takes applies the globs; the last one that matches decides.
func (o *replaceOptions) takes(f *workspace.File) bool {
	taken := !slices.ContainsFunc(o.globs, func(glob string) bool { return !strings.HasPrefix(glob, "!") })
	for _, glob := range o.globs {
		glob, negated := strings.CutPrefix(glob, "!")
		if records.MatchGlob(glob, f.Shown()) || !f.Named() && records.MatchGlob(glob, f.Below) {
			taken = !negated
		}
	}
	return taken
}

func (o *replaceOptions) edit(in *batch.Input) (*batch.Result, replaced, error) {
	view := in.View()
	var report replaced
	var made []ui.Edit
	text, err := o.replacement.Apply(view, func(e ui.Edit) {
		if report.count++; o.dryRun {
			made = append(made, e)
		}
	})
	if err != nil || report.count == 0 {
		return nil, report, err
	}
	result, err := in.Save(text)
	if o.dryRun && result != nil {
		report.diff, err = ui.Diff(in.Shown(), view, text, made)
	}
	return result, report, err
}

func (o *replaceOptions) replace(w *workspace.Workspace, args []string) error {
	plan := batch.Prepare(w, args, o.takes, o.edit)
	total := 0
	for _, change := range plan.Changes {
		total += change.Report.count
	}
	summary := ui.Count(total, "replacement") + " in " + ui.Count(len(plan.Changes), "file")
	if o.limited && total > o.limit {
		plan.Failures = append(plan.Failures,
			ui.Errorf("%s would be more than --max %d", summary, o.limit).Hintf("narrow the pattern or the paths; --dry-run shows the matches"))
	}
	if !o.dryRun {
		plan.StoreAll()
		if plan.Err() != nil && len(plan.Changes) == 0 {
			return errors.Join(plan.Err(), errors.New("no file was changed"))
		}
	}
	out := bufio.NewWriter(os.Stdout)
	for _, change := range plan.Changes {
		if o.dryRun {
			fmt.Fprint(out, change.Report.diff)
		} else {
			fmt.Fprintf(out, "%s: %d\n", ui.Printable(change.File.Shown()), change.Report.count)
		}
	}
	if plan.Err() == nil {
		fmt.Fprintln(out, tense(o.dryRun, "made", "would make"), summary)
	}
	return errors.Join(out.Flush(), plan.Err())
}

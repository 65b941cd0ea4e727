package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/batch"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec/normalize"
	"github.com/utf8fs/utf8fs/records"
)

type normalizeOptions struct {
	normalize.Options
	dryRun bool
}

type familyCounts map[normalize.Family]int

func normalizeCommand() *cobra.Command {
	var flags config.Flags
	var o normalizeOptions
	cmd := &cobra.Command{
		Use:   "normalize PATH...",
		Short: "Turn typographic characters into ASCII",
		Long: `Normalize replaces dashes, quotes, ellipses, spaces, invisible characters and
full-width forms, counts them by family, and logs each change. Each file keeps
its form and can be undone. Emoji and scripts that need joiners are left whole.`,
		Example: `  utf8fs normalize README.md
  utf8fs normalize --only dashes,quotes --dash=-- --dry-run docs`,
		Args: takes(1, many),
		RunE: func(_ *cobra.Command, args []string) error {
			if o.Dash == "" || !utf8.ValidString(o.Dash) {
				return ui.Usagef("--dash must be some text in UTF-8")
			}
			return workspace.With(&flags, func(w *workspace.Workspace) error { return o.normalize(w, args) })
		},
	}
	var families []string
	for _, family := range normalize.Families() {
		families = append(families, family.String())
	}
	cmd.Flags().Func("only", "change only these `FAMILIES`: "+strings.Join(families, ","), o.addFamilies)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("only", cobra.FixedCompletions(families, cobra.ShellCompDirectiveNoFileComp)))
	cmd.Flags().StringVar(&o.Dash, "dash", "-", "turn a dash into `TEXT`")
	dryRunFlag(cmd, &o.dryRun)
	flags.Register(cmd, config.Detection...)
	return cmd
}

func (o *normalizeOptions) addFamilies(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		family, err := normalize.ParseFamily(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		o.Only = append(o.Only, family)
	}
	return nil
}

func (o *normalizeOptions) edit(in *batch.Input) (*batch.Result, familyCounts, error) {
	text, changes := normalize.Text(in.View(), o.Options)
	if len(changes) == 0 {
		return nil, nil, nil
	}
	result, err := in.Save(text)
	if result == nil {
		return nil, nil, err
	}
	result.Log = append(batch.Entries(records.Normalized, result.Form, changes), result.Log...)
	counts := familyCounts{}
	for _, change := range changes {
		counts[change.Family]++
	}
	return result, counts, nil
}

func (o *normalizeOptions) normalize(w *workspace.Workspace, args []string) error {
	plan := batch.Prepare(w, args, nil, o.edit)
	if !o.dryRun {
		plan.StoreEach()
	}
	out := bufio.NewWriter(os.Stdout)
	byFamily, total := familyCounts{}, 0
	for _, change := range plan.Changes {
		inFile := 0
		for family, n := range change.Report {
			byFamily[family] += n
			inFile += n
		}
		total += inFile
		fmt.Fprintf(out, "%s: %d\n", ui.Printable(change.File.Shown()), inFile)
	}
	for _, family := range normalize.Families() {
		if len(o.Only) == 0 || slices.Contains(o.Only, family) {
			fmt.Fprintf(out, "  %-10s %d\n", family, byFamily[family])
		}
	}
	fmt.Fprintln(out, tense(o.dryRun, "changed", "would change"), ui.Count(total, "character"), "in", ui.Count(len(plan.Changes), "file"))
	return errors.Join(out.Flush(), plan.Err())
}

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/batch"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/edits"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
)

type convertOptions struct {
	to, eol            string
	bom, noBOM, dryRun bool
}

func convertCommand() *cobra.Command {
	var flags config.Flags
	var o convertOptions
	cmd := &cobra.Command{
		Use:   "convert [--to ENC] [--eol EOL] [--bom | --no-bom] PATH...",
		Short: "Change the encoding, line ending or BOM of files",
		Long: `Convert changes only what is asked for, and updates charset declarations. It refuses
a file that is undecided, damaged or in two legacy encodings, or has text that ENC
lacks, and goes on with the others. Each file can be undone. In a folder it passes
over binary files, links, dependency folders, and UTF-16 and UTF-32 files.`,
		Example: `  utf8fs convert --to utf-8 src/main.c
  utf8fs convert --to utf-8 --eol lf --no-bom --dry-run project
  utf8fs convert --eol crlf build.bat`,
		Args: takes(1, many),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.noBOM = o.noBOM || cmd.Flags().Changed("bom") && !o.bom
			conversion, err := o.conversion()
			if err != nil {
				return ui.Usagef("%w", err)
			}
			return workspace.With(&flags, func(w *workspace.Workspace) error { return o.convert(w, args, &conversion) })
		},
	}
	cmd.Flags().StringVar(&o.to, "to", "", "store the text in `ENC`")
	cmd.Flags().StringVar(&o.eol, "eol", "", "end every line with `EOL`: lf, crlf or cr")
	cmd.Flags().BoolVar(&o.bom, "bom", false, "add a BOM")
	cmd.Flags().BoolVar(&o.noBOM, "no-bom", false, "remove the BOM")
	dryRunFlag(cmd, &o.dryRun)
	config.CompleteEncodings(cmd, "to")
	flags.Register(cmd, config.Detection...)
	return cmd
}

func (o *convertOptions) conversion() (c edits.Conversion, err error) {
	var form codec.Form
	if o.to != "" {
		if form, err = codec.ParseForm(o.to); err != nil {
			return c, fmt.Errorf("--to: %w", err)
		}
	}
	if o.eol != "" {
		if form.EOL, err = codec.ParseEOL(o.eol); err != nil {
			return c, fmt.Errorf("--eol: %w", err)
		}
	}
	c.To, c.EOL = form.Encoding, form.EOL
	if o.noBOM {
		c.BOM = edits.RemoveBOM
	} else if o.bom || form.BOM {
		c.BOM = edits.AddBOM
	}
	switch {
	case o.bom && o.noBOM:
		err = errors.New("--bom and --no-bom contradict each other")
	case c == edits.Conversion{}:
		err = errors.New("say what to change: --to, --eol, --bom or --no-bom")
	case c.To != nil && c.To.ReadOnly():
		err = fmt.Errorf("%s can be read but not written", c.To)
	case c.To != nil && c.BOM == edits.AddBOM && !c.To.IsUnicode():
		err = fmt.Errorf("%s has no BOM", c.To)
	}
	return c, err
}

func (o *convertOptions) convert(w *workspace.Workspace, args []string, c *edits.Conversion) error {
	plan := batch.Prepare(w, args, nil, c.Edit)
	if !o.dryRun {
		plan.StoreEach()
	}
	out := bufio.NewWriter(os.Stdout)
	for _, change := range plan.Changes {
		fmt.Fprintf(out, "%s: %s -> %s\n", ui.Printable(change.File.Shown()), change.Report.From, change.Report.To)
	}
	fmt.Fprintln(out, tense(o.dryRun, "converted", "would convert"), ui.Count(len(plan.Changes), "file"))
	return errors.Join(out.Flush(), plan.Err())
}

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/codec/format/docx"
	"github.com/utf8fs/utf8fs/records"
)

// truncated ends a view that --max-chars has cut.
const truncated = "… (truncated)"

func docxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "docx read|create|edit FILE",
		Short: "Read, create and edit Word documents as Markdown",
		Long: `These commands need no mount. An edit changes the edited text in the .docx and
nothing else, or is refused and leaves the file as it was.`,
		Example: `  utf8fs docx read report.docx
  utf8fs docx read report.docx | sed s/Vendor/Seller/g | utf8fs docx edit report.docx
  utf8fs docx create notes.docx < notes.md`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return wrongArguments(cmd) },
	}
	cmd.AddCommand(docxReadCommand(), docxCreateCommand(), docxEditCommand())
	return cmd
}

// takesDocument checks the one argument of a subcommand.
func takesDocument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return ui.Usagef("usage: utf8fs docx %s", cmd.Use)
	}
	return nil
}

func docxReadCommand() *cobra.Command {
	var flags config.Flags
	var asJSON bool
	var maxChars int
	cmd := &cobra.Command{
		Use:     "read FILE",
		Short:   "Print a Word document as Markdown",
		Example: "  utf8fs docx read --max-chars 2000 report.docx\n  utf8fs docx read --json report.docx",
		Args:    takesDocument,
		RunE: func(cmd *cobra.Command, args []string) error {
			if maxChars < 0 {
				return ui.Usagef("--max-chars must not be negative")
			}
			o, err := flags.Load("")
			if err != nil {
				return err
			}
			document, err := readDocument(args[0], o.Documents)
			if err != nil {
				return err
			}
			view, isCut := document.Markdown(), false
			if cmd.Flags().Changed("max-chars") {
				view, isCut = cutView(view, maxChars)
			}
			if asJSON {
				summary := document.Summary()
				if lines := bytes.Count(view, []byte("\n")); isCut {
					summary.Blocks = slices.DeleteFunc(summary.Blocks, func(b docx.Block) bool { return b.Line >= lines })
					summary.Warnings = append(summary.Warnings, truncated)
				}
				encoder := json.NewEncoder(os.Stdout)
				encoder.SetEscapeHTML(false)
				return encoder.Encode(summary)
			}
			_, err = os.Stdout.Write(view)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the properties, blocks and revisions as JSON")
	cmd.Flags().IntVar(&maxChars, "max-chars", 0, "print at most `N` characters of the Markdown, and mark the cut")
	flags.Register(cmd, "max-docx-bytes")
	return cmd
}

func readDocument(path string, o docx.Options) (*docx.Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, ui.At(path, err)
	}
	defer file.Close()
	stored, err := readPast(file, cmp.Or(o.MaxBytes, docx.DefaultMaxBytes))
	if err != nil {
		return nil, ui.At(path, err)
	}
	document, err := docx.Open(stored, o)
	if err != nil {
		return nil, documentProblem(path, err)
	}
	return document, nil
}

// readPast reads up to one byte more than limit, which is enough for a refusal.
func readPast(r io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, max(limit, limit+1)))
}

// readMarkdown reads standard input, but not much more than a save can add to a view.
func readMarkdown(view []byte, o docx.Options) ([]byte, error) {
	const unbounded = 1 << 40
	return readPast(os.Stdin, utf8.UTFMax*(int64(len(view))+min(cmp.Or(o.MaxChars, docx.DefaultMaxChars), unbounded)+1))
}

func cutView(view []byte, maxChars int) (_ []byte, isCut bool) {
	for at := range string(view) {
		if maxChars--; maxChars < 0 {
			return append(view[:at:at], truncated+"\n"...), true
		}
	}
	return view, false
}

// documentProblem puts a refusal in words, with its reason and its line in the Markdown.
func documentProblem(path string, err error) error {
	bad, ok := errors.AsType[*records.RefusalError](records.DocumentRefusal(err))
	if !ok {
		return ui.At(path, err)
	}
	return ui.Errorf("%s: %s (%s)", placeIn(path, bad.Line), bad.Message, bad.Reason).Hintf("%s", bad.Hint)
}

// placeIn names a line of a document's Markdown, or for 0 the document.
func placeIn(path string, line int) string {
	if line == 0 {
		return path
	}
	return fmt.Sprintf("%s: line %d", path, line)
}

func docxCreateCommand() *cobra.Command {
	var flags config.Flags
	var title string
	cmd := &cobra.Command{
		Use:     "create FILE",
		Short:   "Make a Word document of the Markdown on standard input",
		Long:    "Create never overwrites a file.",
		Example: `  utf8fs docx create --title Minutes --author 'A. Writer' minutes.docx < minutes.md`,
		Args:    takesDocument,
		RunE: func(_ *cobra.Command, args []string) error {
			o, err := flags.Load("")
			if err != nil {
				return err
			}
			o.Documents.Title = title
			text, err := readMarkdown(nil, o.Documents)
			if err != nil {
				return err
			}
			result, err := docx.New(text, o.Documents)
			if err != nil {
				return documentProblem(args[0], err)
			}
			return createFile(args[0], result.Stored)
		},
	}
	cmd.Flags().StringVar(&title, "title", "", "give the document the title `TEXT` in its properties")
	flags.Register(cmd, "author", "max-docx-bytes", "max-markdown-chars")
	return cmd
}

func createFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return ui.At(path, err).Hintf("to change it, run: utf8fs docx edit %s", records.ShellWord(path))
	}
	if err != nil {
		return ui.At(path, err)
	}
	_, err = file.Write(content)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(ui.At(path, err), os.Remove(path))
	}
	return nil
}

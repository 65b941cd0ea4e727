package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/config"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/format/docx"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// A documentEdit is one run of docx edit.
type documentEdit struct {
	ifSHA256 string
	dryRun   bool

	*workspace.Target
	text []byte
}

func docxEditCommand() *cobra.Command {
	var flags config.Flags
	var e documentEdit
	cmd := &cobra.Command{
		Use:   "edit FILE",
		Short: "Save the Markdown on standard input in a Word document",
		Long: `Edit takes the document's whole text, as read prints it, and stores what differs.
A refusal is logged, and utf8fs undo takes a save back.`,
		Example: `  utf8fs docx read a.docx | sed s/Vendor/Seller/g | utf8fs docx edit a.docx
  utf8fs docx edit --track-changes --author 'A. Writer' a.docx < a.md`,
		Args: takesDocument,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("if-sha256") && e.ifSHA256 == "" {
				return ui.Usagef("--if-sha256: the hash is missing")
			}
			return workspace.With(&flags, func(w *workspace.Workspace) (err error) {
				if e.Target, err = w.OpenToChange(args[0]); err != nil {
					return err
				}
				if e.Info.IsDir() {
					return ui.Errorf("%s is a folder", e.Arg)
				}
				if err := e.save(); err != nil {
					return e.refuse(err)
				}
				return w.Sync(e.Real)
			})
		},
	}
	cmd.Flags().StringVar(&e.ifSHA256, "if-sha256", "", "refuse unless the file has the SHA-256 `HASH`, which read --json gives")
	dryRunFlag(cmd, &e.dryRun)
	flags.Register(cmd, "track-changes", "author", "max-docx-bytes", "max-markdown-chars")
	return cmd
}

func (e *documentEdit) save() error {
	o := e.Tree.Options.Documents
	record, stored, err := e.load(cmp.Or(o.MaxBytes, docx.DefaultMaxBytes))
	if err != nil {
		return err
	}
	document, err := docx.Open(stored, o)
	if err != nil {
		return err
	}
	if e.text, err = readMarkdown(document.Markdown(), o); err != nil {
		return err
	}
	if err := e.checkInput(stored, document.Markdown()); err != nil {
		return err
	}
	result, err := document.Apply(e.text)
	switch {
	case err != nil:
	case result.Changed && e.dryRun:
		err = e.Tree.CheckRewrite(e.Path())
	case result.Changed:
		err = e.Tree.Rewrite(e.Path(), record, result.Stored, codec.Form{})
	}
	if err == nil {
		e.report(result)
	}
	return err
}

// load returns the file's record, and its bytes as far as they are needed to read or refuse it.
func (e *documentEdit) load(limit int64) (*records.Record, []byte, error) {
	file, err := e.Tree.Open(e.Path())
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, record, err := e.Tree.Measure(e.Path(), file)
	if err != nil {
		return nil, nil, err
	}
	stored, err := records.ReadAll(file, min(info.Size, max(limit, limit+1)))
	return record, stored, err
}

func (e *documentEdit) checkInput(stored, view []byte) error {
	if e.ifSHA256 != "" {
		if sum := sha256.Sum256(stored); !strings.EqualFold(e.ifSHA256, hex.EncodeToString(sum[:])) {
			return records.Refuse(source.ErrConflict, records.Conflict, "the document is not the one that was read", source.ErrConflict.Hint)
		}
	}
	isCut := func(text []byte) bool { return bytes.HasSuffix(bytes.TrimSpace(text), []byte(truncated)) }
	if isCut(e.text) && !isCut(view) {
		return &docx.Error{
			Reason: "truncated", Line: bytes.Count(bytes.TrimRight(e.text, "\r\n"), []byte("\n")) + 1,
			Message: "the text was cut short, so the rest of the document would be deleted", Hint: "read it without --max-chars",
		}
	}
	return nil
}

// log writes an entry. Its place is in the document's text, which a mount shows under that name.
func (e *documentEdit) log(entry records.Entry) error {
	entry.Path, entry.Stored, entry.Program = e.Tree.View(e.Path())+".md", e.Path(), "utf8fs"
	return e.Tree.Log.Write(entry)
}

func (e *documentEdit) report(result docx.Result) {
	for _, n := range result.Notices {
		ui.Say("%s: %s", placeIn(e.Arg, n.Line), n.Message)
		if !e.dryRun { // the save stands without its notices
			ui.Report(e.log(records.Entry{Event: records.Notice, Reason: records.Reason(n.Reason), Line: n.Line, Column: min(n.Line, 1), Message: n.Message}))
		}
	}
	if !result.Changed {
		fmt.Println(ui.Printable(e.Arg + " is unchanged"))
	} else {
		fmt.Println(ui.Printable(e.Arg + tense(e.dryRun, " is saved", " would be saved")))
	}
}

// refuse logs why the text was not stored, and keeps that text.
func (e *documentEdit) refuse(err error) error {
	refusal := records.Explain(records.DocumentRefusal(err), "", e.Arg, codec.Form{}, nil)
	if e.dryRun {
		return documentProblem(e.Arg, refusal)
	}
	var keepErr error
	if len(bytes.TrimSpace(e.text)) > 0 && refusal.Reason != records.TooLarge {
		refusal.Kept, keepErr = e.Tree.State.Keep(e.Real+".md", bytes.NewReader(e.text))
	}
	return errors.Join(documentProblem(e.Arg, refusal), keepErr, e.log(refusal.Entry))
}

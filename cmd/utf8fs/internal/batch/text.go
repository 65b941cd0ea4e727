package batch

import (
	"bytes"
	"fmt"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/normalize"
	"github.com/utf8fs/utf8fs/fusefs/save"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// View returns the file's text as a mount shows it.
func (in *Input) View() []byte {
	if !in.Record.Converted() {
		return in.Stored
	}
	return in.Record.Form.Decode(in.Stored)
}

// Save returns what a mount would store for new text, or nil if that is what the file holds.
func (in *Input) Save(text []byte) (*Result, error) {
	if len(text) > source.MaxRewrite {
		return nil, source.ErrTooLarge
	}
	t := in.Tree()
	e, err := save.Encode(t.Forms, save.Base{Path: in.Path, Record: in.Record, Stored: in.Stored}, text, t.Options.Fold)
	if err != nil {
		return nil, in.Explain(err, e.Form)
	}
	if bytes.Equal(e.Stored, in.Stored) {
		return nil, nil
	}
	return &Result{Data: e.Stored, Form: e.Form, Log: Entries(records.Folded, e.Form, e.Folds)}, nil
}

// Explain returns the refusal of text that form cannot hold.
func (in *Input) Explain(err error, form codec.Form) *records.RefusalError {
	return records.Explain(err, "", in.Arg(), form, in.Record.Candidates(in.Stored))
}

// Entries returns the log's entries for replaced characters.
func Entries(event records.Event, form codec.Form, changes []normalize.Change) []records.Entry {
	// More would only push each other out of the log.
	const most = 20_000
	entries := make([]records.Entry, min(len(changes), most))
	for i := range entries {
		c := changes[i]
		entries[i] = records.Entry{
			Event: event, Reason: records.Reason(c.Family.String()), Encoding: form.Encoding.Name(),
			Line: c.Line, Column: c.Column, Char: records.CharName(c.From),
			Message: fmt.Sprintf("%q (%s) became %q", string(c.From), records.CharName(c.From), c.To),
		}
	}
	if len(changes) > most {
		entries = append(entries, records.Entry{Event: event, Message: fmt.Sprintf("and %d more characters", len(changes)-most)})
	}
	return entries
}

package batch

import (
	"bytes"
	"fmt"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/normalize"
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
	form, converted := in.Record.Form, in.Record.Converted()
	if form.Encoding == codec.ASCII && !source.ASCII(string(text)) {
		form = in.Tree().Forms.ForEdit(in.Path, in.Record, text)
		converted = !form.Plain()
	}
	result := &Result{Data: text, Form: form}
	if converted {
		editor := form.Edit(in.Stored)
		if in.Tree().Options.Fold && !in.Record.Undecided() {
			var folded []normalize.Change
			text, folded = normalize.Fold(text, editor.Can)
			result.Log = Entries(records.Folded, form, folded)
		}
		var err error
		if result.Data, err = editor.Splice(text); err != nil {
			return nil, in.Explain(err, form)
		}
	} else if bytes.IndexByte(text, '\r') >= 0 {
		result.Form.EOL = codec.Keep // so that it reads back as written
	}
	if bytes.Equal(result.Data, in.Stored) {
		return nil, nil
	}
	return result, nil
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

package docx

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/edit"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// Result is a document after a save.
type Result struct {
	// Stored is the .docx file. If nothing changed, it is the very slice that was opened.
	Stored []byte
	// Changed is false in that case, and the file must then not be written.
	Changed bool
	Notices []Notice
}

// Notice is something that the writer should know about a save that was not
// refused. It has a Reason ("computed-field" or "numbers"), a Line or 0, and a Message.
type Notice = edit.Notice

// Apply returns the document that shows text, with only what differs from the view changed.
// Every result is read again, and refused unless it shows what was written.
func (d *Document) Apply(text []byte) (result Result, err error) {
	defer refuseOnPanic(Unfaithful, &err)
	if bytes.Equal(text, d.view) {
		return Result{Stored: d.stored}, nil
	}
	if err := cmp.Or(d.checkGrowth(text), checkText(text), checkOptions(d.options)); err != nil {
		return Result{}, err
	}
	// If the view did not say what the document has, lines that nobody touched would look edited.
	var background errgroup.Group
	background.Go(d.readsBack)
	written, err := d.parse(text)
	if err := cmp.Or(err, background.Wait()); err != nil {
		return Result{}, err
	}
	changes, notices, err := edit.Apply(d.content, written, edit.Options{
		Track: d.tracks(), Author: d.options.Author, Date: d.options.date(), Longest: max(d.options.MaxChars, 2*DefaultMaxChars),
	})
	if err != nil {
		return Result{}, cmp.Or(d.checkProtection(), err)
	}
	pkg, changed, err := changes.Finish()
	if err != nil {
		return Result{}, err
	}
	if len(changed) == 0 {
		return d.unchanged(written)
	}
	if err := d.checkProtection(); err != nil {
		return Result{}, err
	}
	result = Result{Changed: true, Notices: notices}
	background.Go(func() (err error) {
		defer refuseOnPanic(Unfaithful, &err)
		result.Stored, err = pkg.Pack()
		return err
	})
	if err := cmp.Or(d.verify(pkg, changed, text, written), background.Wait()); err != nil {
		return Result{}, err
	}
	return result, nil
}

func (d *Document) checkGrowth(text []byte) error {
	limit := d.options.MaxChars
	count := func(text []byte) int64 { return int64(utf8.RuneCount(text) - bytes.Count(text, []byte("\r\n"))) }
	if int64(len(text)) > limit && count(text)-count(d.view) > limit {
		return refusal.Newf(TooLarge, 0, "the save adds more than %d characters", limit).WithHint("raise --max-markdown-chars")
	}
	return nil
}

func (d *Document) parse(text []byte) (*markdown.Text, error) {
	written, err := markdown.Parse(text, d.view)
	switch {
	case err != nil:
		return nil, err
	case len(written.Body) == 0 && len(written.Asides) == 0 && len(d.view) > 0:
		return nil, refusal.Newf(Empty, 0, "the whole text was removed").WithHint("to remove the document, remove the .docx file")
	case bytes.Contains(text, []byte("&#")):
		return written, checkEntities(written)
	}
	return written, nil
}

func (d *Document) tracks() bool {
	if d.options.Tracking == TrackAsDocument {
		return d.content.Settings.TrackRevisions || d.content.Settings.Protection == word.TrackedOnly
	}
	return d.options.Tracking == TrackOn
}

func (d *Document) checkProtection() error {
	switch protection := d.content.Settings.Protection; {
	case d.content.Signed:
		return refusal.Newf(Signed, 0, "the document is signed, and any change would break the signature").
			WithHint("remove the signature in Word, or create a new document from this text")
	case protection == word.ReadOnly:
		return refusal.Newf(Protected, 0, "the document is protected against edits").WithHint("stop the protection in Word")
	case protection == word.TrackedOnly && !d.tracks():
		return refusal.Newf(Protected, 0, "the document allows only tracked changes").WithHint("save with --track-changes")
	}
	return nil
}

// unchanged returns the result of a text that needs no change.
func (d *Document) unchanged(written *markdown.Text) (Result, error) {
	line, numbers := markdown.Difference(written, d.content.Text)
	if line > 0 {
		return Result{}, unfaithful(line)
	}
	result := Result{Stored: d.stored}
	if numbers {
		result.Notices = []Notice{{Reason: "numbers", Message: "numbers and labels are computed, so the document is unchanged"}}
	}
	return result, nil
}

// verify reads the changed package, and refuses it unless its view parses to what was written.
func (d *Document) verify(pkg *opc.Package, changed []opc.Change, text []byte, written *markdown.Text) error {
	var checks errgroup.Group
	checks.Go(func() (err error) {
		defer refuseOnPanic(Unfaithful, &err)
		for _, c := range changed {
			err = cmp.Or(err, edit.CheckChange(c))
		}
		return err
	})
	result, err := read(nil, pkg, d.options)
	if err := cmp.Or(checks.Wait(), err); err != nil {
		return err
	}
	if bytes.Equal(result.view, text) {
		return nil
	}
	shown, err := markdown.Parse(result.view, nil)
	if err != nil {
		return unfaithful(0)
	}
	if line, _ := markdown.Difference(written, shown); line > 0 {
		return unfaithful(line)
	}
	return nil
}

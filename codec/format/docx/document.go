// Package docx shows a Word document as Markdown, and stores edits of that text.
// A save changes what was edited and nothing else, or is refused with an [*Error].
// docs/documents.md describes the view and what can be edited.
//
// The package works on bytes, and touches no file. Its parts, under internal, are:
//
//   - opc: the zip package, its relationships and its content types
//   - xmltree: XML elements with their offsets, and patches that splice bytes
//   - markdown: the model of the text, and its spelling
//   - word: from XML to that model
//   - align: which new paragraphs and words stand for which old ones
//   - edit: from a changed model to patches
package docx

import (
	"sync"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// Document is one version of a .docx file. It does not change, and is safe for concurrent use.
type Document struct {
	stored  []byte
	options Options
	content *word.Document
	view    []byte
	// readsBack returns an error unless the view parses to the text that it was written from.
	readsBack func() error
}

// Open reads a document. It keeps stored, which the caller must not change afterwards.
func Open(stored []byte, o Options) (d *Document, err error) {
	defer refuseOnPanic(NotDocx, &err)
	o = o.withDefaults()
	pkg, err := opc.Open(stored, o.MaxBytes)
	if err != nil {
		return nil, err
	}
	return read(stored, pkg, o)
}

func read(stored []byte, pkg *opc.Package, o Options) (*Document, error) {
	content, err := word.Read(pkg, o.MaxBytes)
	if err != nil {
		return nil, err
	}
	d := &Document{stored: stored, options: o, content: content, view: markdown.Write(content.Text)}
	d.readsBack = sync.OnceValue(func() (err error) {
		defer refuseOnPanic(Unfaithful, &err)
		parsed, err := markdown.Parse(d.view, nil)
		if err != nil {
			return unfaithful(0)
		}
		if line, _ := markdown.Difference(parsed, content.Text); line > 0 {
			return unfaithful(line)
		}
		return nil
	})
	return d, nil
}

// Markdown returns the view. The caller must not change it.
func (d *Document) Markdown() []byte { return d.view }

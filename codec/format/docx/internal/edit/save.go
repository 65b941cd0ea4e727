// Package edit works out the changes to a document's XML that make it show a new text.
//
// The blocks of each story are aligned with the new ones (story.go). A block that
// is equal keeps its bytes. Changed paragraphs form a region, which is taken apart
// into atoms, compared word by word and put together again (region.go). Blocks that
// are added, moved or removed as a whole are always built untracked, and turned
// into revisions afterwards (revisions.go).
package edit

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Options say how a text is stored.
type Options struct {
	Track  bool
	Author string
	Date   time.Time
	// Longest bounds the characters of a block that is rewritten, since each takes some 500 bytes meanwhile.
	Longest int64
}

// Notice is something that the writer should know about a text that was stored.
type Notice struct {
	// Reason is a word for the log.
	Reason string
	// Line is a line of the text that was written, or 0.
	Line    int
	Message string
}

// A save is the state of one call of [Apply].
type save struct {
	Options
	doc     *word.Document
	text    *markdown.Text
	changes *opc.Edit
	// patch is that of changes, but for the time in which a tracked move's copy is made.
	patch *xmltree.Patch

	// line is the one that is being stored. After a refusal the work goes on, and its result is dropped.
	line    int
	err     *refusal.Error
	notices []Notice

	marks
	definitions
	parts map[*opc.Part]*part
	ids   *idPool
	// noticed has the begin of each computed field that has had its notice.
	noticed map[xmltree.Node]bool
}

// Apply returns the changes that make doc show text. It gives the items of text
// the levels that they are stored with. Its errors are of type [*refusal.Error].
func Apply(doc *word.Document, text *markdown.Text, o Options) (*opc.Edit, []Notice, error) {
	s := &save{
		Options: o, doc: doc, text: text, changes: doc.Package.Edit(),
		parts: map[*opc.Part]*part{}, noticed: map[xmltree.Node]bool{},
	}
	s.patch = &s.changes.Patch
	// What lies inside a paragraph is changed before the paragraph is.
	if s.survey(); s.err == nil {
		s.removeNotes()
		for _, id := range s.asideOrder {
			s.editAside(id)
		}
		s.editStory(doc.Body, text.Body)
		s.addLists()
	}
	if s.err != nil {
		return nil, nil, s.err
	}
	return s.changes, s.notices, nil
}

func (s *save) refuse(reason refusal.Reason, hint, format string, args ...any) {
	if s.err == nil {
		s.err = refusal.Newf(reason, s.line, format, args...).WithHint(hint)
	}
}

// check takes the error of a package that turns out to be damaged.
func (s *save) check(err error) {
	if bad, ok := errors.AsType[*refusal.Error](err); ok && s.err == nil {
		s.err = bad
	} else if err != nil {
		s.refuse(refusal.Unfaithful, useWord, "the result would be malformed: %v", err)
	}
}

const useWord = "make this change in a word processor"

func (s *save) refuseTracked(what string) {
	s.refuse(refusal.Unsupported, "save with --track-changes=false, or "+useWord, "%s cannot be stored as a tracked change", what)
}

// noticeField says once for each computed field that an edit of its result will not last.
func (s *save) noticeField(begin xmltree.Node, code word.FieldCode) {
	if code.IsComputed() && !s.noticed[begin] {
		s.noticed[begin] = true
		s.notices = append(s.notices, Notice{"computed-field", s.line,
			fmt.Sprintf("this text is the result of a %.20s field, which Word will compute again", code)})
	}
}

func (s *save) editAside(id markdown.ID) {
	aside, o := s.text.Asides[id], s.doc.Objects[id]
	s.line = aside.Line
	switch {
	case s.err != nil:
	case o == nil:
		s.addNote(id, aside.Blocks)
	case id.Is("table") && (len(aside.Blocks) != 1 || aside.Blocks[0].Kind != markdown.Table):
		s.refuse(refusal.Structure, "to remove the table, remove its placeholder and this quote", "the quote of %s must hold one table and nothing else", id)
	default:
		// A second copy that differs from the first stays as it is until the box is edited.
		if s.editStory(o.Stories[0], aside.Blocks); s.touches(o.Stories[0]) {
			for _, twin := range o.Stories[1:] {
				s.editStory(twin, aside.Blocks)
			}
		}
	}
}

func (s *save) touches(story *word.Story) bool {
	return slices.ContainsFunc(story.Containers, s.patch.Touches) || len(story.Containers) == 0 && s.patch.Touches(story.Blocks[0].Table.Node)
}

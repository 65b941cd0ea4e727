package edit

import (
	"maps"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// marks is what the survey of the new text finds.
type marks struct {
	// uses counts the marks of each ID.
	uses map[markdown.ID]int
	// asideOrder has each aside after those that are marked in it.
	asideOrder []markdown.ID
	// newNotes has the w:id of each note that is added.
	newNotes map[markdown.ID]string
	// taken has the XML of each object that has left its place between paragraphs.
	taken map[*word.Object]XML
}

const restoreMark = "read the view again, and keep each mark as it is written there"

// survey checks that the new text has only marks of the document, each at most as often, and with its content.
func (s *save) survey() {
	s.uses, s.newNotes = map[markdown.ID]int{}, map[markdown.ID]string{}
	for _, id := range s.text.Margins {
		s.line = s.text.Asides[id].Line
		s.surveyMark(id, true)
	}
	s.surveyBlocks(s.text.Body, true)

	strays := slices.DeleteFunc(slices.Sorted(maps.Keys(s.text.Asides)), func(id markdown.ID) bool { return s.uses[id] > 0 })
	if len(strays) > 0 {
		id := slices.MinFunc(strays, func(a, b markdown.ID) int { return s.text.Asides[a].Line - s.text.Asides[b].Line })
		s.line = s.text.Asides[id].Line
		s.refuse(refusal.Placeholder, "remove this content too, or put the mark back", "%s has content but no mark in the text", id)
	}
	required := slices.Clone(s.doc.Text.Margins)
	for _, b := range s.doc.Text.Body {
		if b.Section != "" {
			required = append(required, b.Section)
		}
	}
	for _, id := range required {
		if s.line = 0; s.uses[id] == 0 {
			s.refuse(refusal.Placeholder, "put it back: sections, headers and footers stay", "%s was removed", id)
		}
	}
}

func (s *save) surveyBlocks(blocks []markdown.Block, inBody bool) {
	for b := range markdown.Leaves(blocks) {
		for _, span := range b.Spans {
			if s.line = b.Line; span.ID == "" || span.ID.IsBreak() || s.err != nil {
				continue
			}
			o := s.doc.Objects[span.ID]
			switch {
			case span.ID.IsMargin():
				s.refuse(refusal.Placeholder, "give it a paragraph of its own at the start of its quote", "%s is out of place", span.ID)
			case o != nil && o.IsBlock && s.blockObject(b) == nil:
				s.refuse(refusal.Placeholder, "give it a paragraph of its own", "%s cannot share a paragraph", span.ID)
			case o != nil && o.Alt != span.Text:
				s.setAlt(o, span.Text)
			}
			s.surveyMark(span.ID, inBody)
		}
		if s.line = b.Line; b.Section != "" {
			s.surveyMark(b.Section, inBody)
		}
	}
}

func (s *save) surveyMark(id markdown.ID, inBody bool) {
	s.uses[id]++
	o, aside, allowed := s.doc.Objects[id], s.text.Asides[id], 1
	if o != nil {
		allowed = o.Uses
	}
	switch {
	case s.uses[id] > allowed:
		s.refuse(refusal.Placeholder, "it can be moved or removed, but not copied", "%.80s occurs more often than in the document", id)
	case o == nil:
		s.surveyNew(id, aside, inBody)
	case id.HasAside() && aside == nil:
		s.refuse(refusal.Placeholder, "remove the mark too, or put its content back", "%s has no content", id)
	case aside != nil && aside.Author != s.doc.Text.Asides[id].Author:
		s.line = aside.Line
		s.refuse(refusal.Placeholder, restoreMark, "the author of %s was changed", id)
	}
	if aside != nil && s.uses[id] == 1 && s.err == nil {
		s.surveyBlocks(aside.Blocks, inBody && id.Is("table"))
		s.asideOrder = append(s.asideOrder, id)
	}
}

// surveyNew checks a mark that the document does not have. Only a note can be new.
func (s *save) surveyNew(id markdown.ID, aside *markdown.Aside, inBody bool) {
	const addInWord = "add it in a word processor"
	kind, number := word.KindOfNote(id)
	switch {
	case id.IsPicture() && !looksGenerated(id):
		s.refuse(refusal.Unsupported, addInWord, "a picture cannot be added")
	case aside == nil && id.IsNote():
		s.refuse(refusal.Placeholder, `define it in a paragraph "`+id.String()+`: text", or write \[ for the character`, "%s has no definition", id)
	case aside == nil:
		s.refuse(refusal.Placeholder, restoreMark+`; write \⟦ for the character`, "the document has no %.80s", id)
	case !id.IsNote():
		s.refuse(refusal.Unsupported, addInWord, "%.80s is new, and only notes can be added", id)
	case kind == word.Comment || aside.Author != "":
		s.refuse(refusal.Unsupported, addInWord, "a comment cannot be added")
	case !inBody:
		s.refuse(refusal.Unsupported, "put the mark in the body", "a note cannot be added in a note, a box, a header or a footer")
	default:
		s.newNotes[id] = s.notesOf(kind).reserve(number)
	}
}

// looksGenerated reports whether a picture's ID has the form of those in the view.
func looksGenerated(id markdown.ID) bool {
	hash, _, _ := strings.Cut(string(id[1:]), "-")
	return len(hash) == 4 && strings.Trim(hash, "0123456789abcdef") == ""
}

// blockObject returns the object that a block stands for, if that is one which lies between paragraphs.
func (s *save) blockObject(b *markdown.Block) *word.Object {
	if b.Kind != markdown.Paragraph || len(b.Spans) != 1 || b.Section != "" || b.Spans[0].ID == "" {
		return nil
	}
	if o := s.doc.Objects[b.Spans[0].ID]; o != nil && o.IsBlock {
		return o
	}
	return nil
}

func (s *save) setAlt(o *word.Object, alt string) {
	if s.Track {
		s.refuseTracked("a change of alt text")
	}
	s.guard(o.Node, nil)
	pictures := []xmltree.Node{o.Node, o.Node.Child("mc:Fallback")}
	if o.Twin != nil {
		pictures = append(pictures, o.Twin.Node)
	}
	for _, picture := range pictures {
		if holder, attribute := word.AltOf(picture); holder.Exists() {
			s.patch.Retag(holder, holder.StartTagWith(attribute, alt))
		}
	}
}

// object returns the object of an ID for a place in the story, or nil after a refusal.
func (s *storyEdit) object(id markdown.ID) *word.Object {
	o := s.doc.Objects[id]
	switch {
	case o.Part != s.Part:
		s.refuse(refusal.Unsupported, useWord, "%.80s cannot be moved between the body, notes, headers and footers", id)
	case id.IsNote() && s.Place == word.InBox && !strings.HasPrefix(string(id), "^c"):
		s.refuse(refusal.Unsupported, "leave the mark in the body", "a note cannot be moved into a box")
	case s.IsTwin && o.Twin != nil:
		return o.Twin
	default:
		return o
	}
	return nil
}

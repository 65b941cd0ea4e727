package word

import (
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// A storyReader reads the blocks of one story.
type storyReader struct {
	*reader
	*Story
	// field is the innermost field that is open. codes has each open one's instruction, as far as it is read.
	field *Field
	codes []string
	// joined are paragraphs whose marks are deleted, and fence those of a fenced block.
	joined []*Paragraph
	fence  []*Paragraph
}

func (r *reader) story(s Story, containers ...xmltree.Node) *Story {
	sr := storyReader{reader: r, Story: &s}
	s.Containers = containers
	for _, container := range containers {
		if container.Name() == "w:body" { // growing to a long one's size would take five times the memory
			blocks := 0
			for range container.Children() {
				blocks++
			}
			s.Blocks, s.Text = slices.Grow(s.Blocks, blocks), slices.Grow(s.Text, blocks)
		}
		sr.children(container)
	}
	return &s
}

// children reads the blocks in an element. No block goes on beyond it.
func (r *storyReader) children(parent xmltree.Node) {
	r.endBlock()
	for n := range parent.Children() {
		switch name := n.Name(); {
		case name == "w:p":
			r.addParagraph(r.paragraph(n))
		case name == "w:tbl":
			r.endBlock()
			r.addTable(n)
		case name == "w:altChunk", name == "m:oMath", name == "m:oMathPara":
			r.endBlock()
			r.addObject(r.embedded(n, xmltree.Node{}))
		case !n.First().Exists(), strings.HasSuffix(name, "Pr"), IsDeletion(n), isSpare(n):
		case n.Find("w:p").Exists(), !hasText(n):
			r.children(n)
		default: // runs outside any paragraph
			r.addParagraph(r.paragraph(n))
		}
	}
	r.endBlock()
}

func (r *storyReader) add(source Block, text markdown.Block) {
	r.Blocks, r.Text = append(r.Blocks, source), append(r.Text, text)
	for _, p := range source.Paragraphs {
		p.Shows = true
	}
}

func (r *storyReader) addObject(o *Object) {
	if o != nil {
		o.IsBlock = true
		r.add(Block{Object: o}, markdown.Block{Spans: []markdown.Span{{ID: o.ID}}})
	}
}

func (r *storyReader) addParagraph(p *Paragraph) {
	p.Index, r.Paragraphs = len(r.Paragraphs), append(r.Paragraphs, p)
	switch {
	case !p.MarkDeleted:
		r.addJoined(append(r.joined, p))
	case len(r.joined) > 0 || slices.ContainsFunc(p.Pieces, func(piece Piece) bool { return piece.Kind != Hidden && piece.Kind != Vacancy }):
		r.joined = append(r.joined, p)
	}
}

func (r *storyReader) endBlock() {
	if len(r.joined) > 0 {
		r.addJoined(r.joined)
	}
	r.endFence()
}

// addJoined adds paragraphs that are one once all tracked changes are accepted.
func (r *storyReader) addJoined(paragraphs []*Paragraph) {
	r.joined = nil
	last := paragraphs[len(paragraphs)-1]
	b := markdown.Block{Spans: markdown.Normalize(r.spansOf(paragraphs))}
	if last.Section != nil {
		b.Section = last.Section.ID
	}
	if last.Kind == markdown.Code && !r.IsCell && fitsFence(&b) {
		r.fence = append(r.fence, paragraphs...)
		return
	}
	r.endFence()
	b.Kind, b.Level = last.ShownAs(&b, r.IsCell)
	r.number(&b, last)
	if len(b.Spans) > 0 || b.Section != "" || b.Kind == markdown.Rule {
		r.add(Block{Paragraphs: paragraphs}, b)
	}
}

// spansOf returns the pieces that show, as they are stored.
func (r *storyReader) spansOf(paragraphs []*Paragraph) []markdown.Span {
	const bulk = 256
	most := 0
	for _, p := range paragraphs {
		most += len(p.Pieces)
	}
	if cap(r.spans) < most {
		r.spans = make([]markdown.Span, 0, max(most, bulk))
	}
	for _, p := range paragraphs {
		for i := range p.Pieces {
			piece := &p.Pieces[i]
			s := markdown.Span{Text: markdown.OneLine(piece.Text), Format: piece.Format, Link: piece.Link()}
			if piece.Kind == Shown {
				s.ID, s.Text = piece.Object.ID, piece.Object.Alt
			}
			if s.ID != "" || s.Text != "" {
				r.spans, r.room = append(r.spans, s), r.room-int64(len(s.Link))
			}
		}
	}
	spans := slices.Clip(r.spans)
	r.spans = r.spans[len(spans):]
	return spans
}

// fitsFence reports whether a fenced block can show all that b has.
func fitsFence(b *markdown.Block) bool {
	return b.Section == "" && !slices.ContainsFunc(b.Spans, func(s markdown.Span) bool {
		return s.Link != "" || s.ID != "" && s.ID != markdown.LineBreak
	})
}

// ShownAs returns the kind and the level that the paragraph would show with the content of b.
func (p *Paragraph) ShownAs(b *markdown.Block, inCell bool) (markdown.Kind, int) {
	switch {
	case inCell:
	case len(b.Spans) == 0:
		// An emptied paragraph that is kept for its tracked deletions is no rule.
		if p.Bordered && b.Section == "" && !p.MarkDeleted && (b.Kind == markdown.Rule || !p.Node.Find("w:delText").Exists()) {
			return markdown.Rule, 0
		}
	case p.Kind == markdown.Code && !fitsFence(b):
	case p.Kind == markdown.Quote && len(b.Spans) == 1 && b.Spans[0].ID.Is("box") && b.Section == "": // it would read as the box's content
	default:
		return p.Kind, p.Level
	}
	return markdown.Paragraph, 0
}

// number counts a paragraph in its list, as Word does even if it is empty.
func (r *storyReader) number(b *markdown.Block, p *Paragraph) {
	marker := p.List.Marker(p.ListLevel)
	if p.List == nil || p.List.Levels[p.ListLevel] == nil {
		return
	}
	number, label := 1, "-"
	if !r.IsTwin {
		number, label = r.counters.next(p.List, p.ListLevel)
	}
	switch {
	case len(b.Spans) == 0:
	case marker == Number && b.Kind == markdown.Item:
		b.Ordered, b.Number = true, number
	case marker == Number:
		b.Label = spellNumber(number, "decimal") + "."
	case marker == Label:
		b.Label, r.room = label, r.room-int64(len(label))
	}
}

func (r *storyReader) endFence() {
	var code strings.Builder
	first, end := -1, 0
	for i, p := range r.fence {
		start := code.Len()
		for _, piece := range p.Pieces {
			if code.WriteString(markdown.OneLine(piece.Text)); piece.Kind == Shown {
				code.WriteByte('\n')
			}
		}
		if strings.Trim(code.String()[start:], " \t\n") != "" {
			if end = i + 1; first < 0 {
				first = i
			}
		}
		if !p.MarkDeleted {
			code.WriteByte('\n')
		}
	}
	if first >= 0 {
		for end < len(r.fence) && r.fence[end-1].MarkDeleted {
			end++
		}
		shown, _ := markdown.TrimCode(code.String())
		r.add(Block{Paragraphs: r.fence[first:end]}, markdown.Block{Kind: markdown.Code, Spans: []markdown.Span{{Text: shown}}})
	}
	r.fence = nil
}

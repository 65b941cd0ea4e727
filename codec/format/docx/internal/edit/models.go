package edit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// A role is a kind of paragraph that another can be modelled on.
type role struct {
	kind markdown.Kind
	// level is a heading's outline level, or an item's level. anyLevel stands for all of a list's.
	level  int
	marker word.Marker
}

const anyLevel = -1

// indexModels finds the old blocks of each role.
func (s *storyEdit) indexModels() {
	s.models = map[role][]int{}
	for i, b := range s.Blocks {
		p, text := b.Last(), &s.Text[i]
		if p == nil || !s.IsCell && !isModel(p, text) {
			continue
		}
		r := role{kind: text.Kind, level: text.Level}
		if text.Kind == markdown.Item {
			r.marker = p.List.Marker(p.ListLevel)
			all := role{markdown.Item, anyLevel, r.marker}
			s.models[all] = append(s.models[all], i)
		}
		s.models[r] = append(s.models[r], i)
	}
}

// isModel rules out paragraphs that only show as being of their kind, such as a title or an entry in a table of contents.
func isModel(p *word.Paragraph, text *markdown.Block) bool {
	key := strings.TrimRight(p.Style.Key, "123456789")
	switch {
	case p.Kind != text.Kind, p.Node.Name() != "w:p", p.Style.Outline > 6, p.Node.Child("w:pPr").Child("w:framePr").Exists():
		return false
	case slices.Contains([]string{"title", "subtitle", "caption", "imagecaption", "tablecaption", "toc", "tocheading", "tableoffigures"}, key):
		return false
	}
	return slices.ContainsFunc(text.Spans, func(span markdown.Span) bool { return span.ID == "" })
}

// nearest returns the old paragraph of a role that is nearest to a new block, preferring those above, or nil.
func (s *storyEdit) nearest(r role, j int) *word.Paragraph {
	if s.models == nil {
		s.indexModels()
	}
	candidates := s.models[r]
	if len(candidates) == 0 {
		return nil
	}
	at, _ := slices.BinarySearch(candidates, s.above[j]+1)
	return s.Blocks[candidates[max(at-1, 0)]].Last()
}

// model returns the paragraph that a new block takes its properties from, or nil.
func (s *storyEdit) model(j int) *word.Paragraph {
	b := &s.blocks[j]
	if b.Kind == markdown.Item {
		return s.listings[j].model
	}
	p := s.nearest(role{kind: b.Kind, level: b.Level}, j)
	if p == nil && s.IsCell && len(s.Paragraphs) > 0 {
		return s.Paragraphs[0]
	}
	return p
}

// kindNames are the properties that make a paragraph one of its kind.
var kindNames = []string{"w:pStyle", "w:numPr", "w:outlineLvl"}

func paragraphProperties(p *word.Paragraph) properties {
	if p == nil {
		return nil
	}
	return propertiesOf(p.Node.Child("w:pPr"))
}

// restyle returns list, which is from base, changed so that the paragraph shows as a new block's kind. base may be nil.
func (s *storyEdit) restyle(list properties, base *word.Paragraph, j int) properties {
	b := &s.blocks[j]
	if b.Kind == markdown.Item {
		if l := s.listings[j]; base == nil || !l.has(base) {
			return list.without(kindNames...).without("w:ind").with(paragraphOrder, s.itemProperties(l)...)
		}
		return list
	}
	if base != nil {
		switch kind, level := base.ShownAs(b, s.IsCell); {
		case kind == b.Kind && level == b.Level:
			return list
		case kind == markdown.Rule:
			return list.without("w:pBdr")
		}
	}
	names := kindNames
	if base != nil && base.Kind == markdown.Item {
		names = append([]string{"w:ind"}, names...)
	}
	list = list.without(names...)
	if model := s.model(j); model != nil {
		return list.with(paragraphOrder, s.withoutRevisions(paragraphProperties(model).only(names...))...)
	}
	style := s.plainStyle
	switch b.Kind {
	case markdown.Heading:
		style = s.style("heading " + strconv.Itoa(b.Level))
	case markdown.Quote:
		style = s.style(quoteStyle)
	case markdown.Code:
		style = s.style(codeBlockStyle)
	}
	if style == "" {
		return list
	}
	return list.with(paragraphOrder, s.part.property("w:pStyle", style))
}

// withoutRevisions returns paragraph properties for a copy: w:numPr can hold revisions of its own.
func (s *storyEdit) withoutRevisions(list properties) properties {
	numbering := propertiesOf(list.get("w:numPr").node)
	if plain := numbering.only("w:ilvl", "w:numId"); len(plain) < len(numbering) {
		return list.with(paragraphOrder, s.part.holding("w:numPr", plain.xml()))
	}
	return list
}

// baseRun returns the run properties that most of a paragraph's plain text has. p may be nil.
func (s *storyEdit) baseRun(p *word.Paragraph) properties {
	if p == nil {
		return nil
	}
	const plainBonus = 1 << 30
	sizes, top := map[XML]int{}, 0
	source := p.Node.Child("w:pPr")
	for i := range p.Pieces {
		piece := &p.Pieces[i]
		if piece.Kind != word.Characters || piece.Link() != "" {
			continue
		}
		key := piece.Run.Child("w:rPr").XML()
		sizes[key] += len(strings.TrimSpace(piece.Text))
		size := sizes[key]
		if size > 0 && piece.Format == 0 {
			size += plainBonus
		}
		if size > top {
			source, top = piece.Run, size
		}
	}
	list := propertiesOf(source.Child("w:rPr")).without(markRevisions...).without("w:vanish", "w:specVanish")
	if s.doc.Styles.RunFormat(list.get("w:rStyle").value, false) != 0 {
		return list.without("w:rStyle")
	}
	return list
}

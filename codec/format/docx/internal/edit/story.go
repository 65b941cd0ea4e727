package edit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/align"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// A storyEdit turns the blocks of one story into new ones.
type storyEdit struct {
	*save
	*word.Story
	part   *part
	blocks []markdown.Block
	// origins has the old block that each new one comes from, or -1, and above the last old one that stays above it.
	origins, above []int
	listings       map[int]*listing
	models         map[role][]int

	// lead starts the first paragraph of a new note, and plainStyle is that note's style.
	lead       XML
	plainStyle string

	layout
}

func (s *save) newStoryEdit(story *word.Story, blocks []markdown.Block) *storyEdit {
	return &storyEdit{
		save: s, Story: story, part: s.part(story.Part), blocks: blocks,
		origins: slices.Repeat([]int{-1}, len(blocks)), above: make([]int, len(blocks)),
	}
}

func (s *save) editStory(story *word.Story, blocks []markdown.Block) {
	if s.err != nil || len(blocks) == 0 && len(story.Blocks) == 0 {
		return
	}
	isBody := story == s.doc.Body
	pinned := false
	if len(blocks) == 0 && !isBody && isText(story, 0) {
		// What has been emptied keeps its first paragraph.
		blocks, pinned = []markdown.Block{{Line: s.line}}, true
	}
	e := s.newStoryEdit(story, blocks)
	if len(story.Blocks) == 0 && e.isText(0) {
		pinned = e.showVacantParagraph()
	}
	groups := e.align(pinned)
	e.planLists()
	e.apply(groups)
}

// showVacantParagraph lets the first text of an empty story go into the paragraph that it has.
func (s *storyEdit) showVacantParagraph() bool {
	at := slices.IndexFunc(s.Paragraphs, func(p *word.Paragraph) bool { return !p.MarkDeleted })
	if at < 0 {
		return false
	}
	shown := *s.Story
	shown.Blocks, shown.Text = []word.Block{{Paragraphs: s.Paragraphs[at : at+1]}}, []markdown.Block{{}}
	s.Story = &shown
	return true
}

// isText reports whether an old block is made of paragraphs that have text, or can take it.
func isText(story *word.Story, i int) bool {
	return story.Blocks[i].Last() != nil && story.Text[i].Kind != markdown.Rule
}

func (s *storyEdit) isText(j int) bool {
	b := &s.blocks[j]
	return b.Kind != markdown.Table && b.Kind != markdown.Rule && s.blockObject(b) == nil
}

// align returns the groups, and notes each new block's origin. pinned makes the first blocks a group.
func (s *storyEdit) align(pinned bool) []align.Group {
	var groups []align.Group
	if !pinned {
		groups = s.groupsFrom(0)
	}
	// A note's number stands hidden in its first paragraph, which so has to stay the first.
	if !pinned && s.Place == word.InNote && !s.IsCell && len(s.Containers) > 0 && len(s.Blocks) > 0 && len(s.blocks) > 0 && isText(s.Story, 0) && s.isText(0) {
		pinned = len(groups) == 0 || !s.extendToStart(groups)
	}
	if pinned {
		groups = append([]align.Group{{OldCount: 1, NewCount: 1}}, s.groupsFrom(1)...)
	}
	for _, g := range groups {
		for j := g.New; j < g.New+g.NewCount; j++ {
			if s.origins[j] = g.Old; !g.Moved {
				s.above[j] = g.Old + g.OldCount - 1
			}
		}
	}
	for j := 1; j < len(s.above); j++ {
		s.above[j] = max(s.above[j], s.above[j-1])
	}
	return groups
}

// extendToStart makes the first group take in all that is before it, if that is only text.
func (s *storyEdit) extendToStart(groups []align.Group) bool {
	g := &groups[0]
	if slices.ContainsFunc(groups, func(g align.Group) bool { return g.Moved }) {
		return g.Pair == align.Pair{} && !g.Moved
	}
	for i := range g.Old + 1 {
		if !isText(s.Story, i) {
			return false
		}
	}
	for j := range g.New + 1 {
		if !s.isText(j) {
			return false
		}
	}
	*g = align.Group{OldCount: g.Old + g.OldCount, NewCount: g.New + g.NewCount}
	return true
}

// groupsFrom aligns all but the first skipped blocks of both sides.
func (s *storyEdit) groupsFrom(skipped int) []align.Group {
	old, edited := s.Text[skipped:], s.blocks[skipped:]
	bothText := func(p align.Pair) bool { return isText(s.Story, skipped+p.Old) && s.isText(skipped+p.New) }
	sequences := align.Sequences{
		Old: make([]align.Item, len(old)), New: make([]align.Item, len(edited)),
		OldWords:   func(i int) align.Words { return align.WordsOf(old[i : i+1]) },
		NewWords:   func(j int) align.Words { return align.WordsOf(edited[j : j+1]) },
		CanRegroup: bothText,
	}
	sequences.CanPair = func(p align.Pair, alike bool) bool {
		a, b := &old[p.Old], &edited[p.New]
		if a.Kind == markdown.Table && b.Kind == markdown.Table {
			// A like table with other columns is paired in order to be refused.
			return markdown.Columns(a.Rows) == markdown.Columns(b.Rows) || sequences.OldWords(p.Old).Overlaps(sequences.NewWords(p.New))
		}
		return bothText(p) && (alike || a.Kind == b.Kind)
	}
	for i, key := range markdown.Keys(old...) {
		sequences.Old[i] = align.Item{Key: key, Variant: variantOf(&old[i]), Weight: s.weight(skipped + i)}
	}
	for j, key := range markdown.Keys(edited...) {
		sequences.New[j] = align.Item{Key: key, Variant: variantOf(&edited[j])}
	}
	groups := sequences.Groups()
	for i := range groups {
		groups[i].Old, groups[i].New = groups[i].Old+skipped, groups[i].New+skipped
	}
	return groups
}

// variantOf tells items and headings with equal text apart by their numbers.
func variantOf(b *markdown.Block) string {
	if b.Kind != markdown.Item {
		return b.Label
	}
	return b.Label + " " + strconv.Itoa(b.Number) + " " + strconv.Itoa(b.Indent)
}

// immovable is the weight of what can seldom be moved: if it changes places with other blocks, those are taken to have moved.
const immovable = 1 << 10

func (s *storyEdit) weight(i int) int {
	p := s.Blocks[i].Last()
	if p == nil {
		return 2 + len(s.Text[i].Rows)
	}
	if p.OpenField != nil || p.Section != nil || !slices.Contains(s.Containers, p.Node.Parent()) {
		return immovable
	}
	if slices.ContainsFunc(s.Text[i].Spans, func(span markdown.Span) bool { return span.ID.HasAside() }) {
		return 4
	}
	return 1
}

// apply goes through the new blocks, and puts those that are added or moved between the ones that stay.
func (s *storyEdit) apply(groups []align.Group) {
	grouped := make([]bool, len(s.Blocks))
	for _, g := range groups {
		for i := range g.OldCount {
			grouped[g.Old+i] = true
		}
	}
	var pending []output
	var from align.Pair // the end of the last group that stayed
	next := 0
	for _, g := range append(groups, align.Group{Pair: align.Pair{Old: len(s.Blocks), New: len(s.blocks)}}) {
		for ; next < g.New && s.err == nil; next++ {
			pending = append(pending, s.add(next))
		}
		if next += g.NewCount; s.err != nil {
			return
		}
		if g.Moved {
			pending = append(pending, s.move(g))
			continue
		}
		if len(s.blocks) > 0 {
			s.line = s.blocks[min(from.New, len(s.blocks)-1)].Line
		}
		lastRemoved := -1
		for i := from.Old; i < g.Old; i++ {
			if !grouped[i] {
				s.removeBlock(i)
				lastRemoved = i
			}
		}
		s.place(pending, from.Old-1, lastRemoved, g.Old)
		if pending, from = nil, (align.Pair{Old: g.Old + g.OldCount, New: next}); g.OldCount > 0 {
			s.change(g)
		}
	}
	s.endCutFields()
	s.settle()
}

// change patches the old blocks of a group where they are.
func (s *storyEdit) change(g align.Group) {
	old, b := &s.Text[g.Old], &s.blocks[g.New]
	s.line = b.Line
	switch {
	case g.OldCount == 1 && g.NewCount == 1 && sameBlock(old, b) && (b.Kind != markdown.Item || s.listings[g.New].isOwn):
	case old.Kind == markdown.Table:
		s.editTable(s.Blocks[g.Old].Table, old.Rows, b.Rows)
	default:
		r := s.newRegion(g)
		xml := r.rewrite()
		for _, n := range r.nodes {
			s.patch.Replace(n, xml)
			xml = ""
		}
	}
}

func sameBlock(a, b *markdown.Block) bool {
	if a.Kind == markdown.Table {
		keys := markdown.Keys(*a, *b)
		return keys[0] == keys[1]
	}
	return a.Kind == b.Kind && (a.Kind != markdown.Heading || a.Level == b.Level) && a.Section == b.Section && slices.Equal(a.Spans, b.Spans)
}

func (s *storyEdit) add(j int) output {
	s.line = s.blocks[j].Line
	return output{s.inserted(s.part, func() XML { return s.build(j) }), !s.isText(j) && s.blocks[j].Kind != markdown.Rule, s.line}
}

// build returns a new block.
func (s *storyEdit) build(j int) XML {
	b := &s.blocks[j]
	s.line = b.Line
	switch o := s.blockObject(b); {
	case b.Kind == markdown.Table:
		return s.buildTable(b.Rows)
	case b.Kind == markdown.Rule:
		return s.part.xml(`<w:p><w:pPr><w:pBdr><w:bottom w:val="single" w:sz="6" w:space="1" w:color="auto"/></w:pBdr></w:pPr></w:p>`)
	case o != nil:
		if o = s.object(o.ID); o == nil {
			return ""
		}
		return s.takeObject(o)
	}
	return s.newRegion(align.Group{Pair: align.Pair{New: j}, NewCount: 1}).rewrite()
}

// buildAll returns the content of a new cell or note, with paragraphs like those of the story.
func (s *storyEdit) buildAll() XML {
	if len(s.blocks) == 0 || s.lead != "" && (!s.isText(0) || s.blocks[0].Kind == markdown.Code) {
		s.blocks = append([]markdown.Block{{Line: s.line}}, s.blocks...)
		s.origins, s.above = append(s.origins, -1), append(s.above, 0)
	}
	s.planLists()
	var out strings.Builder
	for j := range s.blocks {
		out.WriteString(string(s.build(j)))
		if !s.isText(j) && (j+1 == len(s.blocks) || !s.isText(j+1)) {
			out.WriteString(string(s.part.xml("<w:p/>")))
		}
	}
	return XML(out.String())
}

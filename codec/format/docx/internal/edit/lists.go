package edit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// A list is a w:num of the document, or one that is being added.
type list struct {
	id      string
	markers [word.Levels]word.Marker
	// stored is nil for a new one.
	stored *word.List
}

func listOf(stored *word.List) *list {
	l := &list{id: stored.ID, stored: stored}
	for level := range l.markers {
		l.markers[level] = stored.Marker(level)
	}
	return l
}

// A listing is the place of an item in a list.
type listing struct {
	*list
	// level is the one that shows, and listLevel the w:ilvl.
	level, listLevel int
	// model is an old item to take properties from, or nil. isOwn reports that it is the item itself, unchanged.
	model *word.Paragraph
	isOwn bool
	// style is set if the item is in its list through that style alone.
	style string
}

func listingOf(p *word.Paragraph) *listing {
	return &listing{list: listOf(p.List), level: p.Level, listLevel: p.ListLevel, model: p}
}

func (l *listing) marker() word.Marker { return l.markers[l.listLevel] }

// has reports whether a paragraph is in that place already.
func (l *listing) has(p *word.Paragraph) bool {
	return p.Kind == markdown.Item && p.List.ID == l.id && p.ListLevel == l.listLevel && p.Level == l.level
}

func (s *storyEdit) itemProperties(l *listing) properties {
	if l.model != nil && l.has(l.model) {
		return s.withoutRevisions(paragraphProperties(l.model).only(append([]string{"w:ind"}, kindNames...)...))
	}
	if l.style != "" {
		return properties{s.part.property("w:pStyle", l.style)}
	}
	var style string
	if l.stored != nil {
		style = l.stored.Levels[l.listLevel].Style
	}
	switch {
	case s.doc.Styles.Has(style) && s.doc.Styles.Get(style).Kind == markdown.Paragraph:
	case l.model != nil && l.model.Style.ListID == "" && l.model.Style.Kind == markdown.Paragraph:
		style = word.Value(l.model.Node.Child("w:pPr"), "w:pStyle")
	default:
		style = s.style(listStyle)
	}
	numbering := s.part.holding("w:numPr", s.part.property("w:ilvl", strconv.Itoa(l.listLevel)).xml+s.part.property("w:numId", l.id).xml)
	if style == "" {
		return properties{numbering}
	}
	return properties{s.part.property("w:pStyle", style), numbering}
}

// A listPlanner gives each new item its listing.
type listPlanner struct {
	*storyEdit
	oldDepths, depths []int
	// path has the items that the present one is nested in, and then the last one of its own depth.
	path []int
	// latest has the last item of each level, in this list or an earlier one.
	latest map[int]int
}

func depthsOf(blocks []markdown.Block) []int {
	var nesting markdown.Nesting
	depths := make([]int, len(blocks))
	for i := range blocks {
		depths[i] = nesting.Depth(&blocks[i])
	}
	return depths
}

func (s *storyEdit) planLists() {
	if !slices.ContainsFunc(s.blocks, func(b markdown.Block) bool { return b.Kind == markdown.Item }) {
		return
	}
	s.listings = map[int]*listing{}
	p := listPlanner{storyEdit: s, oldDepths: depthsOf(s.Text), depths: depthsOf(s.blocks), latest: map[int]int{}}
	following := p.followingSiblings()
	for j := range s.blocks {
		b := &s.blocks[j]
		if b.Kind != markdown.Item {
			p.path = p.path[:0]
			continue
		}
		s.line = b.Line
		if b.Level = p.level(j, following[j]); b.Level >= word.Levels {
			s.refuse(refusal.Structure, "indent it less", "a list has at most %d levels", word.Levels)
			b.Level = word.Levels - 1
		}
		if own := p.own(j); own != nil && own.Level == b.Level && p.keepsMarker(j) {
			s.listings[j] = listingOf(own)
			s.listings[j].isOwn = true
		} else {
			s.listings[j] = p.choose(j, following[j])
		}
		p.path, p.latest[b.Level] = append(p.path[:p.depths[j]], j), j
	}
}

// own returns the old item that a new one comes from, or nil.
func (p *listPlanner) own(j int) *word.Paragraph {
	if i := p.origins[j]; i >= 0 && p.Text[i].Kind == markdown.Item {
		return p.Blocks[i].Last()
	}
	return nil
}

func (p *listPlanner) keepsMarker(j int) bool {
	old, b := &p.Text[p.origins[j]], &p.blocks[j]
	return old.Ordered == b.Ordered || old.Ordered && b.Label != ""
}

// followingSiblings returns for each item the next of its depth that is as it was, or nil.
func (p *listPlanner) followingSiblings() []*word.Paragraph {
	following := make([]*word.Paragraph, len(p.blocks))
	var byDepth []*word.Paragraph
	for j := range slices.Backward(p.blocks) {
		if p.blocks[j].Kind != markdown.Item {
			byDepth = nil
			continue
		}
		depth := p.depths[j]
		byDepth = append(byDepth, make([]*word.Paragraph, max(depth+1-len(byDepth), 0))...)[:depth+1]
		following[j] = byDepth[depth]
		if own := p.own(j); own != nil && p.keepsMarker(j) && p.Text[p.origins[j]].Indent == p.blocks[j].Indent {
			byDepth[depth] = own
		}
	}
	return following
}

// level returns an item's level. Its depth alone does not say it, since a list may skip levels or start deep.
func (p *listPlanner) level(j int, following *word.Paragraph) int {
	b, depth := &p.blocks[j], p.depths[j]
	lowest, highest := 0, word.Levels-1
	if depth > 0 {
		lowest = p.blocks[p.path[depth-1]].Level + 1
	}
	hasSibling := depth < len(p.path)
	if hasSibling {
		highest = max(lowest, p.blocks[p.path[depth]].Level)
	}
	if own := p.own(j); own != nil {
		old := &p.Text[p.origins[j]]
		fits, outdented := lowest <= own.Level && own.Level <= highest, b.Indent == 0 && old.Indent > 0
		// A line that nobody touched keeps its level, whatever has become of its neighbours.
		if old.Indent == b.Indent && (fits || sameBlock(old, b)) || fits && !outdented && depth == p.oldDepths[p.origins[j]] {
			return own.Level
		}
	}
	switch {
	case depth == 0 && b.Indent == 0:
		return 0
	case hasSibling:
		return highest
	case following != nil:
		return max(lowest, following.Level)
	}
	return lowest
}

// accepts reports whether an item, as it is written, can have a marker. A dash can
// stand for a label, if that is what the items around it have.
func (p *listPlanner) accepts(j int, marker word.Marker, amongLabels bool) bool {
	b, own := &p.blocks[j], p.own(j)
	switch marker {
	case word.Bullet:
		return !b.Ordered && b.Label == ""
	case word.Number:
		return b.Ordered || b.Label != ""
	case word.Label:
		if b.Ordered { // but not if "1." was written in the place of a label
			return own == nil || own.Level != b.Level || own.List.Marker(own.ListLevel) != word.Label
		}
		return amongLabels || b.Label != ""
	}
	return false
}

// choose finds the list for an item that is new, or has another level or marker.
func (p *listPlanner) choose(j int, following *word.Paragraph) *listing {
	b, depth := &p.blocks[j], p.depths[j]
	var siblings, relatives []*listing
	if depth < len(p.path) {
		siblings = append(siblings, p.listings[p.path[depth]])
	}
	if following != nil {
		siblings = append(siblings, listingOf(following))
	}
	if own := p.own(j); own != nil {
		relatives = append(relatives, listingOf(own))
	}
	if depth > 0 && (b.Number <= 1 || p.own(j) != nil) {
		relatives = append(relatives, p.listings[p.path[depth-1]])
	}
	// A list goes on after other blocks if its numbers do.
	if before, ok := p.latest[b.Level]; ok && b.Ordered && p.blocks[before].Ordered && b.Number > 1 && b.Number == p.blocks[before].Number+1 {
		siblings = append(siblings, p.listings[before])
	}
	for _, l := range siblings {
		if l.level == b.Level && p.accepts(j, l.marker(), true) {
			return &listing{l.list, l.level, l.listLevel, l.model, false, l.style}
		}
	}
	for _, l := range relatives {
		if found := p.atLevel(l, j); found != nil && p.accepts(j, found.marker(), l.marker() == word.Label) {
			return found
		}
	}
	if p.accepts(j, word.Bullet, false) {
		return p.bulleted(j)
	}
	l := &listing{level: b.Level, listLevel: b.Level, model: p.nearest(role{markdown.Item, b.Level, word.Number}, j)}
	var like *word.List
	if l.model != nil && l.model.ListLevel == b.Level {
		like = l.model.List
	}
	start := 1
	if b.Ordered {
		start = b.Number
	}
	l.list = p.newList(like, word.Number, b.Level, start)
	return l
}

// atLevel returns the place that the list of another item has for an item's level, or nil.
func (p *listPlanner) atLevel(other *listing, j int) *listing {
	level := p.blocks[j].Level
	l := &listing{list: other.list, level: level, listLevel: level, model: other.model}
	if other.model != nil && other.model.Style.ListID == other.id {
		if style := p.styleOfLevel(other.model.Style, level); style != nil {
			l.list, l.listLevel, l.style = listOf(p.doc.Numbering.Get(style.ListID)), 0, style.ID
		}
	}
	if l.marker() == word.NoMarker {
		return nil
	}
	if model := p.nearest(role{markdown.Item, level, l.marker()}, j); model != nil && l.has(model) {
		l.model = model
	}
	return l
}

// styleOfLevel returns "List Bullet 2" for "List Bullet" and level 1, and so on, or nil.
func (p *listPlanner) styleOfLevel(other *word.Style, level int) *word.Style {
	key := strings.TrimRight(other.Key, "23456789")
	if key != "listbullet" && key != "listnumber" {
		return nil
	}
	if level > 0 {
		key += strconv.Itoa(level + 1)
	}
	for _, style := range p.doc.Styles.All {
		if style.Key == key && (style.ListLevel == "" || style.ListLevel == "0") && p.doc.Numbering.Get(style.ListID) != nil {
			return style
		}
	}
	return nil
}

// bulleted returns a place among the document's own bullets, if it has any.
func (p *listPlanner) bulleted(j int) *listing {
	level := p.blocks[j].Level
	if model := p.nearest(role{markdown.Item, level, word.Bullet}, j); model != nil {
		return listingOf(model)
	}
	l := &listing{level: level, listLevel: level, model: p.nearest(role{markdown.Item, anyLevel, word.Bullet}, j)}
	if l.model != nil {
		if found := p.atLevel(listingOf(l.model), j); found != nil && found.marker() == word.Bullet {
			return found
		}
	}
	for _, stored := range p.doc.Numbering.All {
		if stored.Marker(0) == word.Bullet && stored.Marker(level) == word.Bullet && stored.Marker(1) == word.Bullet {
			l.list = listOf(stored)
			return l
		}
	}
	if p.bullets == nil {
		p.bullets = p.newList(nil, word.Bullet, 0, 1)
	}
	l.list = p.bullets
	return l
}

package edit

import (
	"slices"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// An output is blocks that are put somewhere.
type output struct {
	xml XML
	// isTable is set for all that is not a paragraph.
	isTable bool
	line    int
}

// layout gathers what comes and goes in a story, so that the result can be made valid as a whole.
type layout struct {
	before, after map[xmltree.Node][]output
	// atEnd is for a story that has no block to put them beside.
	atEnd []output
	gone  map[xmltree.Node]departure
	// goneOrder has the keys of gone.
	goneOrder []xmltree.Node
	cutFields []cutField
}

type departure struct {
	moved bool
	// emptied returns a paragraph as it is if it has to stay. It is nil if that cannot be.
	emptied func() XML
}

func (l *layout) depart(n xmltree.Node, d departure) {
	if l.gone == nil {
		l.gone = map[xmltree.Node]departure{}
	}
	l.gone[n], l.goneOrder = d, append(l.goneOrder, n)
}

// place puts outputs between the old blocks previous and next, either of which
// may be out of range. If a block between those was removed, they take its place.
func (s *storyEdit) place(outputs []output, previous, removed, next int) {
	if len(outputs) == 0 {
		return
	}
	if s.before == nil {
		s.before, s.after = map[xmltree.Node][]output{}, map[xmltree.Node][]output{}
	}
	s.line = outputs[0].line
	last := func(i int) xmltree.Node { nodes := s.Blocks[i].Nodes(); return nodes[len(nodes)-1] }
	var following, anchor xmltree.Node
	if next < len(s.Blocks) {
		following = s.Blocks[next].Nodes()[0]
	}
	side := s.after
	switch {
	case removed >= 0:
		anchor = last(removed)
	case previous >= 0:
		anchor = s.outside(s.afterFields(s.Blocks[previous].Last(), last(previous)), following)
	case following.Exists():
		anchor, side = s.outside(following, xmltree.Node{}), s.before
	case len(s.Paragraphs) > 0 && s.Place == word.InNote:
		anchor = s.outside(s.Paragraphs[0].Node, following)
	case len(s.Paragraphs) > 0:
		anchor, side = s.outside(s.Paragraphs[0].Node, following), s.before
	case len(s.Containers) > 0:
		s.guard(s.Containers[0], nil)
		s.atEnd = outputs
		return
	default:
		s.check(refusal.Damaged("it has no body"))
		return
	}
	s.guard(anchor.Parent(), nil)
	side[anchor] = append(side[anchor], outputs...)
}

// afterFields returns the empty paragraph in which the fields that are open after
// p end, as a table of contents does. What is added must not become part of those.
func (s *storyEdit) afterFields(p *word.Paragraph, n xmltree.Node) xmltree.Node {
	if p == nil {
		return n
	}
	for f := p.OpenField; f != nil && f.Last != nil; f = f.Outer {
		if slices.ContainsFunc(s.Paragraphs[p.Index+1:f.Last.Index+1], func(p *word.Paragraph) bool { return p.Shows }) {
			s.noticeField(f.Marks[0], f.Code)
			break
		}
		n = f.Last.Node
	}
	return n
}

// outside returns n, or the outermost control or other wrapper around it that does not hold other.
func (s *storyEdit) outside(n, other xmltree.Node) xmltree.Node {
	for n.Parent().Exists() && !s.isContainer(n.Parent()) && !n.Parent().Contains(other) {
		n = n.Parent()
	}
	return n
}

func (s *storyEdit) isContainer(n xmltree.Node) bool {
	return n.Name() == "w:tbl" || slices.Contains(s.Containers, n)
}

// settle puts the outputs in, and sees to it that a paragraph ends each container and divides tables, which Word would join.
func (s *storyEdit) settle() {
	if s.before == nil && s.gone == nil {
		return
	}
	for i, container := range s.Containers {
		w := settler{storyEdit: s}
		w.children(container)
		if i == 0 {
			section := container.Child("w:sectPr")
			w.outputs(s.atEnd, func(xml XML) {
				if section.Exists() {
					s.patch.Before(section, xml)
				} else {
					s.patch.Append(container, xml)
				}
			})
		}
		if w.changed && w.last != afterParagraph {
			w.addParagraph(w.putLast)
		}
	}
	s.dropEmptyWrappers()
}

type position uint8

const (
	atStart position = iota
	afterParagraph
	afterTable
)

// A settler walks through the blocks of a container as they will be.
type settler struct {
	*storyEdit
	last position
	// changed reports that the last block is new or that one was removed after it. spare is such a one that could stay.
	changed bool
	spare   xmltree.Node
	putLast func(XML)
}

func (w *settler) children(parent xmltree.Node) {
	for n := range parent.Children() {
		before, after := func(xml XML) { w.patch.Before(n, xml) }, func(xml XML) { w.patch.After(n, xml) }
		w.outputs(w.before[n], before)
		switch d, isGone := w.gone[n]; {
		case isGone:
			if w.changed, w.putLast = true, after; d.emptied != nil {
				w.spare = n
			}
		case n.Name() == "w:p", n.Name() == "w:tbl":
			w.meet(n.Name() == "w:tbl", false, before)
		case n.Name() != "w:sectPr":
			w.children(n)
		}
		w.outputs(w.after[n], after)
	}
}

func (w *settler) outputs(list []output, put func(XML)) {
	for _, o := range list {
		w.meet(o.isTable, true, put)
		put(o.xml)
		w.putLast = put
	}
}

func (w *settler) meet(isTable, isNew bool, putBefore func(XML)) {
	if isTable && w.last == afterTable && (w.changed || isNew) {
		w.addParagraph(putBefore)
	}
	if w.last, w.changed, w.spare = afterParagraph, isNew, (xmltree.Node{}); isTable {
		w.last = afterTable
	}
}

func (w *settler) addParagraph(put func(XML)) {
	if !w.spare.Exists() {
		put(w.inserted(w.part, func() XML { return w.part.xml("<w:p/>") }))
		return
	}
	w.patch.Replace(w.spare, w.gone[w.spare].emptied())
	delete(w.gone, w.spare)
}

// dropEmptyWrappers removes the controls and the like whose blocks or rows are all gone.
func (s *storyEdit) dropEmptyWrappers() {
	if s.Track {
		return
	}
	seen := map[xmltree.Node]bool{}
	for _, n := range s.goneOrder {
		for parent := n.Parent(); !s.isContainer(parent) && !seen[parent]; parent = parent.Parent() {
			seen[parent] = true
			left, moved := s.remainsIn(parent)
			if left {
				break
			}
			if parent.Name() != "w:sdt" {
				continue
			}
			if moved {
				s.refuse(refusal.Structure, useWord, "the text of a content control cannot be moved as a whole")
			}
			s.guardRemoval(parent)
			s.patch.Replace(parent, s.patch.Content(parent.Child("w:sdtContent")))
		}
	}
}

// remainsIn reports whether a wrapper still has a block or a row, and whether one was moved out of it.
func (s *storyEdit) remainsIn(wrapper xmltree.Node) (left, moved bool) {
	wrapper.Walk(func(n xmltree.Node) bool {
		d, isGone := s.gone[n]
		isBlock := n.Name() == "w:p" || n.Name() == "w:tbl" || n.Name() == "w:tr"
		left = left || isBlock && !isGone || n != wrapper && len(s.before[n])+len(s.after[n]) > 0
		moved = moved || d.moved
		return !isGone && !isBlock
	})
	return left, moved
}

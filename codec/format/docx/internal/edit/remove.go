package edit

import (
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/align"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// rangeOf returns the kind of range, such as "w:bookmark", that an element starts or ends, or "".
func rangeOf(n xmltree.Node) string {
	kind, ok := strings.CutSuffix(n.Name(), "Start")
	if !ok {
		kind, ok = strings.CutSuffix(n.Name(), "End")
	}
	if ok && (kind == "w:bookmark" || kind == "w:perm" || strings.HasPrefix(kind, "w:") && strings.HasSuffix(kind, "Range")) {
		return kind
	}
	return ""
}

func isRangeMark(n xmltree.Node) bool { return rangeOf(n) != "" }

// rangeMarksIn leaves out those in boxes, which go where their boxes go.
func rangeMarksIn(n xmltree.Node) (found []xmltree.Node) {
	n.Walk(func(each xmltree.Node) bool {
		if isRangeMark(each) {
			found = append(found, each)
		}
		return each.Name() != "w:txbxContent"
	})
	return found
}

// rangeMarks returns what stays of an element that is removed. These marks may stand between runs, blocks and rows alike.
func (s *save) rangeMarks(n xmltree.Node) (marks XML) {
	for _, mark := range rangeMarksIn(n) {
		marks += s.patch.Render(mark)
	}
	return marks
}

func (s *storyEdit) removeBlock(i int) {
	b := s.Blocks[i]
	for _, p := range b.Paragraphs {
		s.cut(p, false)
	}
	if o := b.Object; o != nil && s.uses[o.ID] > 0 && !s.Track { // it has gone to another cell
		s.guard(o.Node.Parent(), nil)
		s.takeObject(o)
		s.patch.Replace(o.Node, "")
		s.depart(o.Node, departure{moved: true})
		return
	}
	for _, n := range b.Nodes() {
		s.guardRemoval(n)
		s.remove(n, b.Last() == nil || !b.Last().Bordered || s.IsCell)
	}
}

// takeObject returns the XML of an object that moves to another story, which may have been edited before or after its own.
func (s *save) takeObject(o *word.Object) XML {
	if s.taken == nil {
		s.taken = map[*word.Object]XML{}
	}
	if s.taken[o] == "" {
		s.taken[o] = s.patch.Render(o.Node)
	}
	return s.taken[o]
}

// remove removes a paragraph, a table or a row. canStay is false for a paragraph that would show if it were left empty.
func (s *storyEdit) remove(n xmltree.Node, canStay bool) {
	var d departure
	isParagraph := n.Name() == "w:p"
	switch {
	case s.Track:
		s.patch.Replace(n, s.deleted(s.part, n))
		d.emptied = func() XML {
			return (&reviser{save: s.save, part: s.part, name: "w:del", top: n, keepsMark: true}).element(n)
		}
	case isParagraph && (hasDeletion(n) || hasNoteNumber(n)):
		s.patch.Replace(n, s.emptied(n))
		return
	case hasDeletion(n):
		s.refuse(refusal.Structure, "save with --track-changes, or accept the earlier changes in a word processor",
			"what is removed here has tracked deletions, which would be lost")
	default:
		emptied := s.emptied(n)
		s.patch.Replace(n, s.rangeMarks(n))
		d.emptied = func() XML { return emptied }
	}
	if !isParagraph || !canStay {
		d.emptied = nil
	}
	s.depart(n, d)
}

func hasDeletion(n xmltree.Node) (found bool) {
	n.Walk(func(each xmltree.Node) bool {
		found = found || word.IsDeletion(each)
		return each.Name() != "w:txbxContent"
	})
	return found
}

func hasNoteNumber(n xmltree.Node) bool {
	return n.Find("w:footnoteRef").Exists() || n.Find("w:endnoteRef").Exists()
}

// emptied returns a paragraph with only its properties, range marks, earlier deletions and note's number.
func (s *storyEdit) emptied(paragraph xmltree.Node) XML {
	if paragraph.Name() != "w:p" {
		return ""
	}
	var content XML
	paragraph.Walk(func(n xmltree.Node) bool {
		switch {
		case n.Name() == "w:pPr":
			content += s.part.element("w:pPr", propertiesOf(n).without("w:sectPr").xml())
		case isRangeMark(n), word.IsDeletion(n), n.Name() == "w:r" && hasNoteNumber(n) && !n.Child("w:t").Exists():
			content += s.patch.Render(n)
		case word.IsInsertion(n) && hasDeletion(n):
			content += n.StartTag()
			for child := range n.Children() {
				if word.IsDeletion(child) || isRangeMark(child) {
					content += s.patch.Render(child)
				}
			}
			content += n.EndTag()
		default:
			return n.Name() != "w:r"
		}
		return false
	})
	return paragraph.StartTag() + content + paragraph.EndTag()
}

// move returns the blocks of a group that goes elsewhere, and removes them where they were.
func (s *storyEdit) move(g align.Group) output {
	s.line = s.blocks[g.New].Line
	b := s.Blocks[g.Old]
	for _, p := range b.Paragraphs {
		s.cut(p, true)
	}
	xml := s.relocate(b.Nodes(), b.Last() == nil || !b.Last().Bordered, func() { s.change(g) })
	return output{xml, b.Last() == nil, s.blocks[g.New].Line}
}

// relocate returns blocks or a row, as change leaves them, and removes them where they were.
func (s *storyEdit) relocate(nodes []xmltree.Node, canStay bool, change func()) XML {
	render := func(nodes []xmltree.Node) (xml XML) {
		change()
		for _, n := range nodes {
			xml += s.patch.Render(n)
		}
		return xml
	}
	if s.Track {
		s.guard(nodes[0].Parent(), nil)
		if slices.ContainsFunc(nodes, s.patch.Touches) {
			s.refuseTracked("a move of a box or a nested table together with a change in it")
		}
		xml := s.inserted(s.part, func() XML { return render(nodes) })
		for _, n := range nodes {
			s.remove(n, canStay)
		}
		return xml
	}
	if len(nodes) == 1 {
		nodes = []xmltree.Node{s.withOwnWrappers(nodes[0])}
	}
	s.guard(nodes[0].Parent(), nil)
	stranded := s.strand(nodes)
	xml := render(nodes)
	for _, n := range nodes {
		s.patch.Replace(n, stranded)
		s.depart(n, departure{moved: true})
		stranded = ""
	}
	return xml
}

// withOwnWrappers returns the outermost control that holds just one block or row, or that itself.
func (s *storyEdit) withOwnWrappers(n xmltree.Node) xmltree.Node {
	for n.Parent().Name() == "w:sdtContent" {
		for sibling := range n.Parent().Children() {
			if sibling != n && !isRangeMark(sibling) {
				return n
			}
		}
		n = n.Parent().Parent()
	}
	return n
}

// strand takes out, and returns, the marks of ranges that reach beyond the given elements. If they moved too, a range could end before it starts.
func (s *save) strand(nodes []xmltree.Node) (stranded XML) {
	var marks []xmltree.Node
	ends := map[string]int{}
	key := func(mark xmltree.Node) string { return rangeOf(mark) + mark.Attr("w:id") }
	for _, n := range nodes {
		marks = append(marks, rangeMarksIn(n)...)
	}
	for _, mark := range marks {
		ends[key(mark)]++
	}
	for _, mark := range marks {
		if ends[key(mark)] < 2 {
			stranded += s.patch.Render(mark)
			s.patch.Replace(mark, "")
		}
	}
	return stranded
}

// A cutField spans paragraphs, of which one with its begin, its code or its end is removed.
type cutField struct {
	*word.Field
	line int
}

const keepFieldEnds = "keep the first and the last paragraph of the field, or remove all of it"

// cut notes the fields that a paragraph takes a part of with it.
func (s *storyEdit) cut(p *word.Paragraph, moved bool) {
	for _, piece := range p.Pieces {
		f := piece.Field
		if f == nil || f.Last == nil || f.First == f.Last || piece.Node.Name() != "w:fldChar" {
			continue
		}
		if moved {
			s.refuse(refusal.Structure, keepFieldEnds, "a paragraph that has one end of a %.20s field cannot be moved", f.Code)
		}
		s.cutFields = append(s.cutFields, cutField{f, s.line})
	}
	if f := p.OpenField; f != nil && f.First != p {
		s.noticeField(f.Marks[0], f.Code)
	}
}

// endCutFields removes the rest of each field whose text is all gone, and refuses if some is left.
func (s *storyEdit) endCutFields() {
	for _, f := range s.cutFields {
		for _, p := range s.Paragraphs[f.First.Index : f.Last.Index+1] {
			if _, isGone := s.gone[p.Node]; isGone {
				continue
			}
			if s.line = f.line; p.Shows {
				s.refuse(refusal.Structure, keepFieldEnds, "one end of a %.20s field would be removed", f.Code)
			}
			for _, mark := range f.Marks {
				if p.Node.Contains(mark) && s.Track {
					s.patch.Replace(mark.Parent(), s.deleted(s.part, mark.Parent()))
				} else if p.Node.Contains(mark) {
					s.patch.Replace(mark, "")
				}
			}
		}
	}
}

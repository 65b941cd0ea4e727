package edit

import (
	"slices"
	"strings"
	"time"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

func isRevision(n xmltree.Node) bool {
	name := n.Name()
	return word.IsInsertion(n) || word.IsDeletion(n) || name == "w:cellIns" || name == "w:cellDel" || name == "w:cellMerge" ||
		strings.HasPrefix(name, "w:") && strings.HasSuffix(name, "Change")
}

// isOwnInsertion reports whether n is a w:ins of this save's author. Deleting that needs no revision.
func (s *save) isOwnInsertion(n xmltree.Node) bool {
	return n.Name() == "w:ins" && n.Attr("w:author") == s.Author
}

// revisionTag returns the start tag of a new revision, without its ">".
func (s *save) revisionTag(p *part, name string) XML {
	return p.xml("<"+name+" w:id=%s w:author=%s w:date=%s",
		xmltree.Quote(s.newID()), xmltree.Quote(s.Author), xmltree.Quote(s.Date.UTC().Format(time.RFC3339)))
}

// revision returns a new revision as a property. content may be empty.
func (s *save) revision(p *part, name string, content XML) property {
	if content == "" {
		return property{name: name, xml: s.revisionTag(p, name) + "/>"}
	}
	return property{name: name, xml: s.revisionTag(p, name) + ">" + content + p.xml("</"+name+">")}
}

// inserted returns what build makes, as an insertion if changes are tracked. build itself then runs untracked, on a patch of its own.
func (s *save) inserted(p *part, build func() XML) XML {
	if !s.Track {
		return build()
	}
	s.Track, s.patch = false, &xmltree.Patch{}
	xml := build()
	s.Track, s.patch = true, &s.changes.Patch
	return s.asInserted(p, xml)
}

// asInserted returns runs, blocks or rows as a tracked insertion. They may be copies of some that stay in the document.
func (s *save) asInserted(p *part, xml XML) XML {
	fragment, err := p.root.ParseInside(xml)
	if err == nil {
		fragment, err = p.root.ParseInside(s.asCopy(fragment))
	}
	s.check(err)
	return (&reviser{save: s, part: p, name: "w:ins"}).children(fragment)
}

// asCopy returns the content of n with new ids, and without what cannot be there twice.
func (s *save) asCopy(n xmltree.Node) XML {
	if !n.Exists() {
		return ""
	}
	var patch xmltree.Patch
	n.Walk(func(each xmltree.Node) bool {
		kind := word.KindOfReference(each)
		switch name := each.Name(); {
		case name == "w:sectPr":
			s.refuseTracked("a move of a section break")
		case kind == word.Comment:
			s.refuseTracked("a move of a comment")
		case kind != "":
			if o := s.doc.Objects[word.NoteID(kind, each)]; o != nil {
				patch.Retag(each, each.StartTagWith("w:id", s.copyNote(kind, o)))
			}
		case name == "w:tr" && each.Child("w:trPr").Child("w:del").Exists(), isRangeMark(each),
			isRevision(each) && (!word.IsInsertion(each) || !each.First().Exists()) && !isDeletedMark(each):
			patch.Replace(each, "")
			return false
		case name == "w:p", name == "w:tr":
			patch.Retag(each, withoutIDs(each))
		case idAttribute(each) != "":
			patch.Retag(each, each.StartTagWith(idAttribute(each), s.newID()))
		}
		return true
	})
	return patch.Content(n)
}

// isDeletedMark reports whether n says that a paragraph's mark is deleted.
func isDeletedMark(n xmltree.Node) bool { return n.Name() == "w:del" && n.Parent().Name() == "w:rPr" }

func withoutIDs(n xmltree.Node) XML { return n.StartTag("w14:paraId", "w14:textId") }

// deleted returns an element with all that is in it as a tracked deletion.
func (s *save) deleted(p *part, n xmltree.Node) XML {
	return (&reviser{save: s, part: p, name: "w:del", top: n}).element(n)
}

// A reviser writes elements with all their runs, paragraph marks and rows as revisions of one name.
type reviser struct {
	*save
	part *part
	name string
	top  xmltree.Node
	// keepsMark leaves the mark of top, a paragraph, as it is.
	keepsMark bool
	// written counts the runs and the earlier deletions so far.
	written int
}

func isRunLike(n xmltree.Node) bool {
	name := n.Name()
	return name == "w:r" || name == "m:oMath" || name == "m:oMathPara" || name == "mc:AlternateContent" && n.Parent().Name() == "w:p"
}

func (r *reviser) children(parent xmltree.Node) XML {
	var out, runs strings.Builder
	endRuns := func() {
		if runs.Len() > 0 {
			out.WriteString(string(r.revision(r.part, r.name, XML(runs.String())).xml))
			runs.Reset()
		}
	}
	for n := range parent.Children() {
		switch name := n.Name(); {
		case isRunLike(n):
			runs.WriteString(string(r.run(n)))
		case name == "w:fldSimple" && r.name == "w:ins" && len(word.Inside(n, "w:r")) > 0:
			runs.WriteString(string(r.simpleField(n)))
		case name != "w:pPr" && name != "w:trPr" && name != "w:tblPrEx":
			endRuns()
			out.WriteString(string(r.element(n)))
		}
	}
	endRuns()
	return XML(out.String())
}

// simpleField writes a field as runs, since w:fldSimple itself would outlast a rejection.
func (r *reviser) simpleField(n xmltree.Node) XML {
	var result XML
	for _, run := range word.Inside(n, "w:r") {
		result += r.run(run)
	}
	return r.part.xml(`<w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText xml:space="preserve">%s</w:instrText></w:r>`+
		`<w:r><w:fldChar w:fldCharType="separate"/></w:r>%s<w:r><w:fldChar w:fldCharType="end"/></w:r>`, xmltree.Escape(n.Attr("w:instr")), result)
}

func (r *reviser) run(n xmltree.Node) XML {
	if r.written++; r.name == "w:del" {
		return withDeletedText(r.part, n)
	}
	return n.XML()
}

// withDeletedText gives the text and the field codes in n the names that they have in a deletion.
func withDeletedText(p *part, n xmltree.Node) XML {
	var patch xmltree.Patch
	n.Walk(func(each xmltree.Node) bool {
		name := map[string]string{"w:t": "w:delText", "w:instrText": "w:delInstrText"}[each.Name()]
		if name != "" {
			space := ""
			if each.Attr("xml:space") == "preserve" {
				space = ` xml:space="preserve"`
			}
			patch.Replace(each, p.xml("<"+name+space+">%s</"+name+">", patch.Content(each)))
		}
		return each.Name() != "w:txbxContent"
	})
	return patch.Render(n)
}

func (r *reviser) element(n xmltree.Node) XML {
	switch name := n.Name(); {
	case isRunLike(n):
		return r.revision(r.part, r.name, r.run(n)).xml
	case name == "w:p":
		return r.paragraph(n)
	case name == "w:tr":
		return r.row(n)
	case name == "w:altChunk":
		r.refuseTracked("a change to an embedded document")
	case word.IsDeletion(n):
		r.written++
	case word.IsInsertion(n) && r.name == "w:ins":
		return r.children(n)
	case r.isOwnInsertion(n) && !n.Find("w:del").Exists():
		return r.rangeMarks(n)
	case n.First().Exists() && !strings.HasSuffix(name, "Pr") && name != "w:tblGrid":
		content := r.children(n)
		if name == "w:tbl" && !slices.ContainsFunc(word.Inside(n, "w:tr"), func(row xmltree.Node) bool { return !r.isOwnRow(row) }) {
			return r.rangeMarks(n)
		}
		return n.StartTag() + content + n.EndTag()
	}
	return n.XML()
}

func (r *reviser) paragraph(n xmltree.Node) XML {
	before, list := r.written, propertiesOf(n.Child("w:pPr"))
	content, mark := r.children(n), list.get("w:rPr").node
	switch {
	case r.keepsMark && n == r.top, r.name == "w:del" && (mark.Child("w:del").Exists() || mark.Child("w:moveFrom").Exists()):
	case r.isOwnInsertion(mark.Child("w:ins")) && r.written == before && (n == r.top || n.Next().Exists()):
		return r.rangeMarks(n)
	default:
		list = r.part.withMarkRevision(list, r.revision(r.part, r.name, ""))
	}
	return n.StartTag() + r.part.element("w:pPr", list.xml()) + content + n.EndTag()
}

// isOwnRow reports whether a row was inserted by this save's author, and has nobody else's revisions.
func (r *reviser) isOwnRow(row xmltree.Node) bool {
	for n := range row.All() {
		if isRevision(n) && n.Attr("w:author") != r.Author {
			return false
		}
	}
	return r.isOwnInsertion(row.Child("w:trPr").Child("w:ins"))
}

func (r *reviser) row(n xmltree.Node) XML {
	list := propertiesOf(n.Child("w:trPr"))
	switch {
	case list.get("w:del").xml != "":
		return n.XML()
	case r.isOwnRow(n):
		return r.rangeMarks(n)
	}
	list = list.with(rowOrder, r.revision(r.part, r.name, ""))
	return n.StartTag() + n.Child("w:tblPrEx").XML() + r.part.element("w:trPr", list.xml()) + r.children(n) + n.EndTag()
}

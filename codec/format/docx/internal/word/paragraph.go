package word

import (
	"cmp"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// A paragraphReader gathers the pieces of one paragraph.
type paragraphReader struct {
	*storyReader
	paragraph *Paragraph
	found     []Piece
}

func (r *storyReader) paragraph(n xmltree.Node) *Paragraph {
	p, properties := &Paragraph{Node: n}, n.Child("w:pPr")
	r.classify(p, properties)
	// A box in the paragraph has paragraphs too, so the room is taken away meanwhile.
	pr := paragraphReader{r, p, r.pieces}
	r.pieces = nil
	if n.Name() == "w:r" {
		pr.run(n, nil)
	} else {
		pr.content(n, nil)
	}
	p.Pieces, r.pieces, p.OpenField = slices.Clone(pr.found), pr.found[:0], r.field
	if section := properties.Child("w:sectPr"); section.Exists() && !p.MarkDeleted && r.Place == InBody && !r.IsCell {
		p.Section = r.name("section", "", section, xmltree.Node{}, section)
	}
	return p
}

func (r *storyReader) classify(p *Paragraph, properties xmltree.Node) {
	p.Style = r.Styles.Get(Value(properties, "w:pStyle"))
	p.Kind, p.Level = p.Style.Kind, p.Style.Outline
	var numPr xmltree.Node
	for property := range properties.Children() {
		switch property.Name() {
		case "w:numPr":
			numPr = property
		case "w:outlineLvl":
			if !strings.HasPrefix(p.Style.Key, "heading") { // Word does not let those be overridden
				p.Kind, p.Level = outlined(p.Kind, property)
			}
		case "w:pBdr":
			border := Value(property, "w:bottom")
			p.Bordered = border != "" && border != "nil" && border != "none"
		case "w:rPr":
			p.MarkDeleted = property.Child("w:del").Exists() || property.Child("w:moveFrom").Exists()
		}
	}
	p.List, p.ListLevel = r.Numbering.listOf(numPr, p.Style)
	switch {
	case p.Kind == markdown.Heading:
		p.Level = min(p.Level, 6)
	case p.Kind != markdown.Code && p.List.Marker(p.ListLevel) != NoMarker:
		p.Kind, p.Level = markdown.Item, p.ListLevel
		if !numPr.Exists() && p.Level == 0 {
			p.Level = levelByName(p.Style.Key)
		}
	default:
		p.Level = 0
	}
}

// levelByName tells the depth of "List Bullet 2" and its kin, each of which is the first level of a list of its own.
func levelByName(key string) int {
	for _, family := range [...]string{"listbullet", "listnumber"} {
		if digit, ok := strings.CutPrefix(key, family); ok && len(digit) == 1 && "2" <= digit && digit <= "9" {
			return int(digit[0] - '1')
		}
	}
	return 0
}

func (r *paragraphReader) add(piece Piece) {
	piece.Field = r.field
	r.found = append(r.found, piece)
}

// content reads what lies between runs.
func (r *paragraphReader) content(parent xmltree.Node, wrap *Wrap) {
	for n := range parent.Children() {
		switch name := n.Name(); {
		case name == "w:r" && n.First().Exists() && (n.First().Name() != "w:rPr" || n.First().Next().Exists()):
			r.run(n, wrap)
		case name == "w:pPr" && wrap == nil:
		case name == "w:sdt" && n.Child("w:sdtContent").Exists():
			r.wrapped(&Wrap{Outer: wrap, Node: n, Content: n.Child("w:sdtContent")})
		case name == "m:oMath", name == "m:oMathPara", name == "mc:AlternateContent":
			r.foreign(Piece{Node: n, Wrap: wrap})
		case name == "w:r", IsDeletion(n), !n.Find("w:r").Exists() && !n.Find("m:oMath").Exists():
			r.add(Piece{Node: n, Wrap: wrap})
		default:
			r.wrapped(&Wrap{Outer: wrap, Node: n, Content: n})
		}
	}
}

func (r *paragraphReader) wrapped(w *Wrap) {
	switch w.Node.Name() {
	case "w:hyperlink":
		w.Link = joinLink(r.url(r.Part, w.Node.Attr("r:id")), w.Node.Attr("w:anchor"))
	case "w:fldSimple":
		w.Code, w.Link = parseField(w.Node.Attr("w:instr"))
	}
	if w.Outer != nil {
		w.Link = cmp.Or(w.Link, w.Outer.Link)
	}
	before := len(r.found)
	if r.content(w.Content, w); len(r.found) == before {
		r.add(Piece{Kind: Vacancy, Wrap: w})
	}
}

// The objects that every break of a kind shares.
var (
	lineBreak   = Object{ID: markdown.LineBreak}
	pageBreak   = Object{ID: markdown.PageBreak}
	columnBreak = Object{ID: markdown.ColumnBreak}
)

func (r *paragraphReader) run(run xmltree.Node, wrap *Wrap) {
	base := Piece{Run: run, Wrap: wrap, Field: r.field}
	properties := run.Child("w:rPr")
	base.Format = r.Styles.format(properties, base.Link() != "")
	for n := range run.Children() {
		piece := base
		piece.Node = n
		switch n.Name() {
		case "w:rPr":
			if n == properties {
				continue
			}
		case "w:t":
			if piece.Text = textOf(n); piece.Text != "" {
				piece.Kind = Characters
			}
		case "w:tab", "w:ptab":
			piece.Kind, piece.Text = Character, "\t"
		case "w:noBreakHyphen":
			piece.Kind, piece.Text = Character, "\u2011"
		case "w:softHyphen":
			piece.Kind, piece.Text = Character, "\u00AD"
		case "w:br", "w:cr":
			piece.Kind, piece.Object = Shown, breakOf(n)
		case "w:fldChar", "w:instrText":
			r.fieldMark(piece)
			base.Field = r.field
			base.Format = r.Styles.format(properties, base.Link() != "")
			continue
		case "w:footnoteReference", "w:endnoteReference", "w:commentReference":
			if piece.Object = r.note(n, run); piece.Object != nil {
				piece.Kind = Shown
			}
		case "w:lastRenderedPageBreak":
		default:
			r.foreign(piece)
			continue
		}
		r.add(piece)
	}
}

func breakOf(n xmltree.Node) *Object {
	switch n.Attr("w:type") {
	case "page":
		return &pageBreak
	case "column":
		return &columnBreak
	}
	return &lineBreak
}

// textOf returns a w:t's characters. Word ignores spaces at its ends unless it is told to keep them.
func textOf(n xmltree.Node) string {
	text := n.Text()
	if text == "" || text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	for around := range n.Ancestors() {
		if space := around.Attr("xml:space"); space == "preserve" {
			return text
		} else if space != "" {
			break
		}
	}
	return strings.Trim(text, " \t\r\n")
}

// foreign adds an element that is not plain text: as an object, as text that cannot be edited, or as nothing.
func (r *paragraphReader) foreign(piece Piece) {
	n := piece.Node
	isMath := strings.HasPrefix(n.Name(), "m:")
	if !isMath && len(boxesIn(n, false)) == 0 && r.frozen(piece) {
		return
	}
	if piece.Object = r.embedded(n, piece.Run); piece.Object != nil {
		piece.Kind = Shown
	}
	r.add(piece)
}

func (r *paragraphReader) frozen(piece Piece) (found bool) {
	piece.Field = r.field
	collect := func(n xmltree.Node) bool {
		if n.Name() != "w:t" {
			return true
		}
		inner := piece
		if inner.Kind, inner.Text = Frozen, textOf(n); n.Parent().Name() == "w:r" {
			inner.Format = r.Styles.format(n.Parent().Child("w:rPr"), piece.Link() != "")
		}
		if inner.Text != "" {
			found = true
			r.add(inner)
		}
		return false
	}
	// An emoji is a symbol in the first alternative, and text only in the last.
	if walkShown(piece.Node, collect); !found {
		for n := range piece.Node.Child("mc:Fallback").Children() {
			if n.Name() == "w:t" {
				collect(n)
			}
		}
	}
	return found
}

package edit

import (
	"cmp"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// paragraph returns the w:p that a mark ends. base is the old one that it continues, or nil.
func (w *runWriter) paragraph(mark *atom, base *word.Paragraph, content XML) XML {
	var own *word.Paragraph // whose mark it is
	if mark.state != inserted {
		own = mark.paragraph
	}
	if !mark.isLive() {
		list := paragraphProperties(own)
		if mark.state == deleted {
			list = w.part.withMarkRevision(list, w.revision(w.part, "w:del", ""))
		}
		w.writtenParagraphs[own] = true
		return own.Node.StartTag() + w.part.element("w:pPr", list.xml()) + content + own.Node.EndTag()
	}
	// A revision belongs to the mark. Otherwise ids stay with the start of the text.
	holder := base
	if w.Track {
		holder = own
	}
	start, end := w.part.xml("<w:p>"), w.part.xml("</w:p>")
	if holder != nil && !w.writtenParagraphs[holder] {
		start, end = holder.Node.StartTag(), holder.Node.EndTag()
	}
	list := w.paragraphProperties(mark, base, own)
	w.writtenParagraphs[holder] = true
	if own != nil && list.xml() == paragraphProperties(own).xml() {
		return start + own.Node.Child("w:pPr").XML() + content + end
	}
	return start + w.part.element("w:pPr", list.xml()) + content + end
}

// formatting returns the properties that a w:pPrChange records.
func formatting(p *word.Paragraph) properties {
	return paragraphProperties(p).without("w:rPr", "w:sectPr", "w:pPrChange")
}

func (w *runWriter) paragraphProperties(mark *atom, base, own *word.Paragraph) properties {
	source := base
	if source == nil {
		source = w.model(mark.block)
	}
	stored, list := paragraphProperties(source), formatting(source)
	if source != own {
		list = w.withoutRevisions(list)
	}
	restyled := w.restyle(list, source, mark.block)
	section := w.section(mark, own)
	if source == own && restyled.xml() == list.xml() && section.xml == stored.get("w:sectPr").xml {
		return stored
	}
	if base != nil && restyled.xml() != list.xml() {
		w.guard(base.Node, nil)
	}
	return restyled.with(paragraphOrder, w.markProperties(source, own), section, w.formatRevision(restyled, base, own))
}

// markProperties returns the w:rPr of a paragraph's mark.
func (w *runWriter) markProperties(source, own *word.Paragraph) property {
	ownMark := paragraphProperties(own).get("w:rPr")
	if own != nil && (w.Track || own == source) {
		ownMark.name = "w:rPr"
		return ownMark
	}
	list := propertiesOf(paragraphProperties(source).get("w:rPr").node).without(markRevisions...).without("w:vanish", "w:specVanish")
	if list = list.with(runOrder, propertiesOf(ownMark.node).only(markRevisions...)...); w.Track {
		list = list.with(runOrder, w.revision(w.part, "w:ins", ""))
	}
	return w.part.holding("w:rPr", list.xml())
}

// section returns the w:sectPr that a paragraph is written with.
func (w *runWriter) section(mark *atom, own *word.Paragraph) property {
	section := property{name: "w:sectPr"}
	var had markdown.ID
	if own != nil && own.Section != nil {
		had = own.Section.ID
	} else if own != nil {
		section.xml = paragraphProperties(own).get("w:sectPr").xml // one that does not count, as in a cell
	}
	switch id := w.blocks[mark.block].Section; {
	case id != had && w.Track:
		w.refuseTracked("a move of a section break")
	case id == "":
	case w.Place != word.InBody || w.IsCell:
		w.refuse(refusal.Placeholder, "leave it in the body, outside any table", "%s is out of place", id)
	default:
		section.xml = w.doc.Objects[id].Node.XML()
	}
	return section
}

// formatRevision returns the w:pPrChange of a paragraph that now has list, which may be an earlier one or none.
func (w *runWriter) formatRevision(list properties, base, own *word.Paragraph) property {
	old := base
	if w.Track {
		old = cmp.Or(own, base)
	}
	earlier := paragraphProperties(old).get("w:pPrChange")
	if earlier.name = "w:pPrChange"; earlier.node.Exists() && (w.writtenParagraphs[old] || old != own) {
		earlier.xml = w.renumbered(earlier.node)
	}
	before := w.withoutRevisions(formatting(old)).xml()
	switch {
	case !w.Track || before == w.withoutRevisions(list).xml():
	case !earlier.node.Exists():
		return w.revision(w.part, "w:pPrChange", w.part.xml("<w:pPr>%s</w:pPr>", before))
	case earlier.node.Attr("w:author") != w.Author:
		w.refuseTracked("a change to a paragraph format that someone else has changed")
	}
	return earlier
}

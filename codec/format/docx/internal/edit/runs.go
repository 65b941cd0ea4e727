package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// A runWriter puts atoms together again.
type runWriter struct {
	*region
	// content is that of the present paragraph.
	content strings.Builder
	open    []*wrap
	// revisions has the wrap of this save's insertions, and that of its deletions.
	revisions map[state]*wrap
	// writtenRuns and writtenParagraphs have given their ids away.
	writtenRuns       map[xmltree.Node]bool
	writtenParagraphs map[*word.Paragraph]bool
}

func (r *region) write() XML {
	w := runWriter{
		region: r, revisions: map[state]*wrap{inserted: {}, deleted: {}},
		writtenRuns: map[xmltree.Node]bool{}, writtenParagraphs: map[*word.Paragraph]bool{},
	}
	w.put(r.lead)
	r.lead = ""
	var out strings.Builder
	var base *word.Paragraph // that of the first atom which is kept
	atoms := r.dropDeleted()
	for len(atoms) > 0 {
		a, n := atoms[0], 1
		for !a.isMark && n < len(atoms) && w.sharesRun(a, atoms[n]) {
			n++
		}
		if first := slices.IndexFunc(atoms[:n], func(a *atom) bool { return a.shows && a.state == kept }); first >= 0 && base == nil {
			base = atoms[first].paragraph
		}
		if a.isMark {
			w.enter(nil)
			out.WriteString(string(w.paragraph(a, cmp.Or(base, a.paragraph), XML(w.content.String()))))
			if w.content.Reset(); a.isLive() {
				base = nil
			}
		} else {
			w.run(atoms[:n])
		}
		atoms = atoms[n:]
	}
	return XML(out.String())
}

// dropDeleted returns the atoms that are written. A control stays even if it loses all its text.
func (r *region) dropDeleted() (atoms []*atom) {
	for _, a := range r.atoms {
		isOwn := slices.ContainsFunc(a.path, func(w *wrap) bool { return w.Wrap != nil && r.isOwnInsertion(w.Node) })
		if a.isMark && a.state == deleted {
			isOwn = r.isOwnInsertion(a.paragraph.Node.Child("w:pPr").Child("w:rPr").Child("w:ins"))
		}
		if a.state != deleted || r.Track && !isOwn {
			atoms = append(atoms, a)
			continue
		}
		for depth, w := range slices.Backward(a.path) {
			if w.name() == "w:sdt" && w.live == 0 {
				w.live++
				atoms = append(atoms, &atom{piece: &word.Piece{Kind: word.Vacancy}, path: a.path[:depth+1]})
				break
			}
		}
	}
	return atoms
}

// standsAlone reports whether an atom is written outside any run, or in one of its own.
func (a *atom) standsAlone() bool {
	if a.state == inserted {
		return a.isMark || a.id != "" && !a.id.IsBreak()
	}
	return !a.run.Exists()
}

func (w *runWriter) sharesRun(a, b *atom) bool {
	if a.isFrozen() && b.isFrozen() && a.piece.Node == b.piece.Node {
		return true
	}
	return !a.standsAlone() && !b.standsAlone() && a.run == b.run && a.format == b.format &&
		(a.state == b.state || !w.Track) && slices.Equal(a.path, b.path)
}

func (w *runWriter) put(xml XML) { w.content.WriteString(string(xml)) }

// enter closes and opens wraps until those of path are open.
func (w *runWriter) enter(path []*wrap) {
	depth := sharedDepth(w.open, path)
	for _, each := range slices.Backward(w.open[depth:]) {
		w.put(each.end)
	}
	for _, each := range path[depth:] {
		w.setTags(each)
		w.put(each.open)
	}
	w.open = path
}

func (w *runWriter) setTags(each *wrap) {
	each.opened++
	switch {
	case each == w.revisions[inserted]:
		each.open, each.end = w.revisionTag(w.part, "w:ins")+">", w.part.xml("</w:ins>")
	case each == w.revisions[deleted]:
		each.open, each.end = w.revisionTag(w.part, "w:del")+">", w.part.xml("</w:del>")
	case each.Wrap == nil:
	case each.opened == 1:
		each.open, each.end = w.patch.Around(each.Node, each.Content)
	case each.isWhole():
		w.refuse(refusal.Structure, "keep its text together", "a content control or a field would be cut in two")
	case each.isInsertion():
		each.open = each.Node.StartTagWith("w:id", w.newID())
	}
}

func (w *runWriter) run(atoms []*atom) {
	a := atoms[0]
	if a.state == inserted && a.standsAlone() {
		w.enter(a.path)
		w.put(w.inserted(w.part, func() XML { return w.insertedObject(a.id) }))
		return
	}
	path := a.path
	if w.Track && a.state != kept {
		path = append(slices.Clip(path), w.revisions[a.state])
	}
	w.enter(path)
	if a.standsAlone() {
		w.put(w.element(a))
		return
	}
	isIntact := a.format == nil && len(atoms) == w.runSizes[a.run] && !slices.ContainsFunc(atoms, func(a *atom) bool { return a.state != kept })
	if isIntact {
		w.put(w.patch.Render(a.run))
		return
	}
	start, end := w.part.xml("<w:r>"), w.part.xml("</w:r>")
	if a.run.Exists() {
		start, end = a.run.StartTag(), a.run.EndTag()
	}
	w.put(start + w.runProperties(a))
	w.runContent(atoms)
	w.put(end)
}

// insertedObject returns the run of a new note's mark, or of an object that comes from elsewhere.
func (w *runWriter) insertedObject(id markdown.ID) XML {
	if w.newNotes[id] != "" {
		return w.newReference(id)
	}
	o := w.object(id)
	if o == nil {
		return ""
	}
	if w.patch != &w.changes.Patch && w.changes.Patch.Touches(o.Node) {
		w.refuseTracked("a move of a box together with a change in it")
	}
	if !o.Run.Exists() {
		return w.patch.Render(o.Node)
	}
	list := propertiesOf(o.Run.Child("w:rPr")).without(markRevisions...)
	return o.Run.StartTag() + w.part.element("w:rPr", list.xml()) + w.patch.Render(o.Node) + o.Run.EndTag()
}

func (w *runWriter) runProperties(a *atom) XML {
	stored := a.run.Child("w:rPr")
	if a.format == nil && !stored.Child("w:rPrChange").Exists() {
		return stored.XML()
	}
	format := cmp.Or(a.format, &runFormat{list: propertiesOf(stored)})
	list := format.list
	if earlier := list.get("w:rPrChange"); earlier.node.Exists() {
		if w.writtenRuns[a.run] {
			earlier.xml = w.renumbered(earlier.node)
		}
		list, w.writtenRuns[a.run] = list.with(runOrder, earlier), true
	} else if format.before != "" {
		list = list.with(runOrder, w.revision(w.part, "w:rPrChange", format.before))
	}
	return w.part.element("w:rPr", list.xml())
}

// isCharacter reports whether an atom is written inside a w:t.
func (a *atom) isCharacter() bool {
	if a.state == inserted {
		return a.isText() && a.char != '\t'
	}
	return a.piece.Kind == word.Characters
}

func (w *runWriter) runContent(atoms []*atom) {
	for i := 0; i < len(atoms); {
		a := atoms[i]
		var text strings.Builder
		for ; i < len(atoms) && atoms[i].isCharacter(); i++ {
			text.WriteRune(atoms[i].stored)
		}
		if text.Len() > 0 {
			w.put(w.textElement(text.String(), a.state == deleted))
			continue
		}
		if i++; i == 1 || !a.isFrozen() || !atoms[i-2].isFrozen() || a.piece.Node != atoms[i-2].piece.Node {
			w.put(w.element(a))
		}
	}
}

func (w *runWriter) textElement(text string, isDeleted bool) XML {
	name, space := "w:t", ""
	if isDeleted {
		name = "w:delText"
	}
	if strings.TrimSpace(text) != text || strings.Contains(text, "  ") {
		space = ` xml:space="preserve"`
	}
	return w.part.xml("<"+name+space+">%s</"+name+">", xmltree.Escape(text))
}

// element returns an atom that is an element of its own.
func (w *runWriter) element(a *atom) XML {
	switch {
	case a.state == deleted:
		return withDeletedText(w.part, a.piece.Node)
	case a.state == kept:
		return w.patch.Render(a.piece.Node)
	case a.char == '\t':
		return w.part.xml("<w:tab/>")
	case a.id == markdown.PageBreak, a.id == markdown.ColumnBreak:
		return w.part.xml("<w:br w:type=%s/>", xmltree.Quote(string(a.id)))
	}
	return w.part.xml("<w:br/>")
}

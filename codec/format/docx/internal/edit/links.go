package edit

import (
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

func isLink(w *wrap) bool { return w.link != "" }

// storedLink returns the target that the atom has where it is.
func (a *atom) storedLink() string {
	for _, w := range slices.Backward(a.path) {
		if isLink(w) {
			return w.link
		}
	}
	if a.field != nil {
		return a.field.Link
	}
	return ""
}

// relink puts each atom into the link that it is written in, or takes it out.
func (r *region) relink() {
	undone := r.undoLinkFields()
	// successors has the link that takes an old one's place, or nil if that is removed.
	successors := map[*wrap]*wrap{}
	var current *wrap
	previous := -1 // the last atom that shows
	for i, a := range r.atoms {
		if !a.isLive() || a.isMark {
			continue
		}
		inUndone := a.field != nil && slices.ContainsFunc(undone, a.field.Within)
		if a.storedLink() == a.link && !inUndone {
			current, previous = nil, i
			continue
		}
		if a.state == kept {
			if r.guard(a.place(), nil); r.Track {
				r.refuseTracked("a change to the link of existing text")
			}
		}
		var old *wrap
		if at := slices.IndexFunc(a.path, isLink); at >= 0 {
			old = a.path[at]
		}
		switch {
		case a.link == "":
			current = nil
		case current == nil || current.link != a.link:
			current = r.newLink(a.link, old)
		default:
			for _, hidden := range r.atoms[previous+1 : i] {
				hidden.path = withLink(hidden.path, current)
			}
		}
		a.path, successors[old], previous = withLink(a.path, current), current, i
	}
	r.countLive()
	r.releaseHidden(successors)
}

func (r *region) countLive() {
	for _, a := range r.atoms {
		for _, w := range a.path {
			if a.isLive() {
				w.live++
			}
		}
	}
}

// releaseHidden takes what does not show out of the links that have lost all their text.
func (r *region) releaseHidden(successors map[*wrap]*wrap) {
	if r.Track {
		return
	}
	for _, a := range r.atoms {
		for _, w := range a.path {
			if _, known := successors[w]; !known && isLink(w) && a.shows && a.state == deleted {
				successors[w] = nil
			}
		}
	}
	for _, a := range r.atoms {
		if at := slices.IndexFunc(a.path, isLink); at >= 0 && !a.isLive() && a.path[at].live == 0 {
			if successor, changed := successors[a.path[at]]; changed {
				a.path = withLink(a.path, successor)
			}
		}
	}
}

// undoLinkFields deletes the marks of each HYPERLINK field that has text with another link. That text is linked anew.
func (r *region) undoLinkFields() (undone []*word.Field) {
	for _, a := range r.atoms {
		if !a.isLive() || a.isMark || a.field == nil || a.field.Link == "" || a.storedLink() == a.link {
			continue
		}
		for f := a.field; f != nil; f = f.Outer {
			if f.Code != word.HyperlinkField || slices.Contains(undone, f) {
				continue
			}
			if undone = append(undone, f); len(r.nodes) == 0 || !r.holds(f) {
				r.refuse(refusal.Structure, useWord, "this link is a field that spans paragraphs")
			}
		}
	}
	for _, a := range r.atoms {
		if a.piece != nil && isFieldPart(a.piece.Node) && slices.Contains(undone, a.field) {
			a.state = deleted
		}
	}
	return undone
}

// withLink returns a path with link, which may be nil, in the place of its own. A link cannot lie inside a revision.
func withLink(path []*wrap, link *wrap) []*wrap {
	at := slices.IndexFunc(path, isLink)
	path = slices.DeleteFunc(slices.Clone(path), isLink)
	if link == nil {
		return path
	}
	if at < 0 {
		for at = len(path); at > 0 && path[at-1].isInsertion(); {
			at--
		}
	}
	return slices.Insert(path, at, link)
}

// newLink returns a w:hyperlink. It keeps the tip and the frame of one that it replaces.
func (r *region) newLink(target string, replaced *wrap) *wrap {
	var attributes XML
	if anchor, ok := strings.CutPrefix(target, "#"); ok && anchor != "" {
		attributes = r.part.xml(" w:anchor=%s", xmltree.Quote(anchor))
	} else {
		attributes = r.relate(target)
	}
	if replaced != nil && replaced.name() == "w:hyperlink" {
		for _, name := range [...]string{"w:tgtFrame", "w:tooltip", "w:history"} {
			if value := replaced.Node.Attr(name); value != "" {
				attributes += r.part.xml(" "+name+"=%s", xmltree.Quote(value))
			}
		}
	}
	return &wrap{link: target, open: r.part.xml("<w:hyperlink %s>", attributes[1:]), end: r.part.xml("</w:hyperlink>")}
}

// relate returns the attribute that leads to a URL. Old relationships may be shared, so none is changed.
func (r *region) relate(url string) XML {
	p := r.part
	if p.links[url] == "" {
		id, err := r.changes.RelateToURL(p.Part, p.relationshipURI()+"/hyperlink", url)
		r.check(err)
		p.links[url] = id
	}
	if prefix := p.root.Prefix("r"); prefix != "" {
		return XML(" "+prefix+":id=") + xmltree.Quote(p.links[url])
	}
	return " xmlns:r=" + xmltree.Quote(p.relationshipURI()) + " r:id=" + xmltree.Quote(p.links[url])
}

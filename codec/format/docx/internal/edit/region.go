package edit

import (
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/align"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// A region is the old paragraphs of a group while they are turned into its new
// blocks. Paragraph marks are atoms like any other, so a split is the insertion
// of one and a join its deletion. A new block is a region with no old paragraph.
type region struct {
	*storyEdit
	group align.Group
	// nodes are the elements that the result replaces.
	nodes []xmltree.Node
	// atoms end with a mark.
	atoms []*atom

	paths    map[*word.Wrap][]*wrap
	runSizes map[xmltree.Node]int
}

func (s *storyEdit) newRegion(g align.Group) *region {
	return &region{storyEdit: s, group: g, paths: map[*word.Wrap][]*wrap{}, runSizes: map[xmltree.Node]int{}}
}

// rewrite returns the paragraphs that show the new blocks.
func (r *region) rewrite() XML {
	if r.checkLength(); r.err != nil {
		return ""
	}
	if r.explode(); r.err != nil {
		return ""
	}
	if written := r.written(); len(r.atoms) == 0 {
		r.atoms = written
	} else {
		r.merge(written)
	}
	r.deleteExposedBlanks()
	r.checkFrozen()
	r.checkComments()
	r.fillControls()
	r.relink()
	r.deleteEmptiedFields()
	r.reformat()
	r.guardChanges()
	if r.err != nil {
		return ""
	}
	return r.write()
}

func (r *region) checkLength() {
	g := r.group
	for _, blocks := range [...][]markdown.Block{r.Text[g.Old:][:g.OldCount], r.blocks[g.New:][:g.NewCount]} {
		var length int64
		for i := range blocks {
			for _, span := range blocks[i].Spans {
				length += int64(max(utf8.RuneCountInString(span.Text), 1))
			}
		}
		if length > r.Longest {
			r.refuse(refusal.TooLarge, "raise --max-markdown-chars", "a paragraph of more than %d characters cannot be edited", r.Longest)
		}
	}
}

// lines yields the atoms up to each mark that ends a new block, with that mark.
func (r *region) lines() iter.Seq2[*markdown.Block, []*atom] {
	return func(yield func(*markdown.Block, []*atom) bool) {
		start := 0
		for i, a := range r.atoms {
			if a.isMark && a.isLive() && a.char == 0 {
				if !yield(&r.blocks[a.block], r.atoms[start:i+1]) {
					return
				}
				start = i + 1
			}
		}
	}
}

// deleteExposedBlanks deletes the blanks that were hidden at a paragraph's end, and would now show.
func (r *region) deleteExposedBlanks() {
	wasCode := r.group.OldCount > 0 && r.Text[r.group.Old].Kind == markdown.Code
	for b, atoms := range r.lines() {
		atoms = atoms[:len(atoms)-1]
		first, last := slices.IndexFunc(atoms, (*atom).isLive), len(atoms)-1
		for last >= 0 && !atoms[last].isLive() {
			last--
		}
		for i, a := range atoms {
			if !a.blank {
				continue
			}
			staysHidden := (i < first || i > last) && !a.isMark && markdown.IsBlank(a.char, a.piece.Format)
			if b.Kind == markdown.Code {
				staysHidden = i > last || i < first && wasCode
			}
			if !staysHidden {
				a.state = deleted
			}
		}
	}
}

// checkFrozen refuses unless ruby and the like is kept as it is, or deleted as a whole.
func (r *region) checkFrozen() {
	last := map[xmltree.Node]int{}
	for i, a := range r.atoms {
		if !a.isFrozen() {
			continue
		}
		before, seen := last[a.piece.Node]
		last[a.piece.Node] = i
		changed := a.isLive() && a.wanted != a.shown
		if changed || seen && (before != i-1 || r.atoms[before].state != a.state || r.atoms[before].link != a.link) {
			r.refuseFrozen()
		}
	}
}

func (r *region) refuseFrozen() {
	r.refuse(refusal.Structure, "keep or remove that text as a whole, or "+useWord, "text that has a reading (ruby), or is stored in several forms, cannot be rewritten")
}

// checkComments refuses the tracked removal of just a comment. Its mark can only be deleted along with text.
func (r *region) checkComments() {
	textDeleted := false
	for _, a := range r.atoms {
		if a.isText() && a.shows {
			textDeleted = a.state == deleted || a.state == inserted && textDeleted
		}
		if r.Track && a.state == deleted && !textDeleted && a.piece != nil && word.KindOfReference(a.piece.Node) == word.Comment {
			r.refuseTracked("the removal of a comment")
		}
	}
}

// deleteEmptiedFields deletes the fields whose whole result is deleted, or Word would bring the text back.
func (r *region) deleteEmptiedFields() {
	hadText, hasText := map[*word.Field]bool{}, map[*word.Field]bool{}
	for _, a := range r.atoms {
		for f := a.field; f != nil && a.shows; f = f.Outer {
			hadText[f], hasText[f] = true, hasText[f] || a.isLive()
		}
	}
	for _, a := range r.atoms {
		for f := a.field; f != nil && a.piece != nil && !a.shows; f = f.Outer {
			if hadText[f] && !hasText[f] && f.Code != word.FormTextField && r.holds(f) && isFieldPart(a.piece.Node) {
				a.state = deleted
			}
		}
	}
}

func isFieldPart(n xmltree.Node) bool { return n.Name() == "w:fldChar" || n.Name() == "w:instrText" }

// holds reports whether both ends of a field are in the region.
func (r *region) holds(f *word.Field) bool {
	return f.Last != nil && !f.First.Node.Precedes(r.nodes[0]) && !r.nodes[len(r.nodes)-1].Precedes(f.Last.Node)
}

// guardChanges checks each change against locks and protection, and notices those to computed fields.
func (r *region) guardChanges() {
	var last *atom
	for _, a := range r.atoms {
		unchanged := a.state == kept && a.format == nil
		if unchanged || a.paragraph == nil || last != nil && last.field == a.field && last.place() == a.place() {
			continue
		}
		last = a
		r.guard(a.place(), a.field)
		for f := a.field; f != nil && a.shows; f = f.Outer {
			r.noticeField(f.Marks[0], f.Code)
		}
		for _, w := range a.path {
			if w.name() == "w:fldSimple" {
				r.noticeField(w.Node, w.Code)
			}
		}
	}
}

package edit

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

type state uint8

const (
	kept state = iota
	deleted
	inserted
)

// An atom is one character, object, hidden element or paragraph mark.
type atom struct {
	// piece is nil for a paragraph mark and for what is inserted.
	piece *word.Piece
	// char is the character that shows, and stored the one in the XML. A line's end in a fenced block is '\n'.
	char, stored rune
	id           markdown.ID
	isMark       bool
	// shows reports that it is in the text, and blank that it would be if it were not at a paragraph's end.
	shows, blank bool
	state        state
	// filled reports that it is in a control which no longer shows its placeholder.
	filled bool

	// shown is its format in the old text, and wanted and link are as in the new.
	shown, wanted markdown.Format
	link          string
	// block is the new block that a mark ends a line of.
	block int

	// paragraph is the old one whose properties it had, or whose mark it is. It is nil in a new block.
	// home is the one that it is stored in, which is another if that has a deleted mark.
	paragraph, home *word.Paragraph
	path            []*wrap
	field           *word.Field
	// run is the one that it was in, or takes its properties from. It has those, unless format is set.
	run    xmltree.Node
	format *runFormat
	// like is the old atom that an inserted one takes its properties from, or nil.
	like *atom
}

// isLive reports whether the atom shows in the new text.
func (a *atom) isLive() bool { return a.shows && a.state != deleted }

func (a *atom) isText() bool { return a.char != 0 && a.char != '\n' }

func (a *atom) isFrozen() bool { return a.piece != nil && a.piece.Kind == word.Frozen }

// fieldMark returns "begin", "separate" or "end" for a w:fldChar.
func (a *atom) fieldMark() string {
	if a.piece == nil || a.piece.Node.Name() != "w:fldChar" || a.field == nil {
		return ""
	}
	return a.piece.Node.Attr("w:fldCharType")
}

// A wrap is an element around runs, of the document or new.
type wrap struct {
	// Wrap is nil for a new one, which has its tags in open and end.
	*word.Wrap
	open, end XML
	// link is set if the wrap itself is one.
	link string
	// opened counts the times that it has been written, and live the atoms in it that show.
	opened, live int
}

func (w *wrap) name() string {
	if w.Wrap == nil {
		return ""
	}
	return w.Node.Name()
}

func (w *wrap) isInsertion() bool { return w.Wrap != nil && word.IsInsertion(w.Node) }

// isWhole reports whether the wrap must not be cut in two.
func (w *wrap) isWhole() bool {
	return w.name() == "w:sdt" || w.name() == "w:fldSimple" && w.link == ""
}

func (r *region) pathOf(w *word.Wrap) []*wrap {
	if w == nil {
		return nil
	}
	if r.paths[w] == nil {
		own := &wrap{Wrap: w}
		if w.Node.Name() == "w:hyperlink" || w.Code == word.HyperlinkField {
			own.link = w.Link
		}
		r.paths[w] = append(slices.Clip(r.pathOf(w.Outer)), own)
	}
	return slices.Clip(r.paths[w])
}

// explode takes the old blocks apart, with what lies between their paragraphs.
func (r *region) explode() {
	var previous *word.Paragraph
	for i := r.group.Old; i < r.group.Old+r.group.OldCount; i++ {
		paragraphs, text, first := r.Blocks[i].Paragraphs, &r.Text[i], len(r.atoms)
		for at, p := range paragraphs {
			if previous != nil {
				r.explodeBetween(previous, p)
			}
			// A paragraph whose mark is deleted has the properties of the one that it runs into.
			for at+1 < len(paragraphs) && paragraphs[at].MarkDeleted {
				at++
			}
			mark := r.explodeParagraph(p, paragraphs[at], text.Kind == markdown.Code)
			if mark.shows = p == paragraphs[at]; mark.shows && text.Kind == markdown.Code && at+1 < len(paragraphs) {
				mark.char = '\n'
			}
			previous = p
		}
		markShown(r.atoms[first:len(r.atoms)-1], text)
	}
}

// explodeBetween takes in what a join passes over. An empty paragraph is left where it is, unless the join is tracked.
func (r *region) explodeBetween(from, to *word.Paragraph) {
	between := r.Paragraphs[from.Index+1 : to.Index]
	for n := from.Node.Next(); n != to.Node; n = n.Next() {
		switch {
		case len(between) > 0 && n == between[0].Node:
			if p := between[0]; r.Track || len(p.Pieces) > 0 || p.MarkDeleted {
				first := len(r.atoms)
				if mark := r.explodeParagraph(p, to, false); !p.MarkDeleted {
					mark.state = deleted
				}
				markShown(r.atoms[first:len(r.atoms)-1], &markdown.Block{})
			}
			between = between[1:]
		case isRangeMark(n), n.Name() == "w:proofErr":
			r.nodes, r.atoms = append(r.nodes, n), append(r.atoms, &atom{piece: &word.Piece{Node: n}, paragraph: to})
		default:
			r.refuse(refusal.Structure, "keep these paragraphs apart", "paragraphs cannot be joined across the edge of a content control or a box")
			return
		}
	}
}

// explodeParagraph returns the paragraph's mark.
func (r *region) explodeParagraph(p, owner *word.Paragraph, inFence bool) *atom {
	if p.Node.Name() != "w:p" {
		r.refuse(refusal.Structure, useWord, "this text is stored outside any paragraph")
	}
	count := 1
	for i := range p.Pieces {
		count += max(utf8.RuneCountInString(p.Pieces[i].Text), 1)
	}
	atoms := make([]atom, 0, count)
	for i := range p.Pieces {
		piece := &p.Pieces[i]
		a := atom{piece: piece, paragraph: owner, home: p, path: r.pathOf(piece.Wrap), field: piece.Field, run: piece.Run, link: piece.Link()}
		before := len(atoms)
		for _, char := range piece.Text {
			if a.char, a.stored, a.shows = char, char, true; char == '\n' || char == '\r' {
				a.char = ' '
			}
			atoms = append(atoms, a)
		}
		if a.shows = piece.Kind == word.Shown; a.shows && inFence {
			a.char = '\n'
		} else if a.shows {
			a.id = piece.Object.ID
		}
		if piece.Text == "" {
			atoms = append(atoms, a)
		}
		r.runSizes[piece.Run] += len(atoms) - before
	}
	atoms = append(atoms, atom{isMark: true, paragraph: p})
	for i := range atoms {
		r.atoms = append(r.atoms, &atoms[i])
	}
	r.nodes = append(r.nodes, p.Node)
	return &atoms[len(atoms)-1]
}

// markShown hides the blanks at the ends of a block's atoms, and gives the others their format in the text.
func markShown(atoms []*atom, text *markdown.Block) {
	showing := slices.DeleteFunc(slices.Clone(atoms), func(a *atom) bool { return !a.shows })
	var lead int
	if text.Kind == markdown.Code {
		var code strings.Builder
		for _, a := range showing {
			code.WriteRune(a.char)
		}
		_, lead = markdown.TrimCode(code.String())
	} else {
		for lead < len(showing) && showing[lead].isText() && markdown.IsBlank(showing[lead].char, showing[lead].piece.Format) {
			lead++
		}
	}
	end := lead
	for _, span := range text.Spans {
		count := 1
		if span.ID == "" {
			count = utf8.RuneCountInString(span.Text)
		}
		for _, a := range showing[end : end+count] {
			a.shown = span.Format
		}
		end += count
	}
	for _, a := range slices.Concat(showing[:lead], showing[end:]) {
		a.shows, a.blank = false, true
	}
}

// written returns the atoms of the new blocks, the last mark included.
func (r *region) written() (atoms []*atom) {
	// A fenced block that was one paragraph with line breaks stays one.
	breaks := slices.ContainsFunc(r.atoms, func(a *atom) bool { return a.shows && a.char == '\n' && !a.isMark })
	for j := r.group.New; j < r.group.New+r.group.NewCount; j++ {
		count := 1
		for _, span := range r.blocks[j].Spans {
			count += max(utf8.RuneCountInString(span.Text), 1)
		}
		block := make([]atom, 0, count)
		for _, span := range r.blocks[j].Spans {
			a := atom{id: span.ID, shows: true, state: inserted, wanted: span.Format, link: span.Link, block: j}
			if span.ID != "" {
				block = append(block, a)
				continue
			}
			for _, char := range span.Text {
				a.char, a.stored, a.isMark = char, char, char == '\n' && !breaks
				block = append(block, a)
			}
		}
		block = append(block, atom{isMark: true, shows: true, state: inserted, block: j})
		for i := range block {
			atoms = append(atoms, &block[i])
		}
	}
	return atoms
}

// Package markdown is the text side of a document: a model of what the view
// shows, and its spelling in GFM. What [Write] spells, [Parse] reads back.
//
// The model is flat, as a document is: a [Text] has blocks, a [Block] has spans,
// and a [Span] has a set of formats. So all spellings of one text give one model,
// which [Normalize] settles and [Difference] compares. Notes, boxes and headers are
// asides, kept by their [ID]. Write escapes a character only if the line would not
// parse back without that, which it asks the parser itself where there is doubt.
package markdown

import (
	"iter"
	"strings"
)

// Text is a whole view.
type Text struct {
	Body []Block
	// Asides are the notes, boxes, nested tables, headers and footers, by their ID.
	Asides map[ID]*Aside
	// Margins are the IDs of the headers and footers, in their order.
	Margins []ID
}

// Aside is content that stands apart from its mark.
type Aside struct {
	// Author is set for a comment.
	Author string
	Blocks []Block
	Line   int
}

// Kind is what a block is.
type Kind uint8

// The kinds of blocks.
const (
	Paragraph Kind = iota
	Heading
	Item
	Quote
	// Code has one span, in which newlines divide the lines.
	Code
	Rule
	Table
)

// Block is a paragraph of some kind, a fenced block or a table. Lists are flat: each item is a block.
type Block struct {
	Kind Kind
	// Ordered marks an item that is written with its Number.
	Ordered bool
	Number  int
	// Level counts from 1 for a heading and from 0 for an item. Parse gives an
	// item the number of items that it is nested in.
	Level int
	// Label is a computed number that is not written as Number.
	Label string
	Spans []Span
	// Section is the break that ends the paragraph, if any.
	Section ID
	Rows    []Row

	// Line is where the block starts, and Indent the column of an item's marker.
	Line, Indent int
}

// Row is a row of a table. All rows of a parsed table have as many cells as the first.
type Row struct {
	Cells []Cell
	Line  int
}

// Merge says which neighbour covers a cell. It is the content of the cell's placeholder.
type Merge string

// The values of [Cell.Merge].
const (
	Unmerged  Merge = ""
	FromLeft  Merge = "<"
	FromAbove Merge = "^"
)

// Cell holds blocks of the kind [Paragraph].
type Cell struct {
	Merge  Merge
	Blocks []Block
}

// Format is a set of the character formats that show.
type Format uint8

// The formats, in the order in which their markers nest.
const (
	Bold Format = 1 << iota
	Italic
	Strike
	Underline
	Raised
	Lowered
	Monospace
)

// Span is characters that are alike, or one thing that has no text form.
type Span struct {
	// Text is the characters, or a picture's alt text.
	Text string
	// ID is empty for characters.
	ID     ID
	Link   string
	Format Format
}

// ID names what has no text form: "^7" a note, "#1a2b" a picture, and any other
// the placeholder with that content, such as "box 1a2b".
type ID string

// The IDs that may be written any number of times.
const (
	LineBreak   ID = "\n"
	PageBreak   ID = "page"
	ColumnBreak ID = "column"
)

// divider stands between a cell's paragraphs while they are one line.
const divider ID = "\n\n"

// A label's ID is labelPrefix and its text. It is written "⟦#text⟧".
const labelPrefix = "\n#"

// IsBreak reports whether id is a line, page or column break.
func (id ID) IsBreak() bool { return id == LineBreak || id == PageBreak || id == ColumnBreak }

// IsNote reports whether id is the mark of a footnote, an endnote or a comment.
func (id ID) IsNote() bool { return strings.HasPrefix(string(id), "^") }

// IsPicture reports whether id is a picture's.
func (id ID) IsPicture() bool { return strings.HasPrefix(string(id), "#") }

// Is reports whether id is a placeholder of one of the kinds, such as "box".
func (id ID) Is(kinds ...string) bool {
	word, _, hasMore := strings.Cut(string(id), " ")
	for _, kind := range kinds {
		if word == kind && hasMore {
			return true
		}
	}
	return false
}

// IsMargin reports whether id is a header's or a footer's.
func (id ID) IsMargin() bool { return id.Is("header", "footer") }

// HasAside reports whether content belongs to id.
func (id ID) HasAside() bool { return id.IsNote() || id.Is("box", "table", "header", "footer") }

// String returns the mark as it is written.
func (id ID) String() string {
	switch {
	case id == LineBreak:
		return "<br>"
	case id == divider:
		return "<p>"
	case id.IsNote():
		return "[" + string(id) + "]"
	case id.IsPicture():
		return "![](" + string(id) + ")"
	}
	return "⟦" + strings.TrimPrefix(string(id), "\n") + "⟧"
}

// Plain returns text as a placeholder, a label or an alt text can hold it.
func Plain(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	return strings.ReplaceAll(strings.ReplaceAll(text, "⟦", "[["), "⟧", "]]")
}

// Leaves yields the blocks that are no tables, those in cells included.
func Leaves(blocks []Block) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		for i := range blocks {
			if blocks[i].Kind != Table && !yield(&blocks[i]) {
				return
			}
			for _, row := range blocks[i].Rows {
				for _, cell := range row.Cells {
					for j := range cell.Blocks {
						if !yield(&cell.Blocks[j]) {
							return
						}
					}
				}
			}
		}
	}
}

// HasText reports whether blocks, or the asides of their marks, have any character but spaces.
func (t *Text) HasText(blocks []Block) bool {
	for b := range Leaves(blocks) {
		for _, s := range b.Spans {
			if s.ID == "" && strings.TrimSpace(s.Text) != "" {
				return true
			}
			if aside := t.Asides[s.ID]; aside != nil && !s.ID.IsNote() && t.HasText(aside.Blocks) {
				return true
			}
		}
	}
	return false
}

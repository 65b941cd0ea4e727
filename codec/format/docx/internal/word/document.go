// Package word reads a WordprocessingML package. It gives the text that the view
// shows, and for each block of that text the XML that it comes from.
//
// A [Story] is any sequence of blocks: the body, a cell, a note, a header or a box.
// A [Paragraph] is flattened into pieces, hidden ones included, and each [Piece]
// knows its run, the wraps around that run and the field that it is in. That is all
// that package edit needs to put the paragraph together again. What has no text
// form is an [Object], which the text names by its ID.
package word

import (
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Document is a package that has been read. It does not change.
type Document struct {
	Package *opc.Package
	Main    *opc.Part
	// Related are the relationships of the main part.
	Related   opc.Relationships
	Signed    bool
	Settings  Settings
	Styles    *Styles
	Numbering *Numbering

	Text *markdown.Text
	Body *Story
	// Objects are all that the text names by an ID, but for breaks.
	Objects map[markdown.ID]*Object
	// Roots are the root elements of the parts that have stories.
	Roots []xmltree.Node
	// Warnings name what the view leaves out because it is damaged.
	Warnings []string
}

// Place is the kind of container that a story is in. A cell's story has its table's.
type Place uint8

// The places.
const (
	InBody Place = iota
	InNote
	InMargin
	InBox
)

// Story is a sequence of blocks: the body, a cell, a note, a header or a box.
type Story struct {
	Part *opc.Part
	// Containers are the elements that hold the blocks: one, but for a group of boxes.
	Containers []xmltree.Node
	Place      Place
	IsCell     bool
	// IsTwin marks the second copy of a box, and all inside that.
	IsTwin bool

	// Blocks has the source of each block of Text.
	Blocks []Block
	Text   []markdown.Block
	// Paragraphs are all of the story's own, the ones that do not show included.
	Paragraphs []*Paragraph
}

// Block is the source of a block of the text. It has one of three.
type Block struct {
	// Paragraphs are several for a fenced block, and where a tracked change has deleted paragraph marks.
	Paragraphs []*Paragraph
	Table      *Table
	// Object is one that stands between paragraphs.
	Object *Object
}

// Nodes returns the block's elements.
func (b Block) Nodes() []xmltree.Node {
	switch {
	case b.Table != nil:
		return []xmltree.Node{b.Table.Node}
	case b.Object != nil:
		return []xmltree.Node{b.Object.Node}
	}
	nodes := make([]xmltree.Node, len(b.Paragraphs))
	for i, p := range b.Paragraphs {
		nodes[i] = p.Node
	}
	return nodes
}

// Last returns the paragraph whose properties the block has, or nil.
func (b Block) Last() *Paragraph {
	if len(b.Paragraphs) == 0 {
		return nil
	}
	return b.Paragraphs[len(b.Paragraphs)-1]
}

// Table has the rows that show.
type Table struct {
	Node xmltree.Node
	Rows []Row
}

// Row has a story for each column, or nil where no cell starts.
type Row struct {
	Node  xmltree.Node
	Cells []*Story
}

// Paragraph is a w:p.
type Paragraph struct {
	Node   xmltree.Node
	Pieces []Piece
	// Index is its place in its story's Paragraphs.
	Index int
	Style *Style

	// Kind and Level are what its properties make it, if it has text and is not in a cell.
	Kind  markdown.Kind
	Level int
	// List is nil if it has no number or bullet, and ListLevel is its w:ilvl.
	List      *List
	ListLevel int
	Bordered  bool
	// MarkDeleted reports that a tracked change joins it to the next.
	MarkDeleted bool
	// Shows reports that it is part of a block.
	Shows bool
	// Section is the break that it ends with, or nil.
	Section *Object
	// OpenField is the innermost field that goes on after it.
	OpenField *Field
}

// PieceKind is what a piece is to the view.
type PieceKind uint8

// The kinds of pieces.
const (
	// Hidden does not show: a bookmark, a field's code, a deletion.
	Hidden PieceKind = iota
	// Characters are the content of a w:t.
	Characters
	// Character is an element that stands for one, such as w:tab.
	Character
	// Frozen is text that cannot be edited, such as ruby. Several pieces may share its Node.
	Frozen
	// Shown is an Object or a break.
	Shown
	// Vacancy is the inside of a wrap that has nothing in it. It has no Node.
	Vacancy
)

// Piece is a leaf of a paragraph.
type Piece struct {
	Kind   PieceKind
	Format markdown.Format
	// Run is absent for a piece that lies between runs.
	Node, Run xmltree.Node
	Text      string
	Object    *Object
	Wrap      *Wrap
	// Field is the innermost field that the piece is a part of.
	Field *Field
}

// Link returns the target of the link that the piece is in, or "".
func (p *Piece) Link() string {
	switch {
	case p.Wrap != nil && p.Wrap.Link != "":
		return p.Wrap.Link
	case p.Field != nil:
		return p.Field.Link
	}
	return ""
}

// Wrap is an element around runs: a link, a control, an insertion, a smart tag.
type Wrap struct {
	Outer *Wrap
	// Content is the element that has the runs. It is Node or a child of it.
	Node, Content xmltree.Node
	// Link is its own target, or that of a link around it.
	Link string
	// Code is the instruction of a simple field.
	Code FieldCode
}

// Field is a field whose begin and end are marks in runs.
type Field struct {
	Outer *Field
	Code  FieldCode
	// Link is its own target, or that of a field around it.
	Link string
	// First and Last have its begin and its end. Last is nil if it has no end.
	First, Last *Paragraph
	// Marks are its w:fldChar and w:instrText elements.
	Marks []xmltree.Node
}

// Within reports whether f is outer or lies inside it. All lies within nil.
func (f *Field) Within(outer *Field) bool {
	for f != outer && f != nil {
		f = f.Outer
	}
	return f == outer
}

// Object is what the text names by an ID.
type Object struct {
	ID markdown.ID
	// Alt is a picture's alt text.
	Alt  string
	Part *opc.Part
	// Node stands where the mark does, in Run if that exists.
	Node, Run xmltree.Node
	// Uses counts its marks.
	Uses int
	// Stories hold its content: one, and one more for each further copy of a box.
	Stories []*Story
	// Twin is its counterpart in the second copy of the box that it is in.
	Twin *Object
	// IsBlock marks one that stands between paragraphs.
	IsBlock bool
}

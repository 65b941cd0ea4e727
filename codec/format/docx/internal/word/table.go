package word

import (
	"slices"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// cellCost is about the memory that a cell takes, whether it is stored or only filled in.
const cellCost = 32

func (r *storyReader) addTable(n xmltree.Node) {
	rows := slices.DeleteFunc(Inside(n, "w:tr"), func(row xmltree.Node) bool { return row.Child("w:trPr").Child("w:del").Exists() })
	if len(rows) == 0 {
		return
	}
	if !r.IsCell {
		r.add(r.table(n, rows))
		return
	}
	o := r.name("table", "", n, xmltree.Node{}, n.Child("w:tblPr"), n.Child("w:tblGrid"))
	if o == nil {
		return
	}
	source, text := r.table(n, rows)
	r.addStory(o, &Story{Part: r.Part, Place: r.Place, IsTwin: r.IsTwin, Blocks: []Block{source}, Text: []markdown.Block{text}})
	r.addObject(o)
}

// Inside returns the rows of a table or the cells of a row, through controls and the like.
func Inside(parent xmltree.Node, name string) (found []xmltree.Node) {
	walkShown(parent, func(n xmltree.Node) bool {
		if n.Name() == name {
			found = append(found, n)
			return false
		}
		return n.Name() != "w:p"
	})
	return found
}

func (r *storyReader) table(n xmltree.Node, rows []xmltree.Node) (Block, markdown.Block) {
	table, text := &Table{Node: n, Rows: make([]Row, len(rows))}, make([]markdown.Row, len(rows))
	stored := 0
	for i, node := range rows {
		row, cells := &table.Rows[i], &text[i].Cells
		row.Node = node
		fill := func(n int, merge markdown.Merge) {
			if r.room -= int64(n) * cellCost; r.room >= 0 {
				row.Cells, *cells = append(row.Cells, make([]*Story, n)...), append(*cells, slices.Repeat([]markdown.Cell{{Merge: merge}}, n)...)
			}
		}
		fill(count(Value(node.Child("w:trPr"), "w:gridBefore")), markdown.Unmerged)
		for _, cell := range Inside(node, "w:tc") {
			story := r.story(Story{Part: r.Part, Place: r.Place, IsCell: true, IsTwin: r.IsTwin}, cell)
			row.Cells, *cells = append(row.Cells, story), append(*cells, markdown.Cell{Merge: mergeOf(cell.Child("w:tcPr")), Blocks: story.Text})
			fill(max(count(Value(cell.Child("w:tcPr"), "w:gridSpan"))-1, 0), markdown.FromLeft)
		}
		stored += len(*cells)
	}
	r.room -= int64(len(rows)*markdown.Columns(text)-stored) * cellCost
	return Block{Table: table}, markdown.Block{Kind: markdown.Table, Rows: text}
}

func mergeOf(properties xmltree.Node) markdown.Merge {
	continues := func(name string) bool { return properties.Child(name).Exists() && Value(properties, name) != "restart" }
	switch {
	case continues("w:hMerge"):
		return markdown.FromLeft
	case continues("w:vMerge"):
		return markdown.FromAbove
	}
	return markdown.Unmerged
}

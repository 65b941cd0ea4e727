package edit

import (
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/align"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

const keepColumns = "keep the columns, ⟦<⟧ and ⟦^⟧ as they are, or " + useWord

// A tableEdit turns the rows of one table into new ones.
type tableEdit struct {
	*storyEdit
	table     *word.Table
	old, rows []markdown.Row
}

func (s *storyEdit) editTable(table *word.Table, old, rows []markdown.Row) {
	if markdown.Columns(old) != markdown.Columns(rows) {
		s.refuse(refusal.Structure, keepColumns, "the table has %d columns, not %d", markdown.Columns(old), markdown.Columns(rows))
		return
	}
	// Rows come and go in a layout of their own.
	t := tableEdit{s.newStoryEdit(s.Story, nil), table, old, rows}
	groups := t.align()
	t.checkVerticalMerges(groups)
	origins := slices.Repeat([]*align.Group{nil}, len(rows))
	grouped := make([]bool, len(old))
	for i, g := range groups {
		origins[g.New], grouped[g.Old] = &groups[i], true
	}
	above, template := -1, 0 // the old row that stays above, and the one that the row above comes from
	var pending []output
	for j, g := range origins {
		if s.line = rows[j].Line; s.err != nil {
			return
		}
		switch {
		case g == nil:
			pending = append(pending, output{xml: s.inserted(s.part, func() XML { return t.buildRow(&rows[j], template) }), line: s.line})
			continue
		case g.Moved:
			xml := t.relocate([]xmltree.Node{table.Rows[g.Old].Node}, false, func() { t.editRow(g.Old, &rows[j]) })
			pending = append(pending, output{xml: xml, line: rows[j].Line})
		default:
			t.removeRows(above+1, g.Old, grouped)
			t.placeRows(pending, above, g.Old)
			t.editRow(g.Old, &rows[j])
			pending, above = nil, g.Old
		}
		template = g.Old
	}
	t.removeRows(above+1, len(old), grouped)
	t.placeRows(pending, above, len(old))
	t.dropEmptyWrappers()
}

func wordsOfRow(row *markdown.Row) align.Words {
	return align.WordsOf([]markdown.Block{{Kind: markdown.Table, Rows: []markdown.Row{*row}}})
}

func (t *tableEdit) align() []align.Group {
	sequences := align.Sequences{
		OldWords: func(i int) align.Words { return wordsOfRow(&t.old[i]) },
		NewWords: func(j int) align.Words { return wordsOfRow(&t.rows[j]) },
		// A like row with other merges is paired in order to be refused.
		CanPair: func(p align.Pair, alike bool) bool { return alike || sameMerges(&t.old[p.Old], &t.rows[p.New]) },
	}
	for i := range t.old {
		item := align.Item{Key: t.old[i].Key(), Weight: 1}
		if t.continues(i) || t.continues(i+1) {
			item.Weight = immovable
		}
		sequences.Old = append(sequences.Old, item)
	}
	for j := range t.rows {
		sequences.New = append(sequences.New, align.Item{Key: t.rows[j].Key()})
	}
	return sequences.Groups()
}

func sameMerges(old, row *markdown.Row) bool {
	for column, cell := range row.Cells {
		if cell.Merge != old.Cell(column).Merge {
			return false
		}
	}
	return true
}

// continues reports whether an old row has a cell that is merged with the one above.
func (t *tableEdit) continues(i int) bool {
	return i < len(t.old) && slices.ContainsFunc(t.old[i].Cells, func(c markdown.Cell) bool { return c.Merge == markdown.FromAbove })
}

// checkVerticalMerges refuses unless merged rows stay together, or go together.
func (t *tableEdit) checkVerticalMerges(groups []align.Group) {
	now := slices.Repeat([]int{-1}, len(t.old))
	for _, g := range groups {
		now[g.Old] = g.New
	}
	for i := 1; i < len(t.old); i++ {
		upper, lower := now[i-1], now[i]
		if t.continues(i) && max(upper, lower) >= 0 && (upper < 0 || lower != upper+1) {
			t.line = t.rows[max(upper, lower)].Line
			t.refuse(refusal.Structure, "keep the rows that ⟦^⟧ joins together, or "+useWord, "this edit of rows cuts a vertically merged cell")
		}
	}
}

func (t *tableEdit) removeRows(from, to int, grouped []bool) {
	for i := from; i < to; i++ {
		if !grouped[i] {
			t.guardRemoval(t.table.Rows[i].Node)
			t.remove(t.table.Rows[i].Node, false)
		}
	}
}

// placeRows puts rows between two old ones, either of which may be out of range.
func (t *tableEdit) placeRows(rows []output, above, below int) {
	var next xmltree.Node
	if below < len(t.old) {
		next = t.table.Rows[below].Node
	}
	for _, row := range rows {
		anchor, put := t.outside(t.table.Rows[0].Node, xmltree.Node{}), t.patch.Before
		if above >= 0 {
			anchor, put = t.outside(t.table.Rows[above].Node, next), t.patch.After
		}
		t.line = row.line
		t.guard(anchor.Parent(), nil)
		put(anchor, row.xml)
	}
}

func (t *tableEdit) editRow(i int, row *markdown.Row) {
	if !sameMerges(&t.old[i], row) {
		t.refuse(refusal.Structure, keepColumns, "the merged cells of this row have changed")
	}
	stories := t.table.Rows[i].Cells
	for column, cell := range row.Cells {
		t.line = row.Line
		switch {
		case slices.EqualFunc(t.old[i].Cell(column).Blocks, cell.Blocks, func(a, b markdown.Block) bool { return sameBlock(&a, &b) }):
		case column >= len(stories) || stories[column] == nil:
			t.refuse(refusal.Structure, keepColumns, "this row has no cell of its own in column %d", column+1)
		default:
			t.editStory(stories[column], cell.Blocks)
		}
	}
}

// fits reports whether a new row can have the cells of an old one.
func (t *tableEdit) fits(row *markdown.Row, i int) bool {
	stories := t.table.Rows[i].Cells
	for column, cell := range row.Cells {
		covered := t.old[i].Cell(column).Merge == markdown.FromLeft
		isAbsent := column >= len(stories) || stories[column] == nil
		if covered != (cell.Merge == markdown.FromLeft) || cell.Merge == markdown.FromAbove || isAbsent && len(cell.Blocks) > 0 {
			return false
		}
	}
	return true
}

// modelRow returns the old row nearest to one that has the cells of a new row, preferring those above, or -1.
func (t *tableEdit) modelRow(row *markdown.Row, near int) int {
	for i := near; i >= 0; i-- {
		if t.fits(row, i) {
			return i
		}
	}
	for i := near + 1; i < len(t.old); i++ {
		if t.fits(row, i) {
			return i
		}
	}
	return -1
}

func (t *tableEdit) buildRow(row *markdown.Row, near int) XML {
	i := t.modelRow(row, near)
	if i < 0 {
		t.refuse(refusal.Structure, keepColumns, "a new row must have the merged cells of an old one, and no ⟦^⟧")
		return ""
	}
	model := t.table.Rows[i]
	content := t.part.element("w:tblPrEx", propertiesOf(model.Node.Child("w:tblPrEx")).without("w:tblPrExChange").xml())
	list := propertiesOf(model.Node.Child("w:trPr")).without("w:ins", "w:trPrChange", "w:cnfStyle", "w:hidden")
	// Rows that repeat on each page are the first ones, so only one between two of them can be such.
	if near+1 >= len(t.old) || !t.table.Rows[near+1].Node.Child("w:trPr").Child("w:tblHeader").Exists() {
		list = list.without("w:tblHeader")
	}
	content += t.part.element("w:trPr", list.xml())
	for column, story := range model.Cells {
		if story != nil {
			list := propertiesOf(story.Containers[0].Child("w:tcPr")).without("w:vMerge", "w:cnfStyle", "w:cellIns", "w:cellDel", "w:cellMerge", "w:tcPrChange")
			content += t.part.element("w:tc", t.part.element("w:tcPr", list.xml())+t.buildCell(story, row, column))
		}
	}
	return t.part.xml("<w:tr>%s</w:tr>", content)
}

func (s *storyEdit) buildCell(model *word.Story, row *markdown.Row, column int) XML {
	s.line = row.Line
	return s.newStoryEdit(model, row.Cells[column].Blocks).buildAll()
}

func (s *storyEdit) buildTable(rows []markdown.Row) XML {
	const textWidth, mostColumns = 9000, 63 // in twentieths of a point; Word opens no wider table
	columns := markdown.Columns(rows)
	if columns > mostColumns {
		s.refuse(refusal.Structure, "divide the table", "a table can have at most %d columns", mostColumns)
		return ""
	}
	width := number(textWidth / columns)
	model := &word.Story{Part: s.Part, Place: s.Place, IsCell: true, IsTwin: s.IsTwin}
	var content strings.Builder
	for i := range rows {
		var cells XML
		if i == 0 {
			cells = s.part.xml("<w:trPr><w:tblHeader/></w:trPr>")
		}
		for column, cell := range rows[i].Cells {
			if s.line = rows[i].Line; cell.Merge != markdown.Unmerged {
				s.refuse(refusal.Structure, "leave the cell empty, and merge it in a word processor", "a new table cannot have merged cells")
			}
			cells += s.part.xml(`<w:tc><w:tcPr><w:tcW w:w=%s w:type="dxa"/></w:tcPr>%s</w:tc>`, width, s.buildCell(model, &rows[i], column))
		}
		content.WriteString(string(s.part.element("w:tr", cells)))
	}
	return s.part.xml(`<w:tbl><w:tblPr><w:tblStyle w:val=%s/><w:tblW w:w="0" w:type="auto"/></w:tblPr><w:tblGrid>%s</w:tblGrid>%s</w:tbl>`,
		xmltree.Quote(s.style(tableStyle)), XML(strings.Repeat(string(s.part.xml("<w:gridCol w:w=%s/>", width)), columns)), XML(content.String()))
}

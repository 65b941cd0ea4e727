package markdown

import (
	"bytes"
	"slices"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// A tableNode has a block for each row, and in that a block for each cell.
type tableNode struct {
	ownBlock
	// columns is the number of cells in the delimiter row, and 0 if that is missing.
	columns int
}

// tableFinder turns the end of a paragraph into a table.
type tableFinder struct{}

func (tableFinder) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source, lines := reader.Source(), paragraph.Source()
	if len(lines) < 2 {
		return
	}
	delimiter := slices.IndexFunc(lines, func(line text.Segment) bool { return isDelimiterRow(line, source) })
	if isDelimiterRow(lines[1], source) { // the first row's cells may be dashes too
		delimiter = 1
	}
	first := max(delimiter-1, 0)
	if delimiter < 0 && slices.ContainsFunc(lines, func(line text.Segment) bool { return !isPiped(line, source) }) {
		return
	}
	for first > 0 && isPiped(lines[first-1], source) {
		first--
	}
	table := &tableNode{}
	table.Init(table)
	table.SetPos(lines[first].Start)
	for i := first; i < len(lines); i++ {
		cells := splitRow(lines[i], source)
		if i == delimiter {
			table.columns = len(cells)
			continue
		}
		row := newBlock(table, lines[i].Start)
		for _, content := range cells {
			if cell := newBlock(row, content.Start); !content.IsEmpty() {
				cell.AppendSource(content)
			}
		}
	}
	paragraph.Parent().InsertAfter(paragraph, table)
	if first == 0 {
		paragraph.Parent().RemoveChild(paragraph)
		return
	}
	lines[first-1] = lines[first-1].TrimRightSpace(source)
	paragraph.SetSource(lines[:first])
}

func newBlock(parent ast.Node, pos int) *ownBlock {
	b := &ownBlock{}
	b.Init(b)
	b.SetPos(pos)
	parent.AppendChild(b)
	return b
}

func isPiped(line text.Segment, source []byte) bool {
	row := bytes.TrimSpace(line.Bytes(source))
	return len(row) > 1 && row[0] == '|' && row[len(row)-1] == '|'
}

func isDelimiterRow(line text.Segment, source []byte) bool {
	row := line.Bytes(source)
	if len(bytes.Trim(row, "|-: \t\n")) > 0 || bytes.IndexByte(row, '|') < 0 {
		return false
	}
	cells := splitRow(line, source)
	for _, cell := range cells {
		dashes := bytes.TrimSuffix(bytes.TrimPrefix(cell.Bytes(source), []byte(":")), []byte(":"))
		if len(dashes) == 0 || len(bytes.Trim(dashes, "-")) > 0 {
			return false
		}
	}
	return len(cells) > 0
}

func splitRow(line text.Segment, source []byte) (cells []text.Segment) {
	line = line.TrimLeftSpace(source).TrimRightSpace(source)
	start := line.Start
	if !line.IsEmpty() && source[start] == '|' {
		start++
	}
	for start < line.Stop {
		end := start
		for end < line.Stop && (source[end] != '|' || source[end-1] == '\\') {
			end++
		}
		cells = append(cells, text.NewSegment(start, end).TrimLeftSpace(source).TrimRightSpace(source))
		start = end + 1
	}
	return cells
}

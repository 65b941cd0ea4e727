package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
)

// Parse reads a text that is valid UTF-8 and has no control characters but tabs
// and line ends. view is the text that it was made from, if any. Its errors are
// of type [*refusal.Error].
func Parse(source, view []byte) (*Text, error) {
	source = hideOpeners(bytes.TrimPrefix(source, []byte("\uFEFF")))
	if bytes.IndexByte(source, '\r') >= 0 {
		source = bytes.ReplaceAll(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	c := converter{spanReader: spanReader{source: source, wraps: &wraps{view: view}}, text: &Text{Asides: map[ID]*Aside{}}, line: 1}
	c.text.Body = c.story(blockParser().Parse(source).FirstChild())
	if c.err != nil {
		return nil, c.err
	}
	return c.text, nil
}

// A converter turns goldmark's blocks into ours.
type converter struct {
	spanReader
	text *Text
	// line is that of the offset counted.
	line, counted int
	// emptyCells counts the cells that were added to short rows.
	emptyCells int
	// author is where the next paragraph's "⟦by …⟧" goes, at the start of a definition.
	author *string
	err    *refusal.Error
}

func (c *converter) fail(err *refusal.Error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *converter) lineOf(n ast.Node) int {
	pos := n.Pos()
	if p, ok := n.(*ast.Paragraph); ok && len(p.Source()) > 0 { // goldmark gives one of a single line no Pos
		pos = p.Source()[0].Start
	}
	if pos = min(pos, len(c.source)); pos > c.counted {
		c.line, c.counted = c.line+bytes.Count(c.source[c.counted:pos], []byte("\n")), pos
	}
	return c.line
}

// story returns the blocks from first to its last sibling.
func (c *converter) story(first ast.Node) []Block {
	blocks := c.blocks(nil, first, Paragraph)
	var indents []int // of the items that the next one may be nested in
	for i := range blocks {
		if blocks[i].Kind != Item {
			indents = indents[:0]
			continue
		}
		for len(indents) > 0 && blocks[i].Indent < indents[len(indents)-1]+len("- ") {
			indents = indents[:len(indents)-1]
		}
		blocks[i].Level, indents = len(indents), append(indents, blocks[i].Indent)
	}
	return blocks
}

// blocks appends the blocks from first on. plain is the kind that a paragraph has there.
func (c *converter) blocks(out []Block, first ast.Node, plain Kind) []Block {
	for node := first; node != nil; node = node.NextSibling() {
		b := Block{Kind: plain, Line: c.lineOf(node)}
		switch n := node.(type) {
		case *ast.Paragraph:
			out = c.paragraph(out, b, c.read(n))
		case *ast.Heading:
			b.Kind, b.Level = Heading, n.Level
			out = c.paragraph(out, b, c.read(n))
		case *itemNode:
			rest := n.FirstChild()
			if ast.IsParagraph(rest) {
				b.Kind, b.Ordered, b.Number, b.Indent = Item, n.ordered, n.number, n.indent
				out, rest = c.paragraph(out, b, c.read(rest)), rest.NextSibling()
			}
			out = c.blocks(out, rest, plain)
		case *ast.ThematicBreak:
			out = append(out, Block{Kind: Rule, Line: b.Line})
		case *ast.CodeBlock:
			if code, _ := TrimCode(restoreOpeners(n.Value.Str(c.source))); code != "" {
				out = append(out, Block{Kind: Code, Spans: []Span{{Text: code}}, Line: b.Line})
			}
		case *ast.Blockquote:
			out = c.quote(out, n, b.Line)
		case *definitionNode:
			aside := c.aside(n.id, b.Line)
			if ast.IsParagraph(n.FirstChild()) {
				c.author = &aside.Author
			}
			aside.Blocks = c.story(n.FirstChild())
		case *tableNode:
			if rows := c.rows(n); len(rows) > 0 {
				out = append(out, Block{Kind: Table, Rows: rows, Line: b.Line})
			}
		}
	}
	return out
}

func (c *converter) quote(out []Block, n *ast.Blockquote, line int) []Block {
	if first := n.FirstChild(); ast.IsParagraph(first) {
		if spans := c.read(first); len(spans) == 1 && spans[0].ID.HasAside() && !spans[0].ID.IsNote() && spans[0].Link == "" {
			c.aside(spans[0].ID, line).Blocks = c.story(first.NextSibling())
			return out
		}
	}
	return c.blocks(out, n.FirstChild(), Quote)
}

func (c *converter) aside(id ID, line int) *Aside {
	if c.text.Asides[id] != nil {
		c.fail(refusal.Newf(refusal.Placeholder, line, "the content of %s is given twice", id).WithHint("remove one of the two"))
	}
	if id.IsMargin() {
		c.text.Margins = append(c.text.Margins, id)
	}
	c.text.Asides[id] = &Aside{Line: line}
	return c.text.Asides[id]
}

// paragraph appends b with its spans, unless nothing of it would show.
func (c *converter) paragraph(out []Block, b Block, spans []Span) []Block {
	spans = trim(spans)
	if c.author != nil && len(spans) > 0 && spans[0].ID.Is("by") {
		*c.author, spans = strings.TrimPrefix(string(spans[0].ID), "by "), trim(spans[1:])
	}
	c.author = nil
	if len(spans) > 0 && strings.HasPrefix(string(spans[0].ID), labelPrefix) {
		b.Label, spans = string(spans[0].ID[len(labelPrefix):]), spans[1:]
		if len(spans) > 0 && spans[0].ID == "" {
			spans[0].Text = strings.TrimPrefix(spans[0].Text, " ")
		}
	}
	if last := len(spans) - 1; last >= 0 && spans[last].ID.Is("section") {
		b.Section, spans = spans[last].ID, spans[:last]
	}
	for _, s := range spans {
		switch {
		case s.ID == unclosed:
			c.fail(refusal.Newf(refusal.Placeholder, b.Line, "a ⟦ has no ⟧").WithHint(`restore the placeholder, or write \⟦ for the character`))
		case s.ID.Is("section"):
			c.fail(refusal.Newf(refusal.Placeholder, b.Line, "%s does not end its paragraph", s.ID).WithHint("put a blank line after it"))
		case strings.HasPrefix(string(s.ID), "\n") && s.ID != LineBreak:
			c.fail(refusal.Newf(refusal.Placeholder, b.Line, "%.60s is out of place", s.ID).WithHint("remove it"))
		}
	}
	if b.Spans = Normalize(spans); len(b.Spans) == 0 {
		if b.Section == "" {
			return out
		}
		b = Block{Section: b.Section, Line: b.Line}
	}
	return append(out, b)
}

func (c *converter) rows(table *tableNode) (rows []Row) {
	if table.columns == 0 {
		c.fail(refusal.Newf(refusal.Structure, c.line, "the table has no line such as | --- | --- |").
			WithHint("put that line after the first row, and leave no blank line between rows"))
	}
	c.inCell = true
	defer func() { c.inCell = false }()
	for n := range table.Children() {
		row := Row{Line: c.lineOf(n)}
		if cells := n.ChildCount(); cells > table.columns || len(rows) == 0 && cells < table.columns {
			c.fail(refusal.Newf(refusal.Structure, row.Line, "the row has %d cells, and the table %d columns", cells, table.columns).
				WithHint(`columns cannot be added or removed; write \| for the character`))
		}
		if c.emptyCells += table.columns - n.ChildCount(); c.emptyCells > len(c.source) {
			c.fail(refusal.Newf(refusal.Structure, row.Line, "too many cells are left out").WithHint("give each row all its cells"))
		}
		if c.err != nil {
			return nil
		}
		row.Cells = make([]Cell, 0, table.columns)
		for cell := range n.Children() {
			row.Cells = append(row.Cells, c.cell(c.read(cell), row.Line))
		}
		row.Cells = row.Cells[:table.columns]
		rows = append(rows, row)
	}
	return rows
}

func (c *converter) cell(spans []Span, line int) (cell Cell) {
	for _, m := range [...]Merge{FromLeft, FromAbove} {
		if len(spans) > 0 && spans[0].ID == mergeID(m) && cell.Merge == Unmerged {
			cell.Merge, spans = m, spans[1:]
		}
	}
	for len(spans) > 0 {
		end := slices.IndexFunc(spans, func(s Span) bool { return s.ID == divider })
		if end < 0 {
			end = len(spans)
		}
		cell.Blocks = c.paragraph(cell.Blocks, Block{Line: line}, spans[:end:end])
		spans = spans[min(end+1, len(spans)):]
	}
	return cell
}

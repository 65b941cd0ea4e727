package markdown

import (
	"strconv"
	"strings"
)

// Write spells a text, and sets the Line and Indent of all that is in it.
func Write(t *Text) []byte {
	const markup = 8 // a guess for each span, which spares a long view most of its copies
	size := 0
	for b := range Leaves(t.Body) {
		for i := range b.Spans {
			size += len(b.Spans[i].Text) + len(b.Spans[i].Link) + markup
		}
	}
	w := writer{text: t, out: make([]byte, 0, size+size/16), written: map[ID]bool{}}
	for _, id := range t.Margins {
		w.aside(id)
		w.line("")
	}
	if w.blocks(t.Body); len(t.Body) > 0 {
		w.line("")
	}
	return w.out
}

type writer struct {
	text  *Text
	out   []byte
	lines int
	// prefix starts each line, and firstPrefix, if set, only the next.
	prefix, firstPrefix string
	written             map[ID]bool
	inline              inlineWriter
}

func (w *writer) line(parts ...string) {
	prefix := w.prefix
	if w.firstPrefix != "" {
		prefix, w.firstPrefix = w.firstPrefix, ""
	}
	if len(parts) == 1 && parts[0] == "" {
		prefix = strings.TrimRight(prefix, " ")
	}
	w.out = append(w.out, prefix...)
	for _, part := range parts {
		w.out = append(w.out, part...)
	}
	w.out = append(w.out, '\n')
	w.lines++
}

// blocks writes blank lines between blocks, and none after the last.
func (w *writer) blocks(blocks []Block) {
	unexplained := 0 // the first block whose asides have not been written
	for start := 0; start < len(blocks); {
		if start > 0 {
			w.line("")
		}
		end := start + 1
		if blocks[start].Kind == Item {
			for end < len(blocks) && blocks[end].Kind == Item {
				end++
			}
			w.list(blocks[start:end])
		} else {
			w.block(&blocks[start])
		}
		// A list that starts two levels deep would be read as part of a definition before it.
		if start = end; end == len(blocks) || blocks[end].Kind != Item || blocks[end].Level < 2 {
			w.asidesOf(blocks[unexplained:end])
			unexplained = end
		}
	}
}

func (w *writer) asidesOf(blocks []Block) {
	for b := range Leaves(blocks) {
		for _, s := range b.Spans {
			if s.ID != "" && w.text.Asides[s.ID] != nil && !w.written[s.ID] {
				w.line("")
				w.aside(s.ID)
			}
		}
	}
}

func (w *writer) block(b *Block) {
	b.Line = w.lines + 1
	switch b.Kind {
	case Heading:
		w.line("###### "[6-b.Level:], escapeHeadingEnd(w.inline.spell(spansOf(b, nil), false)))
	case Quote:
		w.line("> ", w.paragraph(b))
	case Code:
		code := b.Spans[0].Text
		fence := strings.Repeat("`", max(3, longestRun(code, '`')+1))
		w.line(fence)
		for line := range strings.SplitSeq(code, "\n") {
			w.line(line)
		}
		w.line(fence)
	case Rule:
		w.line("---")
	case Table:
		w.table(b.Rows)
	default:
		line := w.paragraph(b)
		if len(w.out) == 0 && strings.HasPrefix(line, "\uFEFF") { // at the very start it would be taken for a BOM
			w.line("")
			b.Line++
		}
		w.line(line)
	}
}

func (w *writer) paragraph(b *Block) string {
	return escapeStart(w.inline.spell(spansOf(b, nil), false))
}

// spansOf appends all that a block has in its line.
func spansOf(b *Block, spans []Span) []Span {
	if spans == nil && b.Label == "" && b.Section == "" {
		return b.Spans
	}
	if b.Label != "" {
		spans = append(spans, Span{ID: ID(labelPrefix + b.Label)}, Span{Text: " "})
	}
	spans = append(spans, b.Spans...)
	if b.Section != "" {
		spans = append(spans, Span{ID: b.Section})
	}
	return spans
}

func (w *writer) list(items []Block) {
	// An item is indented to its parent's text, and by two more for each level that is skipped.
	type parent struct{ level, textColumn int }
	parents := []parent{{-1, 0}}
	for i := range items {
		b := &items[i]
		for parents[len(parents)-1].level >= b.Level {
			parents = parents[:len(parents)-1]
		}
		above := parents[len(parents)-1]
		marker := "- "
		if b.Ordered {
			marker = strconv.Itoa(b.Number) + ". "
		}
		b.Line, b.Indent = w.lines+1, above.textColumn+2*(b.Level-above.level-1)
		parents = append(parents, parent{b.Level, b.Indent + len(marker)})
		text := w.paragraph(b)
		if isRule(marker + text) {
			text = `\` + text
		}
		w.line(strings.Repeat(" ", b.Indent), marker, text)
	}
}

func (w *writer) table(rows []Row) {
	columns := Columns(rows)
	for i := range rows {
		rows[i].Line = w.lines + 1
		parts := []string{"|"}
		for _, cell := range rows[i].Cells {
			parts = append(parts, " ", w.cell(cell), " |")
		}
		w.line(append(parts, strings.Repeat("  |", columns-len(rows[i].Cells)))...)
		if i == 0 {
			w.line("|", strings.Repeat(" --- |", columns))
		}
	}
}

// Columns returns the number of cells in the longest row.
func Columns(rows []Row) int {
	columns := 1
	for _, row := range rows {
		columns = max(columns, len(row.Cells))
	}
	return columns
}

func (w *writer) cell(cell Cell) string {
	var spans []Span
	if cell.Merge != Unmerged {
		spans = append(spans, Span{ID: mergeID(cell.Merge)})
	}
	for i := range cell.Blocks {
		if i > 0 {
			spans = append(spans[:len(spans):len(spans)], Span{ID: divider})
		}
		cell.Blocks[i].Line = w.lines + 1
		spans = spansOf(&cell.Blocks[i], spans)
	}
	return strings.ReplaceAll(w.inline.spell(spans, true), "|", `\|`)
}

// mergeID keeps "⟦^⟧" from being taken for a note's mark.
func mergeID(m Merge) ID { return ID("\n" + m) }

func (w *writer) aside(id ID) {
	aside, outer := w.text.Asides[id], w.prefix
	w.written[id], aside.Line = true, w.lines+1
	blocks := aside.Blocks
	lead := id.String()
	if id.IsNote() {
		w.prefix, lead = outer+"    ", lead+":"
		if aside.Author != "" {
			lead += " ⟦by " + aside.Author + "⟧"
		}
		// Any other block would not be read as such in the middle of a line.
		if w.firstPrefix = outer + lead + " "; len(blocks) == 0 || blocks[0].Kind != Paragraph {
			w.line("")
			lead = ""
		}
	} else {
		w.prefix = outer + "> "
		w.line(lead)
		lead = ""
	}
	if lead == "" && len(blocks) > 0 {
		w.line("")
	}
	w.blocks(blocks)
	w.prefix = outer
}

package markdown

import (
	"slices"
	"strconv"
	"strings"
)

// Keys has a key for each block. Keys are equal for blocks that are written alike,
// numbers, labels and an item's level and marker aside.
func Keys(blocks ...Block) []string {
	keys := make([]string, len(blocks))
	var scratch []byte
	for i := range blocks {
		scratch = blocks[i].appendKey(scratch[:0])
		keys[i] = string(scratch)
	}
	return keys
}

// Control characters divide the parts of a key, since no text has them.
func (b *Block) appendKey(key []byte) []byte {
	key = append(key, 0, byte(b.Kind))
	if b.Kind == Heading {
		key = strconv.AppendInt(key, int64(b.Level), 10)
	}
	for _, s := range b.Spans {
		key = append(append(key, 1, byte(s.Format)), s.Text...)
		key = append(append(key, 2), s.ID...)
		key = append(append(key, 3), s.Link...)
	}
	for _, row := range b.Rows {
		key = row.appendKey(append(key, 4))
	}
	return append(append(key, 5), b.Section...)
}

// Key is equal for rows that are written alike, labels aside.
func (r *Row) Key() string { return string(r.appendKey(nil)) }

func (r *Row) appendKey(key []byte) []byte {
	for i, cell := range r.Cells {
		if cell.Merge != Unmerged || len(cell.Blocks) > 0 {
			key = append(strconv.AppendInt(append(key, 6), int64(i), 10), cell.Merge...)
		}
		for j := range cell.Blocks {
			key = cell.Blocks[j].appendKey(key)
		}
	}
	return key
}

// Cell returns the cell in a column, which is empty beyond the end of a short row.
func (r *Row) Cell(column int) Cell {
	if column >= len(r.Cells) {
		return Cell{}
	}
	return r.Cells[column]
}

// Difference returns the line of want at which got first says something else, or
// 0. Numbers, labels and IDs do not count, since a save may change them, nor do
// headers without text, which do not show. numbers reports that a number or a label differs.
func Difference(want, got *Text) (line int, numbers bool) {
	c := comparison{want: want, got: got, seen: map[ID]bool{}}
	wantMargins, gotMargins := want.marginsWithText(), got.marginsWithText()
	if len(wantMargins) != len(gotMargins) {
		return 1, false
	}
	for i, id := range wantMargins {
		if !c.asides(id, gotMargins[i]) {
			return max(c.line, 1), false
		}
	}
	if !c.blocks(want.Body, got.Body) {
		return max(c.line, 1), false
	}
	return 0, c.numbers
}

func (t *Text) marginsWithText() []ID {
	ids := slices.DeleteFunc(slices.Clone(t.Margins), func(id ID) bool { return !t.HasText(t.Asides[id].Blocks) })
	slices.SortFunc(ids, func(a, b ID) int {
		if len(a) != len(b) && a[0] == b[0] {
			return len(a) - len(b)
		}
		return strings.Compare(string(a), string(b))
	})
	return ids
}

type comparison struct {
	want, got *Text
	seen      map[ID]bool
	line      int
	numbers   bool
}

func (c *comparison) asides(want, got ID) bool {
	a, b := c.want.Asides[want], c.got.Asides[got]
	if a == nil || b == nil || c.seen[want] {
		return (a == nil) == (b == nil)
	}
	c.seen[want], c.line = true, a.Line
	return a.Author == b.Author && c.blocks(a.Blocks, b.Blocks)
}

func (c *comparison) blocks(want, got []Block) bool {
	var wantLevels, gotLevels Nesting
	for len(want) > 0 && len(got) > 0 {
		a, b := &want[0], &got[0]
		if c.line = a.Line; a.Kind != b.Kind || wantLevels.Depth(a) != gotLevels.Depth(b) {
			return false
		}
		if a.Kind == Code {
			var wantCode, gotCode []string
			wantCode, want = codeLines(want)
			gotCode, got = codeLines(got)
			if !slices.Equal(wantCode, gotCode) {
				return false
			}
			continue
		}
		if !c.block(a, b) {
			return false
		}
		want, got = want[1:], got[1:]
	}
	if len(want) > 0 {
		c.line = want[0].Line
	}
	return len(want) == len(got)
}

// Nesting follows the levels of a list, block by block.
type Nesting []int

// Depth returns the number of items that b is nested in. A level that is skipped does not count.
func (n *Nesting) Depth(b *Block) int {
	if b.Kind != Item {
		*n = (*n)[:0]
		return 0
	}
	for len(*n) > 0 && (*n)[len(*n)-1] >= b.Level {
		*n = (*n)[:len(*n)-1]
	}
	*n = append(*n, b.Level)
	return len(*n) - 1
}

// codeLines takes the fenced blocks at the start as one, as they show once
// nothing is between them. The blanks at their ends may then show too, and do not count.
func codeLines(blocks []Block) (lines []string, rest []Block) {
	for rest = blocks; len(rest) > 0 && rest[0].Kind == Code; rest = rest[1:] {
		for line := range strings.SplitSeq(rest[0].Spans[0].Text, "\n") {
			if line = strings.TrimRight(line, " \t"); line != "" {
				lines = append(lines, line)
			}
		}
	}
	return lines, rest
}

func (c *comparison) block(a, b *Block) bool {
	c.numbers = c.numbers || a.Number != b.Number || a.Label != b.Label
	switch {
	case a.Kind == Heading && a.Level != b.Level, (a.Section == "") != (b.Section == ""):
		return false
	case a.Ordered != b.Ordered && a.Label == "" && b.Label == "":
		return false
	case len(a.Spans) != len(b.Spans), len(a.Rows) != len(b.Rows), Columns(a.Rows) != Columns(b.Rows):
		return false
	}
	for i, s := range a.Spans {
		t := b.Spans[i]
		if c.line = a.Line; s.Text != t.Text || s.Format != t.Format || s.Link != t.Link || kindOf(s.ID) != kindOf(t.ID) {
			return false
		}
		if s.ID.HasAside() && !c.asides(s.ID, t.ID) {
			return false
		}
	}
	for i, row := range a.Rows {
		for column := range max(len(row.Cells), len(b.Rows[i].Cells)) {
			x, y := row.Cell(column), b.Rows[i].Cell(column)
			if c.line = row.Line; x.Merge != y.Merge || !c.blocks(x.Blocks, y.Blocks) {
				return false
			}
		}
	}
	return true
}

func kindOf(id ID) ID {
	if id.IsNote() || id.IsPicture() {
		return id[:1]
	}
	kind, _, _ := strings.Cut(string(id), " ")
	return ID(kind)
}

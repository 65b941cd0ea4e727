package docx_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	md "github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// A mutator makes random edits to a document's text, such as a person would.
type mutator struct {
	*md.Text
	r *rand.Rand
	// words counts those that it has made up.
	words int
}

// A mutation reports false if it found nothing to work on.
type mutation struct {
	name  string
	apply func(*mutator) bool
}

func mutations() []mutation {
	return []mutation{
		{"replace a word", inWords(func(m *mutator, s md.Span) []md.Span { s.Text = m.word(); return []md.Span{s} })},
		{"add words", inWords(func(m *mutator, s md.Span) []md.Span {
			s.Text += " " + awkward(m.r) + " " + m.word()
			return []md.Span{s}
		})},
		{"delete a word", inWords(func(*mutator, md.Span) []md.Span { return nil })},
		{"replace a word everywhere", (*mutator).replaceEverywhere},
		{"add a break", inWords(func(_ *mutator, s md.Span) []md.Span { return []md.Span{s, {ID: md.LineBreak, Link: s.Link}} })},
		{"toggle a format", inWords(func(m *mutator, s md.Span) []md.Span {
			s.Format = s.Format&^md.Lowered ^ pick(m.r, md.Bold, md.Italic, md.Strike, md.Underline, md.Raised, md.Monospace)
			return []md.Span{s}
		})},
		{"link a word", inWords(func(m *mutator, s md.Span) []md.Span {
			s.Link = pick(m.r, "https://example.net/?a&b", "#top")
			return []md.Span{s}
		})},
		{"change a link", inSpan(func(s md.Span) bool { return s.Link != "" }, func(m *mutator, s *md.Span) { s.Link = pick(m.r, "", "https://example.net/new") })},
		{"change alt text", inSpan(func(s md.Span) bool { return s.ID.IsPicture() }, func(_ *mutator, s *md.Span) { s.Text = "new <alt>" })},
		{"delete a mark", inSpan(func(s md.Span) bool { return s.ID != "" }, func(_ *mutator, s *md.Span) { *s = md.Span{} })},
		{"add a footnote", (*mutator).addFootnote},
		{"add a paragraph", addBlocks(func(m *mutator) []md.Block { return []md.Block{m.block(md.Paragraph, 0)} })},
		{"add a heading", addBlocks(func(m *mutator) []md.Block { return []md.Block{m.block(md.Heading, 1+m.r.IntN(6))} })},
		{"add another block", addBlocks(func(m *mutator) []md.Block { return []md.Block{m.block(pick(m.r, md.Quote, md.Code, md.Rule), 0)} })},
		{"add a list", addBlocks(func(m *mutator) []md.Block {
			items := []md.Block{m.block(md.Item, 0), m.block(md.Item, 1), m.block(md.Item, 0)}
			items[0].Ordered, items[0].Number = m.r.IntN(2) == 0, 1
			items[2].Ordered, items[2].Number = items[0].Ordered, 2
			return items
		})},
		{"add a table", addBlocks(func(m *mutator) []md.Block {
			model := md.Row{Cells: make([]md.Cell, 2)}
			return []md.Block{{Kind: md.Table, Rows: []md.Row{m.rowLike(model), m.rowLike(model)}}}
		})},
		{"delete a block", atBlock(func(b md.Block) bool { return b.Section == "" }, func(_ *mutator, blocks []md.Block, i int) []md.Block {
			return slices.Delete(blocks, i, i+1)
		})},
		{"delete several blocks", atBlock(isProse, func(m *mutator, blocks []md.Block, i int) []md.Block {
			end := i + m.r.IntN(len(blocks)-i)
			return slices.Concat(blocks[:i], slices.DeleteFunc(slices.Clone(blocks[i:end]), func(b md.Block) bool { return b.Section == "" }), blocks[end:])
		})},
		{"rewrite a paragraph", atBlock(isProse, func(m *mutator, blocks []md.Block, i int) []md.Block {
			blocks[i].Spans = m.block(md.Paragraph, 0).Spans
			return blocks
		})},
		{"copy a paragraph", atBlock(isProse, func(m *mutator, blocks []md.Block, i int) []md.Block {
			b := blocks[i]
			b.Spans, b.Section = slices.DeleteFunc(slices.Clone(b.Spans), func(s md.Span) bool { return s.ID != "" }), ""
			return slices.Insert(blocks, m.r.IntN(len(blocks)+1), b)
		})},
		{"move a block", atBlock(func(md.Block) bool { return true }, func(m *mutator, blocks []md.Block, i int) []md.Block { return move(m.r, blocks, i) })},
		{"move and edit", atBlock(isProse, func(m *mutator, blocks []md.Block, i int) []md.Block {
			blocks[i].Spans = append(slices.Clone(blocks[i].Spans), md.Span{Text: " " + m.word()})
			return move(m.r, blocks, i)
		})},
		{"split", atBlock(func(b md.Block) bool { return isProse(b) && len(inPieces(b.Spans)) > 2 }, (*mutator).split)},
		{"join", atBlock(func(b md.Block) bool { return isProse(b) && b.Section == "" }, join)},
		{"change the kind", atBlock(isProse, func(m *mutator, blocks []md.Block, i int) []md.Block {
			like := pick(m.r, md.Block{}, md.Block{Kind: md.Heading, Level: 1 + m.r.IntN(3)}, md.Block{Kind: md.Item}, md.Block{Kind: md.Item, Ordered: true, Number: 1}, md.Block{Kind: md.Quote})
			like.Spans, like.Section = blocks[i].Spans, blocks[i].Section
			blocks[i] = like
			return blocks
		})},
		{"add an item", atBlock(isItem, func(m *mutator, blocks []md.Block, i int) []md.Block {
			item := blocks[i]
			item.Spans, item.Section = m.block(md.Item, 0).Spans, ""
			return slices.Insert(blocks, i+1, item)
		})},
		{"indent an item", atBlock(isItem, func(m *mutator, blocks []md.Block, i int) []md.Block {
			blocks[i].Level = min(max(blocks[i].Level+pick(m.r, -1, 1), 0), 8)
			return blocks
		})},
		{"add a row", inTable(func(m *mutator, rows []md.Row, i int) []md.Row { return slices.Insert(rows, i+1, m.rowLike(rows[i])) })},
		{"delete a row", inTable(func(_ *mutator, rows []md.Row, i int) []md.Row { return slices.Delete(rows, i, min(i+1, len(rows)-1)) })},
		{"move a row", inTable(func(m *mutator, rows []md.Row, i int) []md.Row { return move(m.r, rows, i) })},
		{"add to a cell", inTable(func(m *mutator, rows []md.Row, i int) []md.Row {
			if cells := rows[i].Cells; len(cells) > 0 && cells[len(cells)-1].Merge == md.Unmerged {
				cells[len(cells)-1].Blocks = append(cells[len(cells)-1].Blocks, m.block(md.Paragraph, 0))
			}
			return rows
		})},
	}
}

func newMutator(t testing.TB, stored []byte, seed uint64) *mutator {
	t.Helper()
	pkg, err := opc.Open(stored, docx.DefaultMaxBytes)
	if err != nil {
		t.Fatal(err)
	}
	content, err := word.Read(pkg, docx.DefaultMaxBytes)
	if err != nil {
		t.Fatal(err)
	}
	return &mutator{Text: content.Text, r: rand.New(rand.NewPCG(seed, 3))}
}

// written returns the edited text.
func (m *mutator) written() string {
	for _, story := range m.stories() {
		*story = tidy(*story)
	}
	return string(md.Write(m.Text))
}

// tidy leaves out what Markdown cannot say.
func tidy(blocks []md.Block) (kept []md.Block) {
	for _, b := range blocks {
		for _, row := range b.Rows {
			for i := range row.Cells {
				row.Cells[i].Blocks = tidy(row.Cells[i].Blocks)
			}
		}
		if b.Kind != md.Code {
			b.Spans = md.Normalize(slices.Clone(b.Spans))
		}
		if len(b.Spans) > 0 || b.Kind == md.Rule || b.Kind == md.Table {
			kept = append(kept, b)
		} else if b.Section != "" {
			kept = append(kept, md.Block{Section: b.Section})
		}
	}
	return kept
}

func (m *mutator) stories() []*[]md.Block {
	stories := []*[]md.Block{&m.Body}
	for _, id := range slices.Sorted(maps.Keys(m.Asides)) {
		stories = append(stories, &m.Asides[id].Blocks)
	}
	return stories
}

func (m *mutator) word() string {
	m.words++
	return fmt.Sprintf("Zq%dz", m.words)
}

func (m *mutator) block(kind md.Kind, level int) md.Block {
	if kind == md.Rule {
		return md.Block{Kind: kind}
	}
	return md.Block{Kind: kind, Level: level, Spans: []md.Span{{Text: m.word() + " " + m.word()}}}
}

func (m *mutator) rowLike(model md.Row) md.Row {
	row := md.Row{Cells: make([]md.Cell, len(model.Cells))}
	for i, cell := range model.Cells {
		if cell.Merge == md.FromLeft {
			row.Cells[i].Merge = cell.Merge
		} else if len(cell.Blocks) > 0 || i == len(row.Cells)-1 {
			row.Cells[i].Blocks = []md.Block{m.block(md.Paragraph, 0)}
		}
	}
	return row
}

func isItem(b md.Block) bool { return b.Kind == md.Item }

func isProse(b md.Block) bool { return b.Kind != md.Code && len(b.Spans) > 0 }

// inPieces cuts spans after each space.
func inPieces(spans []md.Span) (pieces []md.Span) {
	for _, s := range spans {
		if s.ID != "" {
			pieces = append(pieces, s)
			continue
		}
		for text := range strings.SplitAfterSeq(s.Text, " ") {
			for _, s.Text = range []string{strings.TrimSuffix(text, " "), text[len(strings.TrimSuffix(text, " ")):]} {
				if s.Text != "" {
					pieces = append(pieces, s)
				}
			}
		}
	}
	return pieces
}

func isWord(s md.Span) bool { return s.ID == "" && strings.ContainsFunc(s.Text, unicode.IsLetter) }

// leaf returns a random paragraph of the stories that has a wanted span, or nil.
func (m *mutator) leaf(stories []*[]md.Block, wanted func(md.Span) bool) *md.Block {
	var found []*md.Block
	for _, story := range stories {
		for b := range md.Leaves(*story) {
			if isProse(*b) && slices.ContainsFunc(b.Spans, wanted) {
				found = append(found, b)
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return pick(m.r, found...)
}

func anyIndex[T any](r *rand.Rand, list []T, wanted func(T) bool) int {
	for _, i := range r.Perm(len(list)) {
		if wanted(list[i]) {
			return i
		}
	}
	return -1
}

func move[T any](r *rand.Rand, list []T, i int) []T {
	moved := list[i]
	list = slices.Delete(list, i, i+1)
	return slices.Insert(list, r.IntN(len(list)+1), moved)
}

func inWords(change func(*mutator, md.Span) []md.Span) func(*mutator) bool {
	return func(m *mutator) bool { return m.changeWord(m.stories(), change) }
}

func (m *mutator) changeWord(stories []*[]md.Block, change func(*mutator, md.Span) []md.Span) bool {
	b := m.leaf(stories, isWord)
	if b != nil {
		pieces := inPieces(b.Spans)
		i := anyIndex(m.r, pieces, isWord)
		b.Spans = slices.Replace(pieces, i, i+1, change(m, pieces[i])...)
	}
	return b != nil
}

func (m *mutator) replaceEverywhere() bool {
	b := m.leaf(m.stories(), isWord)
	if b == nil {
		return false
	}
	pieces := inPieces(b.Spans)
	old, word := []rune(pieces[anyIndex(m.r, pieces, isWord)].Text), m.word()
	for _, story := range m.stories() {
		for b := range md.Leaves(*story) {
			for i, s := range b.Spans {
				if s.ID == "" {
					b.Spans[i].Text = strings.ReplaceAll(s.Text, string(old[:min(len(old), 3)]), word)
				}
			}
		}
	}
	return true
}

func inSpan(wanted func(md.Span) bool, change func(*mutator, *md.Span)) func(*mutator) bool {
	return func(m *mutator) bool {
		b := m.leaf(m.stories(), wanted)
		if b != nil {
			change(m, &b.Spans[anyIndex(m.r, b.Spans, wanted)])
		}
		return b != nil
	}
}

func (m *mutator) addFootnote() bool {
	return m.changeWord(m.stories()[:1], func(m *mutator, s md.Span) []md.Span {
		id := md.ID(fmt.Sprint("^new", len(m.Asides)))
		m.Asides[id] = &md.Aside{Blocks: []md.Block{m.block(md.Paragraph, 0)}}
		return []md.Span{s, {ID: id}}
	})
}

// story returns the body, or now and then a note, a header or a box.
func (m *mutator) story() *[]md.Block {
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Asides)), func(id md.ID) bool { return id.Is("table") })
	if len(ids) == 0 || m.r.IntN(5) > 0 {
		return &m.Body
	}
	return &m.Asides[pick(m.r, ids...)].Blocks
}

func addBlocks(blocks func(*mutator) []md.Block) func(*mutator) bool {
	return func(m *mutator) bool {
		story := m.story()
		*story = slices.Insert(*story, m.r.IntN(len(*story)+1), blocks(m)...)
		return true
	}
}

func atBlock(wanted func(md.Block) bool, change func(*mutator, []md.Block, int) []md.Block) func(*mutator) bool {
	return func(m *mutator) bool {
		story := m.story()
		i := anyIndex(m.r, *story, wanted)
		if i >= 0 {
			*story = change(m, *story, i)
		}
		return i >= 0
	}
}

func inTable(change func(*mutator, []md.Row, int) []md.Row) func(*mutator) bool {
	return atBlock(func(b md.Block) bool { return b.Kind == md.Table }, func(m *mutator, blocks []md.Block, i int) []md.Block {
		blocks[i].Rows = change(m, blocks[i].Rows, m.r.IntN(len(blocks[i].Rows)))
		return blocks
	})
}

func (m *mutator) split(blocks []md.Block, i int) []md.Block {
	pieces, second := inPieces(blocks[i].Spans), blocks[i]
	at := 1 + m.r.IntN(len(pieces)-1)
	blocks[i].Spans, blocks[i].Section, second.Spans = pieces[:at:at], "", pieces[at:]
	return slices.Insert(blocks, i+1, second)
}

func join(_ *mutator, blocks []md.Block, i int) []md.Block {
	isBetweenParagraphs := func(b md.Block) bool { return b.Spans[0].ID.Is("object", "math") && len(b.Spans) == 1 }
	if i+1 == len(blocks) || !isProse(blocks[i+1]) || isBetweenParagraphs(blocks[i]) || isBetweenParagraphs(blocks[i+1]) {
		return blocks
	}
	blocks[i].Spans, blocks[i].Section = slices.Concat(blocks[i].Spans, []md.Span{{Text: " "}}, blocks[i+1].Spans), blocks[i+1].Section
	return slices.Delete(blocks, i+1, i+2)
}

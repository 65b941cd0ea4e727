package docx

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Summary describes a document for programs. It is what "utf8fs docx read --json" prints.
type Summary struct {
	// Format is the version of this layout.
	Format int `json:"format"`
	// SHA256 is that of the .docx file, in hex.
	SHA256     string     `json:"sha256"`
	Properties Properties `json:"properties"`
	// Blocks are in the order of their lines.
	Blocks    []Block    `json:"blocks"`
	Revisions []Revision `json:"revisions"`
	Images    int        `json:"images"`
	Warnings  []string   `json:"warnings"`
}

// Properties are a document's own, as it spells them. One that it lacks is "".
type Properties struct {
	Title    string `json:"title"`
	Author   string `json:"author"`
	Created  string `json:"created"`
	Modified string `json:"modified"`
}

// Block is a block of the view.
type Block struct {
	// Type is "paragraph", "heading", "list-item", "quote", "code", "rule" or "table".
	Type string `json:"type"`
	Line int    `json:"line"`
	// Level counts from 1, for a heading and for an item.
	Level int `json:"level,omitempty"`
	// Style is the name of the paragraph's style.
	Style string `json:"style,omitempty"`
	// Text has no markup, and Rows has that of each cell.
	Text string     `json:"text"`
	Rows [][]string `json:"rows,omitempty"`
	// In is the mark of the note, box, header or footer that the block is in.
	In string `json:"in,omitempty"`
}

// Revision is a tracked change.
type Revision struct {
	// Type is "insertion", "deletion", "move-from", "move-to" or "format".
	Type   string `json:"type"`
	Author string `json:"author"`
	Date   string `json:"date"`
	// Text is what was inserted, deleted or moved. A paragraph's mark is "\n".
	Text string `json:"text"`
}

// Summary returns the document's description.
func (d *Document) Summary() Summary {
	c := d.content
	sum := sha256.Sum256(d.stored)
	s := Summary{Format: 1, SHA256: hex.EncodeToString(sum[:]), Blocks: []Block{}, Revisions: []Revision{}, Warnings: append([]string{}, c.Warnings...)}
	s.readProperties(c.Package)
	s.addBlocks(c.Body, "")
	for id, o := range c.Objects {
		if id.IsPicture() {
			s.Images++
		} else if len(o.Stories) > 0 {
			s.addBlocks(o.Stories[0], id.String())
		}
	}
	slices.SortFunc(s.Blocks, func(a, b Block) int { return a.Line - b.Line })
	for _, root := range c.Roots {
		s.addRevisions(root)
	}
	if bad := d.checkProtection(); bad != nil {
		s.Warnings = append(s.Warnings, bad.Error())
	} else if c.Settings.Protection == word.FormsOnly {
		s.Warnings = append(s.Warnings, "the document is protected but for its form fields")
	}
	return s
}

func (s *Summary) readProperties(pkg *opc.Package) {
	related, _ := pkg.Relationships(nil) // the main part was found through them
	root, err := related.Find("core-properties").Root()
	if err != nil {
		s.Warnings = append(s.Warnings, "the document's properties are damaged")
	}
	s.Properties = Properties{
		root.Child("dc:title").Text(), root.Child("dc:creator").Text(), root.Child("dcterms:created").Text(), root.Child("dcterms:modified").Text(),
	}
}

func (s *Summary) addBlocks(story *word.Story, in string) {
	types := [...]string{
		markdown.Paragraph: "paragraph", markdown.Heading: "heading", markdown.Item: "list-item", markdown.Quote: "quote",
		markdown.Code: "code", markdown.Rule: "rule", markdown.Table: "table",
	}
	for i, text := range story.Text {
		b := Block{Type: types[text.Kind], Line: text.Line, Level: text.Level, Text: plainText(story.Text[i : i+1]), In: in}
		if text.Kind == markdown.Item {
			b.Level++
		}
		if p := story.Blocks[i].Last(); p != nil {
			b.Style = p.Style.Name
		}
		columns := markdown.Columns(text.Rows)
		for _, row := range text.Rows {
			cells := make([]string, columns)
			for column, cell := range row.Cells {
				cells[column] = plainText(cell.Blocks)
			}
			b.Rows = append(b.Rows, cells)
		}
		s.Blocks = append(s.Blocks, b)
	}
}

func plainText(blocks []markdown.Block) string {
	var text strings.Builder
	for i, b := range blocks {
		if i > 0 {
			text.WriteByte('\n')
		}
		for _, span := range b.Spans {
			switch span.ID {
			case "":
				text.WriteString(span.Text)
			case markdown.LineBreak:
				text.WriteByte('\n')
			}
		}
	}
	return text.String()
}

func (s *Summary) addRevisions(root xmltree.Node) {
	types := map[string]string{"w:ins": "insertion", "w:del": "deletion", "w:moveFrom": "move-from", "w:moveTo": "move-to", "w:cellIns": "insertion", "w:cellDel": "deletion"}
	root.Walk(func(n xmltree.Node) bool {
		r := Revision{Type: types[n.Name()]}
		if strings.HasPrefix(n.Name(), "w:") && strings.HasSuffix(n.Name(), "PrChange") {
			r.Type = "format"
		}
		if r.Type == "" {
			return n.Name() != "mc:Fallback"
		}
		r.Author, r.Date = n.Attr("w:author"), n.Attr("w:date")
		var text strings.Builder
		for each := range n.All() {
			if each.Name() == "w:t" || each.Name() == "w:delText" {
				text.WriteString(each.Text())
			}
		}
		if r.Text = text.String(); r.Type != "format" && n.Parent().Name() == "w:rPr" {
			r.Text = "\n"
		}
		s.Revisions = append(s.Revisions, r)
		return r.Type != "format"
	})
}

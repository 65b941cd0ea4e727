package docx_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

// The lists and styles that test documents share. The styles' ids are not Word's English ones.
const bullets, numbers, letters = 1, 2, 3

var (
	numbering = x.Lists([2]string{"bullet", "•"}, [2]string{"decimal", "%."}, [2]string{"lowerLetter", "(%)"})
	styles    = `<w:style w:type="paragraph" w:default="1" w:styleId="a"><w:name w:val="Normal"/></w:style>` +
		x.Style("paragraph", "1", "heading 1") + x.Style("paragraph", "2", "heading 2") + x.Style("paragraph", "Clause", "Clause", x.Val("basedOn", "2")) +
		x.Style("paragraph", "Zitat", "Quote") + x.Style("paragraph", "Pre", "Source Code") +
		x.Style("paragraph", "Punkt", "Point", x.Props(x.InList(bullets, 0))) +
		x.Style("character", "Fett", "Strong", "<w:rPr><w:b/></w:rPr>") + x.Style("character", "Tt", "HTML Code")
)

const (
	bold   = "<w:b/>"
	italic = "<w:i/>"
	red    = `<w:color w:val="FF0000"/>`
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// awkward is text that Markdown could take for markup.
func awkward(r *rand.Rand) string {
	return pick(r, "*", "**", "_", "__", "____", "~", "~~", "`", "[x]", "[", "]", "(y)", "[^1]", "[a]: b", "!", "1.", "2)", "-", "+", "#", ">", "|",
		`\`, "<b>", "<br>", "<p>", "&amp;", "&", "⟦", "⟧", "---", "```", "===", "http://a.b/c_d_e", "<a@b.c>", "注：", "这是", "。", "“q”", "\u00A0", "é", "😀")
}

// A generator writes a random document.
type generator struct {
	x.Document
	// r decides the content, and cuts only where runs are cut.
	r, cuts *rand.Rand
	last    int
	// nesting is how deep notes, boxes and cells may still hold blocks of any kind.
	nesting int
}

func generate(seed, cutSeed uint64) x.Document { return generateNested(seed, cutSeed, 0) }

func generateNested(seed, cutSeed uint64, nesting int) x.Document {
	g := generator{r: rand.New(rand.NewPCG(seed, 1)), cuts: rand.New(rand.NewPCG(cutSeed, 2)), nesting: nesting}
	if g.r.IntN(6) > 0 {
		g.Styles, g.Numbering = styles, numbering
	}
	if g.r.IntN(3) == 0 {
		g.Header = g.inner()
	}
	for range 2 + g.r.IntN(10) {
		g.Body += g.block()
	}
	g.Body += x.P(g.text())
	return g.Document
}

// inner returns the blocks of a note, a box or a cell. lead starts their first plain paragraph.
func (g *generator) inner(lead ...string) string {
	if g.nesting == 0 {
		return x.P(append(lead, g.text())...)
	}
	g.nesting--
	defer func() { g.nesting++ }()
	return g.block() + g.block()
}

func (g *generator) id() int {
	g.last++
	return g.last
}

// words are mostly ones that occur nowhere else.
func (g *generator) words() (text string) {
	for range 1 + g.r.IntN(4) {
		switch g.r.IntN(10) {
		case 0:
			text += awkward(g.r) + pick(g.r, "", " ")
		case 1:
			text += "the "
		default:
			text += fmt.Sprintf("w%dx", g.id()) + pick(g.r, " ", " ", " ", ", ", ". ")
		}
	}
	return pick(g.r, text, text, " "+text, strings.TrimSpace(text)+"/")
}

// text returns runs of one format.
func (g *generator) text() (runs string) {
	format := pick(g.r, "", "", "", "", "", bold, italic, red, bold+italic+red, "<w:strike/>", x.Val("u", "single"),
		x.Val("vertAlign", "superscript"), x.Val("rStyle", "Fett"), x.Val("rStyle", "Tt"), x.Val("sz", 28))
	for rest := []rune(g.words()); len(rest) > 0; {
		size := min(1+g.cuts.IntN(24), len(rest))
		runs += x.R(string(rest[:size]), format) + pick(g.cuts, "", "", "", `<w:proofErr w:type="spellStart"/>`)
		rest = rest[size:]
	}
	return runs
}

func (g *generator) revision(name, content string) string {
	return fmt.Sprintf(`<w:%s w:id="%d" w:author="Earlier" w:date="2020-01-01T00:00:00Z">%s</w:%[1]s>`, name, g.id(), content)
}

func (g *generator) inline() string {
	id := g.id()
	switch g.r.IntN(44) {
	case 0:
		g.Links = append(g.Links, fmt.Sprintf("https://example.com/%d?a=(b)&c", id))
		return fmt.Sprintf(`<w:hyperlink r:id="link%d">%s</w:hyperlink>`, len(g.Links)-1, g.text())
	case 1:
		return x.Field(fmt.Sprintf(`HYPERLINK "https://example.org/%d"`, id), g.text())
	case 2:
		return x.Field("DATE", g.text())
	case 3:
		return `<w:fldSimple w:instr="AUTHOR">` + g.text() + "</w:fldSimple>"
	case 4, 5:
		return fmt.Sprintf(`<w:bookmarkStart w:id="%d" w:name="b%[1]d"/>%s<w:bookmarkEnd w:id="%[1]d"/>`, id, g.text())
	case 6:
		blocks := g.inner(x.Run("<w:footnoteRef/>"), x.R(" "))
		g.Footnotes += fmt.Sprintf(`<w:footnote w:id="%d">%s</w:footnote>`, id, blocks)
		return x.Run(fmt.Sprintf(`<w:footnoteReference w:id="%d"/>`, id))
	case 7:
		blocks := g.inner()
		g.Comments += fmt.Sprintf(`<w:comment w:id="%d" w:author="Earlier">%s</w:comment>`, id, blocks)
		return fmt.Sprintf(`<w:commentRangeStart w:id="%d"/>%s<w:commentRangeEnd w:id="%[1]d"/><w:r><w:commentReference w:id="%[1]d"/></w:r>`, id, g.text())
	case 8:
		return x.Picture(id, pick(g.r, "", "a [dot]"))
	case 9:
		return x.Box(id, g.inner())
	case 10:
		return x.Control(x.Val("id", id), g.text())
	case 11:
		return g.revision("ins", g.text())
	case 12:
		return g.revision("del", x.Run("<w:delText>gone</w:delText>"))
	case 13:
		return x.Run(pick(g.r, "<w:tab/>", "<w:br/>", `<w:br w:type="page"/>`, "<w:noBreakHyphen/>"))
	case 14:
		return "<m:oMath><m:r><m:t>x+1</m:t></m:r></m:oMath>"
	case 15:
		return `<w:smartTag w:element="place">` + g.text() + "</w:smartTag>"
	}
	return g.text()
}

func (g *generator) paragraph(properties ...string) string {
	content := ""
	for range 1 + g.r.IntN(4) {
		content += g.inline()
	}
	if list := strings.Join(properties, ""); list != "" {
		content = x.Props(list) + content
	}
	return fmt.Sprintf(`<w:p w14:paraId="%08X">%s</w:p>`, g.id(), content)
}

func (g *generator) block() (blocks string) {
	switch g.r.IntN(22) {
	case 0, 1:
		return g.paragraph(x.Val("pStyle", pick(g.r, "1", "2", "Clause")), pick(g.r, "", x.InList(numbers, 0)))
	case 2:
		return g.paragraph(x.Val("pStyle", pick(g.r, "Zitat", "Punkt")))
	case 3:
		return x.P(x.Props(x.Val("pStyle", "Pre")), g.text()) + x.P(x.Props(x.Val("pStyle", "Pre")), g.text())
	case 4, 5, 6:
		list := pick(g.r, bullets, numbers, letters)
		for range 1 + g.r.IntN(4) {
			blocks += g.paragraph(x.InList(list, pick(g.r, 0, 0, 0, 1, 1, 2)))
		}
		return blocks
	case 7:
		return g.table() + "<w:p/>"
	case 8:
		return g.table() + g.paragraph()
	case 9, 10:
		return pick(g.r, "<w:p/>", x.P(x.R("  ")), x.P(x.Props("<w:pBdr>", x.Val("bottom", "single"), "</w:pBdr>")))
	case 11:
		return x.P(x.Props(x.Val("jc", pick(g.r, "left", "right"))), x.R("the same"))
	case 12:
		return x.Control(x.Val("id", g.id()), g.paragraph()+g.paragraph())
	case 13:
		return g.paragraph("<w:sectPr>" + x.Val("type", "continuous") + "</w:sectPr>")
	case 14:
		return g.paragraph("<w:rPr>"+g.revision(pick(g.r, "ins", "del"), "")+"</w:rPr>") + g.paragraph()
	}
	return g.paragraph(pick(g.r, "", "", x.Val("jc", "center"), `<w:keepNext/><w:ind w:left="100"/>`))
}

func (g *generator) table() string {
	cell := func() string {
		switch g.r.IntN(12) {
		case 0:
			return "<w:p/>"
		case 1:
			return g.paragraph() + g.paragraph(x.InList(letters, 0))
		case 2:
			return x.Table(1, x.Row(g.inner())) + "<w:p/>"
		}
		return x.P(g.text())
	}
	var rows []string
	for range 1 + g.r.IntN(3) {
		switch g.r.IntN(8) {
		case 0:
			rows = append(rows, x.Row("<w:tcPr>"+x.Val("gridSpan", 2)+"</w:tcPr>"+cell()))
		case 1:
			rows = append(rows, x.Row("<w:tcPr>"+x.Val("vMerge", "restart")+"</w:tcPr>"+cell(), cell()), x.Row("<w:tcPr><w:vMerge/></w:tcPr><w:p/>", cell()))
		default:
			rows = append(rows, x.Row(cell(), cell()))
		}
	}
	return x.Table(2, rows...)
}

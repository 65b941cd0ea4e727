package docx_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

// doc returns a document with the shared styles and lists.
func doc(blocks ...string) x.Document {
	return x.Document{Body: strings.Join(blocks, ""), Styles: styles, Numbering: numbering, Links: []string{"https://a.example/"}}
}

func with(d x.Document, change func(*x.Document)) x.Document {
	change(&d)
	return d
}

func plain(text string) string { return x.P(x.R(text)) }

func styled(style, text string) string { return x.P(x.Props(x.Val("pStyle", style)), x.R(text)) }

func item(list, level int, text string) string { return x.P(x.Props(x.InList(list, level)), x.R(text)) }

func link(runs string) string { return `<w:hyperlink r:id="link0">` + runs + "</w:hyperlink>" }

func earlier(name string, id int, content string) string {
	return fmt.Sprintf(`<w:%s w:id="%d" w:author="Earlier" w:date="2020-01-01T00:00:00Z">%s</w:%[1]s>`, name, id, content)
}

const (
	ruby      = `<w:r><w:ruby><w:rt><w:r><w:t>かん</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>漢字</w:t></w:r></w:rubyBase></w:ruby></w:r>`
	formula   = "<m:oMath><m:r><m:t>x+1</m:t></m:r></m:oMath>"
	section   = `<w:pPr><w:sectPr><w:type w:val="continuous"/></w:sectPr></w:pPr>`
	spanned   = `<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>`
	mergeTop  = `<w:tcPr><w:vMerge w:val="restart"/></w:tcPr>`
	mergeRest = "<w:tcPr><w:vMerge/></w:tcPr><w:p/>"
)

func annotated() x.Document {
	d := doc(x.P(x.R("Noted"), x.Run(`<w:footnoteReference w:id="7"/>`), x.Run(`<w:endnoteReference w:id="7"/>`), `<w:commentRangeStart w:id="7"/>`,
		x.R(" text"), `<w:commentRangeEnd w:id="7"/>`, x.Run(`<w:commentReference w:id="7"/>`)), plain("Last"))
	d.Footnotes = `<w:footnote w:id="7">` + x.P(x.Run("<w:footnoteRef/>"), x.R(" Foot")) + "</w:footnote>"
	d.Endnotes = `<w:endnote w:id="7">` + plain("End") + plain("More") + "</w:endnote>"
	d.Comments = `<w:comment w:id="7" w:author="A. Reader">` + plain("Why?") + "</w:comment>"
	d.Header, d.Footer = plain("Top"), "<w:p/>"
	return d
}

// contents is a table of contents: a field that spans paragraphs.
func contents() string {
	begin, rest, _ := strings.Cut(x.Field("TOC", "|"), "|")
	return x.P(begin, x.R("First entry")) + plain("Second line") + x.P(x.R("Third one"), rest)
}

var hashes = regexp.MustCompile(`(⟦[a-z]+ |\(#)[0-9a-f]{4}\b`)

func TestView(t *testing.T) {
	for name, c := range map[string]struct {
		x.Document
		want string
	}{
		"headings": {
			doc(styled("1", "One"), styled("Clause", "Based"), styled("Title", "Title"), x.P(x.Props(x.Val("outlineLvl", 7)), x.R("Deep"))),
			"# One\n\n## Based\n\n# Title\n\n###### Deep",
		},
		"formats": {
			doc(x.P(x.R("a", bold), x.R("b ", bold, red), x.R("c", italic), x.R(" d", "<w:strike/>"), x.R(" "), x.R("e", x.Val("u", "single")),
				x.R("2", x.Val("vertAlign", "subscript")), x.R(" f", x.Val("rStyle", "Tt")), x.R(" g", x.Val("rStyle", "Fett")), x.R(" h", x.Val("b", 0), red))),
			"**ab** *c* ~~d~~ <u>e</u><sub>2</sub> `f` **g** h",
		},
		"markers that would not parse": {doc(x.P(x.R("注：", bold), x.R("这"))), "<b>注：</b>这"},
		"lists": {
			doc(item(numbers, 0, "a"), item(bullets, 1, "b"), item(numbers, 0, "c"), item(letters, 0, "d"), styled("Punkt", "e")),
			"1. a\n   - b\n2. c\n- ⟦#(a)⟧ d\n- e",
		},
		"a numbered heading": {doc(x.P(x.Props(x.Val("pStyle", "2"), x.InList(letters, 0)), x.R("Scope"))), "## ⟦#(a)⟧ Scope"},
		"blanks":             {doc("<w:p/>", plain("  a\tb "), plain(" "), x.P(x.R("By:"), x.R("   ", x.Val("u", "single")))), "a\tb\n\nBy:<u>   </u>"},
		"breaks": {
			doc(x.P(section, x.R("a"), x.Run(`<w:br/><w:br w:type="page"/><w:br w:type="column"/>`)), plain("b")),
			"a<br>⟦page⟧⟦column⟧⟦section ID⟧\n\nb",
		},
		"quote, code and rule": {
			doc(styled("Zitat", "q"), styled("Pre", "if a*b {"), styled("Pre", "  ```"), x.P(x.Props("<w:pBdr>", x.Val("bottom", "single"), "</w:pBdr>"))),
			"> q\n\n````\nif a*b {\n  ```\n````\n\n---",
		},
		"links and pictures": {
			doc(x.P(link(x.R("a")), x.Field(`HYPERLINK \l "mark"`, x.R("b")), x.Picture(1, "a dot"))),
			"[a](https://a.example/)[b](#mark)![a dot](#ID)",
		},
		"a table": {
			doc(x.Table(2, x.Row(spanned+plain("a|b")), x.Row(mergeTop+plain("c")+plain("d"), "<w:p/>"), x.Row(mergeRest, plain("e")))),
			"| a\\|b | ⟦<⟧ |\n| --- | --- |\n| c<p>d |  |\n| ⟦^⟧ | e |",
		},
		"a nested table": {
			doc(x.Table(1, x.Row(x.Table(1, x.Row(plain("in")))+"<w:p/>"))),
			"| ⟦table ID⟧ |\n| --- |\n\n> ⟦table ID⟧\n>\n> | in |\n> | --- |",
		},
		"notes and margins": {
			annotated(),
			"> ⟦header 1⟧\n>\n> Top\n\nNoted[^7][^e7] text[^c7]\n\n[^7]: Foot\n\n[^e7]: End\n\n    More\n\n[^c7]: ⟦by A. Reader⟧ Why?\n\nLast",
		},
		"a box shows once": {doc(x.P(x.R("a"), x.Box(1, plain("in")))), "a⟦box ID⟧\n\n> ⟦box ID⟧\n>\n> in"},
		"wrappers": {
			doc(x.P(x.Field("DATE", x.R("a")), x.Control("", x.R("b")), x.R("c", "<w:vanish/>"), ruby, "<w:unknown>"+x.R("d")+"</w:unknown>")),
			"abc漢字d",
		},
		"revisions": {
			doc(x.P(x.Props("<w:rPr>"+earlier("del", 1, "")+"</w:rPr>"), earlier("ins", 2, x.R("a")), earlier("del", 3, x.Run("<w:delText>b</w:delText>"))), plain("c")),
			"ac",
		},
		"equal objects": {doc(x.P(formula, formula, x.Run(`<w:sym w:char="F041"/>`))), "⟦math ID: x+1⟧⟦math ID-2: x+1⟧⟦object ID⟧"},
		"escapes": {
			doc(plain("1. typed"), plain("# no"), plain("*a* ⟦b⟧ <b>c</b> &amp;"), plain("- x")),
			"1\\. typed\n\n\\# no\n\n\\*a\\* \\⟦b⟧ \\<b>c\\</b> \\&amp;\n\n\\- x",
		},
		"U+FEFF is no BOM": {doc(plain("\uFEFFa")), "\n\uFEFFa"},
		"no escapes": {
			doc(plain("[Note]: text"), plain("By:____(Title)____"), plain("_____"), plain("~5 * 3 < a_b <tag> http://a.b/_c [x] C:\\dir")),
			"[Note]: text\n\nBy:____(Title)____\n\n_____\n\n~5 * 3 < a_b <tag> http://a.b/_c [x] C:\\dir",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := hashes.ReplaceAllString(viewOf(t, c.Bytes()), "${1}ID"); got != c.want+"\n\n" {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
			checkSpellings(t, c.Bytes())
		})
	}
}

func TestAnIDDependsOnNeitherPlaceNorText(t *testing.T) {
	id := func(blocks ...string) string { return hashes.FindString(viewOf(t, doc(blocks...).Bytes())) }
	if a, b := id(x.P(x.Box(1, plain("old")))), id(plain("before"), x.P(x.Box(1, plain("new")))); a != b || a == "" {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestSummary(t *testing.T) {
	d := doc(styled("1", "Head"), x.P(x.R("a", bold), earlier("ins", 1, x.R("b")), x.Picture(2, ""), x.Run(`<w:footnoteReference w:id="9"/>`)),
		x.Table(2, x.Row(plain("c"), plain("d"))))
	got := open(t, d.Bytes(), docx.TrackOff).Summary()
	want := docx.Summary{
		Format: 1, SHA256: got.SHA256, Images: 1, Warnings: []string{"footnote 9 is missing"},
		Blocks: []docx.Block{
			{Type: "heading", Line: 1, Level: 1, Style: "heading 1", Text: "Head"},
			{Type: "paragraph", Line: 3, Style: "Normal", Text: "ab"},
			{Type: "table", Line: 5, Rows: [][]string{{"c", "d"}}},
		},
		Revisions: []docx.Revision{{Type: "insertion", Author: "Earlier", Date: "2020-01-01T00:00:00Z", Text: "b"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v, want\n%+v", got, want)
	}
}

package markdown

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

func storable(text string) bool { return utf8.ValidString(text) && xmltree.IndexForbidden(text) < 0 }

func checkReadsBack(t *testing.T, text *Text) {
	t.Helper()
	view := Write(text)
	parsed, err := Parse(view, nil)
	if err != nil {
		t.Errorf("%q: %v", view, err)
	} else if line, _ := Difference(text, parsed); line > 0 {
		t.Errorf("%q does not read back as %q", view, Keys(text.Body...))
	}
}

func TestEachBlockKnowsItsLine(t *testing.T) {
	text, err := Parse([]byte("a\n\nb\nc\n\n# d\n- e\n- f\n\n> g\n\n```\nh\n```\n| i |\n| - |\n| j |\n\nk\n===\n"), nil)
	if err != nil {
		t.Fatal(err)
	}
	var lines []int
	for b := range Leaves(text.Body) {
		lines = append(lines, b.Line)
	}
	if want := []int{1, 3, 6, 7, 8, 10, 12, 15, 17, 19}; !slices.Equal(lines, want) {
		t.Errorf("got %v, want %v", lines, want)
	}
}

// FuzzParse gives the parser any text.
func FuzzParse(f *testing.F) {
	f.Add("# a *b* ⟦#1⟧\n\n- c[^1]\n   2. <u>d</u>\n\n[^1]: `e`\n\n| f<p>g | ⟦<⟧ |\n|-|-|\n\n> ⟦box 1⟧\n>\n> ![h](#i) [j](<k l>)\n\n~~~\nm\n~~~\n")
	f.Fuzz(func(t *testing.T, source string) {
		if !storable(source) {
			t.Skip()
		}
		if text, err := Parse([]byte(source), nil); err == nil {
			for b := range Leaves(text.Body) {
				if last := 1 + strings.Count(source, "\n") + strings.Count(source, "\r"); b.Line < 1 || b.Line > last {
					t.Errorf("a block is at line %d of %d", b.Line, last)
				}
			}
		}
	})
}

func FuzzWrite(f *testing.F) {
	f.Add("a *b*/ c /`d`/注：/1. <b>e</b> | \\/⟦f⟧ &lt; [^g]: __h__", []byte{1, 3, 64, 4, 0, 128}, uint8(0))
	f.Fuzz(func(t *testing.T, characters string, formats []byte, kind uint8) {
		if storable(characters) && len(formats) > 0 {
			checkAnySpans(t, characters, formats, kind)
		}
	})
}

var randomLines = flag.Int("lines", 5000, "the number of random lines to write and parse")

func TestAnyCharactersInAnyFormatsReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("/,/,/,/,/, , ,a,b,1,汉,。,*,**,_,__,~,~~,`,``,[,],(,),![,[^,^,:,<,>,<b>,</b>,<br>,<p>,&,amp;,#,-,+,.,|,\\,⟦,⟧,=,@,\t,\u00A0,\u3000,\uFEFF,\u0085,\"", ",")
	for range *randomLines {
		characters, formats := "", make([]byte, 5)
		for range 1 + r.IntN(12) {
			characters += pieces[r.IntN(len(pieces))]
		}
		for i := range formats {
			formats[i] = byte(r.Uint32() & r.Uint32())
		}
		checkAnySpans(t, characters, formats, uint8(r.IntN(5)))
	}
}

// checkAnySpans divides characters at each "/", and gives each piece the next of the formats. An empty piece is a mark.
func checkAnySpans(t *testing.T, characters string, formats []byte, kind uint8) {
	var spans []Span
	for i, piece := range strings.Split(OneLine(characters), "/") {
		s := Span{Text: piece, Format: Format(formats[i%len(formats)])}
		if piece == "" {
			s.ID = []ID{LineBreak, PageBreak, "^1", "#1a2b"}[s.Format%4]
		}
		if s.Format&linked != 0 {
			s.Link = "u" + piece
		}
		if s.Format &^= linked; s.Format&Lowered != 0 {
			s.Format &^= Raised
		}
		spans = append(spans, s)
	}
	if b := (Block{Spans: Normalize(spans)}); len(b.Spans) > 0 {
		checkReadsBack(t, &Text{Body: []Block{[]Block{
			b, {Kind: Heading, Level: 2, Spans: b.Spans}, {Kind: Item, Spans: b.Spans}, {Kind: Quote, Spans: b.Spans},
			{Kind: Table, Rows: []Row{{Cells: []Cell{{Blocks: []Block{b, b}}}}}},
		}[kind%5]}})
	}
}

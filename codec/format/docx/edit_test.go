package docx_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

// An edit replaces each match of a pattern in the view. The document's parts, in brief, must then have some XML and lack some.
type edit struct {
	x.Document
	pattern, replacement string
	has, lacks           string
}

var noise = regexp.MustCompile(`\bw:(val=)?| xml:space="preserve"| w:date="[^"]*"|</?w:t( [^>]*)?>`)

// brief returns all parts without the prefix "w" and without the tags around text.
func brief(t *testing.T, stored []byte) (all string) {
	for _, f := range unzip(t, stored) {
		all += noise.ReplaceAllString(f.Content, "")
	}
	return all
}

func edited(t *testing.T, stored []byte, pattern, replacement string) string {
	t.Helper()
	view := viewOf(t, stored)
	text := regexp.MustCompile(pattern).ReplaceAllString(view, replacement)
	if text == view {
		t.Fatalf("the edit changes nothing in\n%s", view)
	}
	return text
}

func checkEdits(t *testing.T, tracking docx.Tracking, edits map[string]edit) {
	for name, e := range edits {
		t.Run(name, func(t *testing.T) {
			stored := e.Bytes()
			text := edited(t, stored, e.pattern, e.replacement)
			result := save(t, stored, text, tracking)
			checkValid(t, stored, result)
			got := brief(t, result)
			_, body, _ := strings.Cut(got, "<body>")
			body, _, _ = strings.Cut(body, "</body>")
			for want := range strings.SplitSeq(e.has, "…") {
				if !strings.Contains(got, want) {
					t.Errorf("the result lacks\n%s\nIts body is\n%s", want, body)
				}
			}
			if e.lacks != "" && strings.Contains(got, e.lacks) {
				t.Errorf("the result has %s. Its body is\n%s", e.lacks, body)
			}
		})
	}
}

const (
	centred  = `<w:pPr><w:jc w:val="center"/></w:pPr>`
	bookmark = `<w:bookmarkStart w:id="1" w:name="b"/><w:bookmarkEnd w:id="1"/>`
	inRed    = `<rPr><color "FF0000"/></rPr>`
)

func TestEditText(t *testing.T) {
	everywhere := with(annotated(), func(d *x.Document) {
		d.Body += x.P(x.Box(1, plain("Top")), x.Control("", x.R("Top")), x.R(" "), x.Field("REF a", x.R("Top"))) + x.Table(1, x.Row(plain("Top")))
		d.Footnotes, d.Comments = strings.Replace(d.Footnotes, "Foot", "Top", 1), strings.Replace(d.Comments, "Why?", "Top", 1)
	})
	checkEdits(t, docx.TrackOff, map[string]edit{
		"a word across runs":        {doc(x.P(x.R("The Ven", red), x.R("dor ships"))), "Vendor", "Seller", "<r>" + inRed + "The Seller</r><r> ships</r>", ""},
		"Chinese by character":      {doc(x.P(x.R("三", red), x.R("十天"))), "十", "百", "<r>" + inRed + "三</r><r>百天</r>", ""},
		"like the character before": {doc(x.P(x.R("a", red), x.R(" c"))), "a", "a,", "<r>" + inRed + "a,</r><r> c</r>", ""},
		"like the character after":  {doc(x.P(x.R("b", red))), "b", "a b", "<r>" + inRed + "a b</r>", ""},
		"a bookmark stays":          {doc(x.P(x.R("a b "), bookmark, x.R("c"))), "a b", "long", `long </r><bookmarkStart id="1" name="b"/><bookmarkEnd id="1"/><r>c`, ""},
		"hidden blanks stay":        {doc(plain("  a  "), "<w:p/>"), "a", "b", "<p><r>  b  </r></p><p/>", ""},
		"tabs, breaks and signs":    {doc(plain("a b")), " ", "\t<br>⟦page⟧&<", `a<tab/><br/><br type="page"/>&amp;&lt;b`, ""},
		"the second of equals": {
			doc(plain("same"), x.P(centred, x.R("same")), plain("same")), `^(same\n\n)same`, "${1}other", `<jc "center"/></pPr><r>other`, "",
		},
		"wherever a word is": {everywhere, "Top", "Seller", "Seller", "Top"},
		"a control is filled in": {
			doc(x.P(x.Control("<w:showingPlcHdr/>", x.R("Click here", x.Val("rStyle", "PlaceholderText"))))), "Click here", "Ada",
			"<sdtPr></sdtPr><sdtContent><r>Ada</r></sdtContent>", "",
		},
		"beside ruby": {doc(x.P(ruby, x.R("です"))), "です", "だ", "</ruby></r><r>だ</r>", ""},
		"a form field of a protected form": {
			with(doc(x.P(x.R("Name: "), x.Field("FORMTEXT", x.R("old")))), protected("forms")), "old", "new", `"separate"/></r><r>new</r>`, "",
		},
	})
}

func protected(allowed string) func(*x.Document) {
	return func(d *x.Document) { d.Settings = `<w:documentProtection w:edit="` + allowed + `" w:enforcement="1"/>` }
}

func TestEditFormatsAndLinks(t *testing.T) {
	checkEdits(t, docx.TrackOff, map[string]edit{
		"bold with its twin":        {doc(x.P(x.R("a b", red))), "b", "**b**", `a </r><r><rPr><b/><bCs/><color "FF0000"/></rPr>b</r>`, ""},
		"italic removed":            {doc(x.P(x.R("a", italic, "<w:iCs/>", red))), `\*`, "", "<r>" + inRed + "a</r>", ""},
		"against a style":           {doc(x.P(x.R("a", x.Val("rStyle", "Fett")))), `\*`, "", `<rStyle "Fett"/><b "0"/><bCs "0"/>`, ""},
		"the document's code style": {doc(plain("a")), "a", "`a`", `<rStyle "Tt"/>`, "Verbatim"},
		"a link added":              {doc(plain("a b")), "b", "[b](https://b.example/?x&y)", `<hyperlink r:id="rId…Target="https://b.example/?x&amp;y" TargetMode="External"`, ""},
		"a link removed":            {doc(x.P(link(x.R("a")))), `\[a.*`, "a", "<p><r>a</r></p>", ""},
		"a shared link retargeted": {
			doc(x.P(link(x.R("a")), x.R(" "), link(x.R("b")))), `\[b.*`, "[b](#top)",
			`<hyperlink r:id="link0"><r>a…<hyperlink anchor="top"><r>b…Target="https://a.example/"`, "",
		},
		"a link field retargeted": {doc(x.P(x.Field(`HYPERLINK "http://old"`, x.R("a")))), "old", "new", `Target="http://new"`, "http://old"},
		"alt text":                {doc(x.P(x.Picture(1, "old"))), "old", `"new"`, `descr="&quot;new&quot;"`, ""},
		"a picture moved":         {doc(x.P(x.R("a"), x.Picture(1, "")), plain("b")), `(!.*)\n\nb`, "\n\nb$1", "<p><r>a</r></p><p><r>b</r><r><drawing>", ""},
		"a picture deleted":       {doc(x.P(x.R("a"), x.Picture(1, ""))), `!.*`, "", "GIF89a", "<drawing>"},
	})
}

func TestEditParagraphs(t *testing.T) {
	marked := `<w:p w14:paraId="00000001">` + centred + x.R("one two", red) + x.R(" three four") + "</w:p>"
	checkEdits(t, docx.TrackOff, map[string]edit{
		"added like the one above": {
			doc(`<w:p w14:paraId="00000001">`+centred+x.R("a", red)+"</w:p>", styled("1", "H"), plain("z")), "# H", "# H\n\nnew",
			`H</r></p><p><pPr><jc "center"/></pPr><r>` + inRed + "new</r></p>", "",
		},
		"added without the section": {doc(x.P(section, x.R("a")), styled("1", "H")), "# H", "new\n\n# H", "</p><p><r>new</r></p>", ""},
		"deleted":                   {doc(plain("a"), "<w:p/>", x.P(x.R("b"), bookmark)), "b\n", "", "<p><r>a</r></p><p/><bookmarkStart", ""},
		"moved":                     {doc(marked, plain("b c"), plain("d")), `(one.*\n\n)((?s).*)`, "$2$1", `d</r></p><p w14:paraId="00000001"><pPr>`, ""},
		"moved and edited": {
			doc(marked, plain("b c"), plain("d")), `(one.*)four\n\n((?s).*)`, "$2${1}five", `d</r></p><p w14:paraId="00000001">…` + inRed + "one two</r><r> three five", "",
		},
		"split":                        {doc(marked), "one ", "one\n\n", inRed + `one</r></p><p><pPr><jc "center"/></pPr><r>` + inRed + "two</r>", ""},
		"joined":                       {doc(marked, x.P(x.Props("<w:keepNext/>"), x.R("five"))), "\n\nfive", " five", `<p w14:paraId="00000001"><pPr><jc "center"/></pPr>`, "keepNext"},
		"the document's heading style": {doc(plain("a")), "a", "## a", `<pStyle "2"/>`, "Heading2"},
		"a missing heading style":      {doc(plain("a")), "a", "### a", `<pStyle "Heading3"/>…styleId="Heading3"><name "heading 3"/><basedOn "a"/>`, ""},
		"no styles at all":             {x.Document{Body: plain("a")}, "a", "# a", `PartName="/word/styles.xml"…Target="styles.xml"…styleId="Heading1"`, ""},
		"a heading made plain":         {doc(styled("1", "a")), "# ", "", "<p><r>a</r></p>", ""},
		"a line of code":               {doc(styled("Pre", "a"), styled("Pre", "c")), "a\n", "a\n  b\n", `<p><pPr><pStyle "Pre"/></pPr><r>  b</r></p>`, ""},
		"a whole table of contents":    {doc(contents(), plain("z")), `(?s)First.*one`, "", "<p><r>z</r></p>", "fldChar"},
	})
}

func TestEditLists(t *testing.T) {
	checkEdits(t, docx.TrackOff, map[string]edit{
		"an item joins its list":    {doc(item(numbers, 0, "a"), item(numbers, 0, "c")), "2. c", "9. b\n2. c", `<numId "2"/></numPr></pPr><r>b`, ""},
		"a dash among labels":       {doc(item(letters, 0, "a")), "⟧ a", "⟧ a\n- b", `<numId "3"/></numPr></pPr><r>b`, ""},
		"an item by its style":      {doc(styled("Punkt", "a")), "a", "a\n- b", `<pStyle "Punkt"/></pPr><r>b`, ""},
		"indented":                  {doc(item(bullets, 0, "a"), item(bullets, 0, "b")), "- b", "  - b", `<ilvl "1"/><numId "1"/></numPr></pPr><r>b`, ""},
		"a new list's first number": {doc(plain("a")), "a", "a\n\n5. b\n6. c", `<start "5"/>…<numId "4"/></numPr></pPr><r>c`, ""},
		"no numbering at all":       {x.Document{Body: plain("a")}, "a", "- a", `PartName="/word/numbering.xml"…<numFmt "bullet"/>`, ""},
	})
}

func TestEditTablesAndNotes(t *testing.T) {
	const shaded = `<w:tcPr><w:shd w:fill="EEEEEE"/></w:tcPr>`
	table := doc(x.Table(2, x.Row(plain("a"), plain("b")), x.Row(shaded+x.P(x.R("c", red)), "<w:p/>")), plain("z"))
	checkEdits(t, docx.TrackOff, map[string]edit{
		"an empty cell filled":              {table, `\|  \|`, "| d<p>e |", "<tc><p><r>d</r></p><p><r>e</r></p></tc>", ""},
		"a cell emptied":                    {table, "b", "", "<r>a</r></p></tc><tc><p></p></tc>", ""},
		"a row added":                       {table, `\|  \|`, "|  |\n| d | e |", `<tr><tc><tcPr><shd fill="EEEEEE"/></tcPr><p><r>` + inRed + "d</r>", ""},
		"a row deleted":                     {table, `\| c.*\n`, "", "<r>b</r></p></tc></tr></tbl>", ""},
		"a row moved":                       {table, `(\| a.*\n)(.*\n)(.*\n)`, "$3$2$1", "</tblGrid><tr><tc><tcPr><shd", ""},
		"a table deleted":                   {table, `\|.*\n`, "", "<body><p><r>z", ""},
		"a table after a table stays apart": {table, "z", "| n |\n| - |", "</tbl><p…</tbl><p/><sectPr/>", "</tbl><tbl>"},
		"a footnote added": {
			doc(plain("a")), "a", "a[^x]\n\n[^x]: Note", `<footnoteReference id="1"/>…<footnoteRef/></r><r> </r><r>Note</r>…PartName="/word/footnotes.xml"`, "",
		},
		"a footnote removed": {annotated(), `\[\^7\](: Foot)?`, "", "<r>Noted</r><r><endnoteReference", "<footnote "},
		"a comment removed":  {annotated(), `\[\^c7\](:.*)?`, "", "<r> text</r></p>", "commentRange"},
	})
}

func TestEditTracked(t *testing.T) {
	const by = ` author="` + author + `"`
	own := strings.Replace(earlier("ins", 1, x.R(" b")), "Earlier", author, 1)
	checkEdits(t, docx.TrackOn, map[string]edit{
		"a word": {
			doc(plain("a b c")), "b", "new", `<r>a </r><del id="1"` + by + `><r><delText>b</delText></r></del><ins id="2"` + by + "><r>new</r></ins><r> c</r>", "",
		},
		"a format":            {doc(plain("a")), "a", "*a*", `<i/><iCs/><rPrChange id="1"` + by + "><rPr></rPr></rPrChange>", ""},
		"a heading":           {doc(plain("a")), "a", "# a", `<pStyle "1"/><pPrChange id="1"` + by + "><pPr></pPr></pPrChange>", ""},
		"a paragraph added":   {doc(plain("a"), plain("z")), "z", "b\n\nz", `<p><pPr><rPr><ins id="2"` + by + `/></rPr></pPr><ins id="1"` + by + "><r>b</r></ins></p>", ""},
		"a paragraph deleted": {doc(plain("a"), plain("z")), "a\n", "", `<rPr><del id="2"` + by + "/></rPr>…<delText>a</delText>", ""},
		"a row":               {doc(x.Table(1, x.Row(plain("a")), x.Row(plain("b")))), `\| b \|\n`, "", `<trPr><del id="1"` + by + "/></trPr>", ""},
		"another's insertion": {doc(x.P(x.R("a"), earlier("ins", 1, x.R(" b")))), " b", "", `<ins id="1" author="Earlier"><del id="2"` + by, ""},
		"one's own insertion": {doc(x.P(x.R("a"), own)), " b", "", "<p><r>a</r></p>", ""},
	})
	checkEdits(t, docx.TrackOff, map[string]edit{
		"not tracked":          {with(doc(plain("a")), tracksItself), "a", "b", "<p><r>b</r></p>", ""},
		"an insertion deleted": {doc(x.P(x.R("a"), earlier("ins", 1, x.R(" b")))), " b", "", "<p><r>a</r></p>", ""},
		"a deletion outlasts its paragraph": {
			doc(x.P(x.R("a"), earlier("del", 1, x.Run("<w:delText>b</w:delText>"))), plain("z")), "a\n", "", "<delText>b</delText>", "<r>a</r>",
		},
	})
	checkEdits(t, docx.TrackAsDocument, map[string]edit{
		"by the document's setting":    {with(doc(plain("a")), tracksItself), "a", "b", "<delText>a</delText>", ""},
		"by the document's protection": {with(doc(plain("a")), protected("trackedChanges")), "a", "b", "<delText>a</delText>", ""},
	})
}

func tracksItself(d *x.Document) { d.Settings = "<w:trackRevisions/>" }

func TestNotices(t *testing.T) {
	stored := doc(item(numbers, 0, "a"), x.P(x.Field("DATE", x.R("today")))).Bytes()
	for old, want := range map[string]struct {
		word, reason string
		changed      bool
	}{`1\.`: {"7.", "numbers", false}, "today": {"never", "computed-field", true}} {
		result, err := open(t, stored, docx.TrackOff).Apply([]byte(edited(t, stored, old, want.word)))
		if err != nil || result.Changed != want.changed || len(result.Notices) != 1 || result.Notices[0].Reason != want.reason {
			t.Errorf("%s: changed: %v, notices: %v, error: %v", old, result.Changed, result.Notices, err)
		}
	}
}

func TestOtherSpellingsChangeNothing(t *testing.T) {
	stored := doc(styled("1", "Head"), x.P(x.R("a", italic), x.R(" "), x.R("b", bold), x.R(" 汉字 c")), item(bullets, 0, "d"), x.Table(1, x.Row(plain("e")))).Bytes()
	text := "Head\n====\n\n\n_a_\n__b__ 汉\n字 &#99;\n\n*   d\n\n|   e   |\n|:-----:|"
	if result, err := open(t, stored, docx.TrackOff).Apply([]byte(text)); err != nil || result.Changed {
		t.Errorf("changed: %v, error: %v", result.Changed, err)
	}
}

func TestNew(t *testing.T) {
	const text = "# Title\n\nSome **bold**, `code` and a [link](https://a.example/).[^1]\n\n[^1]: Note\n\n- a\n  1. b\n\n> Quote\n\n```\ncode\n```\n\n---\n\n| a | b |\n| --- | --- |\n| c |  |\n\n"
	for _, text := range []string{text, ""} {
		o := options(docx.TrackOn)
		o.Title = "A & B"
		result, err := docx.New([]byte(text), o)
		if err != nil {
			t.Fatal(err)
		}
		checkValid(t, x.Text("a"), result.Stored)
		summary := open(t, result.Stored, docx.TrackOff).Summary()
		want := docx.Properties{Title: o.Title, Author: author, Created: "2030-01-02T03:04:00Z", Modified: "2030-01-02T03:04:00Z"}
		if got := viewOf(t, result.Stored); got != text || !result.Changed || summary.Properties != want || len(summary.Revisions) > 0 {
			t.Errorf("got %q and %+v", got, summary)
		}
	}
}

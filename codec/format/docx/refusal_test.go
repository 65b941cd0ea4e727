package docx_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

type refusal struct {
	x.Document
	pattern, replacement string
	reason               docx.Reason
	line                 int
}

func checkRefusals(t *testing.T, tracking docx.Tracking, refusals map[string]refusal) {
	for name, c := range refusals {
		t.Run(name, func(t *testing.T) {
			result, err := open(t, c.Bytes(), tracking).Apply([]byte(edited(t, c.Bytes(), c.pattern, c.replacement)))
			if bad, _ := errors.AsType[*docx.Error](err); bad == nil || bad.Reason != c.reason || bad.Line != c.line || bad.Hint == "" || result.Stored != nil {
				t.Errorf("got %#v, want %s at line %d", err, c.reason, c.line)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	two := doc(plain("a"), plain("b"))
	math := doc(plain("a"), x.P(formula))
	table := doc(x.Table(2, x.Row(plain("a"), plain("b")), x.Row(mergeTop+plain("c"), plain("d")), x.Row(mergeRest, plain("e"))))
	control := func(properties string) x.Document { return doc(plain("a"), x.P(x.Control(properties, x.R("b")))) }
	checkRefusals(t, docx.TrackOff, map[string]refusal{
		"an invented placeholder": {two, "b", "⟦object 1234⟧", docx.Placeholder, 3},
		"an altered placeholder":  {math, `x\+1`, "x+2", docx.Placeholder, 3},
		"a doubled placeholder":   {math, "⟦.*", "$0$0", docx.Placeholder, 3},
		"an open placeholder":     {math, "⟧", "", docx.Placeholder, 3},
		"a section removed":       {doc(x.P(section, x.R("a")), plain("b")), "⟦.*", "", docx.Placeholder, 0},
		"a header removed":        {annotated(), ">.*\n", "", docx.Placeholder, 0},
		"a mark alone":            {annotated(), `\[\^7\]: Foot`, "", docx.Placeholder, 5},
		"a definition alone":      {annotated(), `d\[\^7\]`, "d", docx.Placeholder, 7},
		"an undefined note":       {two, "b", "b[^x]", docx.Placeholder, 3},
		"a comment's author":      {annotated(), "Reader", "Writer", docx.Placeholder, 13},

		"a column added":       {table, `(?m)\|$`, "| --- |", docx.Structure, 1},
		"too many cells":       {table, "d", "d | x", docx.Structure, 3},
		"a merge undone":       {table, `⟦\^⟧`, "x", docx.Structure, 4},
		"a vertical merge cut": {table, `\| c.*\n`, "", docx.Structure, 3},
		"one end of a field":   {doc(contents()), "Third one", "", docx.Structure, 3},
		"ruby":                 {doc(x.P(ruby)), "漢", "文", docx.Structure, 1},

		"a new picture": {two, "b", "![alt](cat.png)", docx.Unsupported, 3},
		"a new comment": {two, "b", "b[^c1]\n\n[^c1]: ⟦by Me⟧ Why?", docx.Unsupported, 3},
		"a new header":  {two, "a", "> ⟦header 1⟧\n>\n> Top\n\na", docx.Unsupported, 1},
		"a new box":     {two, "b", "⟦box 1234⟧\n\n> ⟦box 1234⟧\n>\n> in", docx.Unsupported, 3},

		"a locked control": {control(x.Val("lock", "contentLocked")), "b", "c", docx.Protected, 3},
		"a bound control":  {control(`<w:dataBinding w:xpath="/a"/>`), "b", "c", docx.Protected, 3},
		"read-only":        {with(two, protected("readOnly")), "b", "c", docx.Protected, 0},
		"a form":           {with(two, protected("forms")), "b", "c", docx.Protected, 3},
		"tracked only":     {with(two, protected("trackedChanges")), "b", "c", docx.Protected, 0},
		"signed":           {with(two, func(d *x.Document) { d.Signed = true }), "b", "c", docx.Signed, 0},

		"a control character": {two, "b", "\x0C", docx.Unmappable, 3},
		"as an entity":        {two, "b", "&#xFFFF;", docx.Unmappable, 3},
		"not UTF-8":           {two, "b", "\xE9", docx.NotUTF8, 3},
		"nothing left":        {two, "[ab]", " ", docx.Empty, 0},
	})
	checkRefusals(t, docx.TrackOn, map[string]refusal{
		"tracked alt text": {doc(x.P(x.Picture(1, "old"))), "old", "new", docx.Unsupported, 1},
		"a tracked link":   {doc(x.P(link(x.R("t")))), "a.example", "b.example", docx.Unsupported, 1},
	})
}

func TestUnreadable(t *testing.T) {
	sound := x.Document{Body: plain("a")}
	replaced := func(old, now string) []byte {
		return rewritten(sound, func(content string) string { return strings.Replace(content, old, now, 1) })
	}
	const limit = 100_000
	for name, c := range map[string]struct {
		stored []byte
		reason docx.Reason
	}{
		"a .doc": {x.Legacy(), docx.LegacyDoc}, "encrypted": {x.Encrypted(), docx.Encrypted},
		"no bytes": {nil, docx.NotDocx}, "cut short": {sound.Bytes()[:500], docx.NotDocx}, "another zip": {x.Zip(x.File{Name: "a.txt"}), docx.NotDocx},
		"a name twice":        {x.Zip(append(sound.Files(), x.File{Name: "WORD/document.xml"})...), docx.NotDocx},
		"bad XML":             {replaced("</w:r>", ""), docx.NotDocx},
		"a DOCTYPE":           {replaced("<w:document", `<!DOCTYPE a [<!ENTITY b "c">]><w:document`), docx.NotDocx},
		"an unknown prefix":   {replaced("<w:p>", `<w:p q:a="1">`), docx.NotDocx},
		"a large file":        {make([]byte, limit+1), docx.TooLarge},
		"a bomb":              {x.Bomb(limit), docx.TooLarge},
		"deep nesting":        {replaced("<w:p>", strings.Repeat("<a>", 600)+strings.Repeat("</a>", 600)+"<w:p>"), docx.TooLarge},
		"a bomb of cells":     {doc(x.Table(1, x.Row("<w:tcPr>"+x.Val("gridSpan", 99999999)+"</w:tcPr><w:p/>"))).Bytes(), docx.TooLarge},
		"a bomb of addresses": {x.Document{Body: strings.Repeat(x.P(link(x.R("a"))), 100), Links: []string{strings.Repeat("a", 9000)}}.Bytes(), docx.TooLarge},
	} {
		_, err := docx.Open(c.stored, docx.Options{MaxBytes: limit})
		if bad, _ := errors.AsType[*docx.Error](err); bad == nil || bad.Reason != c.reason || bad.Hint == "" {
			t.Errorf("%s: got %#v, want %s", name, err, c.reason)
		}
	}
}

func TestWhatWouldTakeGigabytesIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := docx.Open(x.Document{Body: strings.Repeat("<a/>", 4<<20)}.Bytes(), docx.Options{}); reasonOf(err) != docx.TooLarge {
		t.Errorf("millions of elements: got %v", err)
	}
	d := open(t, x.Text(strings.Repeat("a", 2*docx.DefaultMaxChars+1)), docx.TrackOff)
	if _, err := d.Apply(d.Markdown()[1:]); reasonOf(err) != docx.TooLarge {
		t.Errorf("a paragraph of millions of characters: got %v", err)
	}
}

func TestLimitsAreInclusive(t *testing.T) {
	stored, size := x.Text("a"), int64(0)
	for _, f := range unzip(t, stored) {
		size += int64(len(f.Content))
	}
	for _, c := range []struct {
		docx.Options
		text string
		want docx.Reason
	}{
		{docx.Options{MaxBytes: size}, "a\n\n", ""}, {docx.Options{MaxBytes: size - 1}, "a\n\n", docx.TooLarge},
		{docx.Options{MaxBytes: size}, strings.Repeat("a", 99), docx.TooLarge},
		{docx.Options{MaxChars: 3}, "a一二三\n\n", ""}, {docx.Options{MaxChars: 3}, "a一二三四\n\n", docx.TooLarge},
	} {
		d, err := docx.Open(stored, c.Options)
		if err == nil {
			_, err = d.Apply([]byte(c.text))
		}
		if reasonOf(err) != c.want {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestCheckTakesCharactersThatAreCut(t *testing.T) {
	text := []byte("a😀汉\n字")
	for at := range text {
		if err := errors.Join(docx.Check(text[:at]), docx.Check(text[at:])); err != nil {
			t.Errorf("cut at %d: %v", at, err)
		}
	}
	if bad, _ := errors.AsType[*docx.Error](docx.Check([]byte("a\n汉\x1B"))); bad == nil || bad.Char != 0x1B || bad.Line != 2 || bad.Column != 2 {
		t.Errorf("got %#v", bad)
	}
}

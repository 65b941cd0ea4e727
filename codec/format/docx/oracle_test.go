package docx_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

// This file judges documents with encoding/xml, and shares no code with what it judges.

// An element's name is the local one in WordprocessingML, and starts with ":" elsewhere.
type element struct {
	name      string
	attrs     map[string]string
	children  []*element
	text, raw string
}

func parseXML(content string) (*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	open, starts := []*element{{}}, []int64{}
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(open[0].children) == 1 {
			return open[0].children[0], nil
		} else if err != nil {
			return nil, err
		}
		top := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			e, err := newElement(token)
			if err != nil {
				return nil, err
			}
			top.children, open, starts = append(top.children, e), append(open, e), append(starts, start)
		case xml.EndElement:
			top.raw, open, starts = content[starts[len(starts)-1]:decoder.InputOffset()], open[:len(open)-1], starts[:len(starts)-1]
		case xml.CharData:
			top.text += string(token)
		}
	}
}

func newElement(token xml.StartElement) (*element, error) {
	e := &element{name: token.Name.Local, attrs: map[string]string{}}
	if space := token.Name.Space; !strings.Contains(space, "wordprocessingml/") {
		e.name = ":" + e.name
	}
	for _, a := range append(token.Attr, xml.Attr{Name: token.Name}) {
		switch space := a.Name.Space; {
		case space == "xmlns", a.Name == token.Name && a.Value == "":
		case space != "" && !strings.Contains(space, ":"): // the decoder leaves a prefix that it cannot resolve
			return nil, fmt.Errorf("the prefix %s is not declared", space)
		case strings.HasSuffix(space, "/relationships"):
			e.attrs["r:"+a.Name.Local] = a.Value
		default:
			e.attrs[a.Name.Local] = a.Value
		}
	}
	return e, nil
}

// child follows a path of names. A nil element has no children.
func (e *element) child(names ...string) *element {
	for _, name := range names {
		if e == nil {
			break
		}
		i := slices.IndexFunc(e.children, func(c *element) bool { return c.name == name })
		if i < 0 {
			return nil
		}
		e = e.children[i]
	}
	return e
}

func (e *element) walk(visit func(*element) bool) {
	if visit(e) {
		for _, c := range e.children {
			c.walk(visit)
		}
	}
}

// properties spells the children of a w:pPr or the like, without those of some names and without the ids of revisions.
func (e *element) properties(without ...string) (spelled string) {
	if e == nil {
		return ""
	}
	for _, c := range e.children {
		if attrs := maps.Clone(c.attrs); !slices.Contains(without, c.name) {
			delete(attrs, "id")
			spelled += fmt.Sprint("<", c.name, strings.TrimPrefix(fmt.Sprint(attrs), "map"), c.properties(without...), ">")
		}
	}
	return spelled
}

// parts are the XML parts of a document, by name.
type parts map[string]*element

func unzip(t testing.TB, stored []byte) []x.File {
	t.Helper()
	files, err := x.Unzip(stored)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func partsOf(t testing.TB, stored []byte) parts {
	t.Helper()
	found := parts{}
	for _, f := range unzip(t, stored) {
		if ext := path.Ext(f.Name); ext != ".rels" && (ext != ".xml" || strings.HasPrefix(f.Name, "customXml")) {
			continue
		}
		root, err := parseXML(f.Content)
		if err != nil {
			t.Fatalf("%s is malformed: %v\n%.2000s", f.Name, err, f.Content)
		}
		found[f.Name] = root
	}
	return found
}

// stories returns the names of the parts that have text.
func (p parts) stories() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(name string) bool {
		return strings.Contains(name, "glossary") || !slices.Contains([]string{"document", "hdr", "ftr", "footnotes", "endnotes", "comments"}, p[name].name)
	})
}

// A verdict says what becomes of a revision.
type verdict int

const (
	leave verdict = iota
	accept
	reject
)

// resolve accepts or rejects the revisions in e.
func resolve(e *element, judge func(revision *element) verdict) {
	removes := func(revision *element) bool {
		isInsertion := revision.name == "ins" || revision.name == "moveTo"
		return isInsertion && judge(revision) == reject || (revision.name == "del" || revision.name == "moveFrom") && judge(revision) == accept
	}
	marked := func(properties *element) bool {
		return properties != nil && slices.ContainsFunc(properties.children, removes)
	}
	var kept, carried []*element
	for _, c := range e.children {
		joins := c.name == "p" && marked(c.child("pPr", "rPr"))
		if removes(c) || c.name == "tr" && marked(c.child("trPr")) {
			continue
		}
		resolve(c, judge)
		switch {
		case joins:
			carried = append(carried, slices.DeleteFunc(c.children, func(c *element) bool { return c.name == "pPr" })...)
		case c.name == "p":
			c.children, carried, kept = slices.Concat(carried, c.children), nil, append(kept, c)
		case c.name == "tbl" && c.child("tr") == nil && c.child("sdt") == nil:
		case !slices.Contains([]string{"ins", "del", "moveTo", "moveFrom", "rPrChange", "pPrChange"}, c.name) || judge(c) == leave:
			kept = append(kept, c)
		case !strings.HasSuffix(c.name, "Change"):
			kept = append(kept, c.children...)
		case judge(c) == reject:
			kept = slices.Concat(c.children[0].children, slices.DeleteFunc(kept, func(c *element) bool { return c.name != "rPr" && c.name != "sectPr" }))
		}
	}
	if e.children = kept; len(carried) > 0 {
		e.children = append(e.children, &element{name: "p", children: carried})
	}
}

// A paragraph is text with its formats.
type paragraph struct {
	raw, properties string
	chars           []char
}

type char struct {
	r          rune
	properties string
}

func (p paragraph) text() string {
	var text strings.Builder
	for _, c := range p.chars {
		text.WriteRune(c.r)
	}
	return text.String()
}

// String spells the text, with the run properties wherever they change.
func (p paragraph) String() string {
	var out strings.Builder
	out.WriteString(p.properties + "¶")
	last := ""
	for _, c := range p.chars {
		if c.properties != last {
			out.WriteString("{" + c.properties + "}")
		}
		out.WriteRune(c.r)
		last = c.properties
	}
	return out.String()
}

// paragraphsIn returns each paragraph in root, one in a box before the one that has the box. It takes deleted text as text.
func paragraphsIn(root *element, skipped ...string) (found []paragraph) {
	var visit func(e *element, p *paragraph, properties string, keepsSpace bool)
	visit = func(e *element, p *paragraph, properties string, keepsSpace bool) {
		keepsSpace = keepsSpace || e.attrs["space"] == "preserve"
		text := ""
		switch e.name {
		case "pPr":
			return
		case "p":
			p = &paragraph{raw: e.raw, properties: e.child("pPr").properties("rPr", "numberingChange")}
			defer func() { found = append(found, *p) }()
		case "r":
			properties = e.child("rPr").properties()
		case "t", "delText":
			if text = e.text; !keepsSpace {
				text = strings.Trim(text, " \t\r\n")
			}
		case "tab", "br", "drawing", "pict", "object", "footnoteReference", "endnoteReference", "commentReference", ":oMath":
			text = "\uFFFC"
		}
		for _, r := range text {
			p.chars = append(p.chars, char{r, properties})
		}
		for _, c := range e.children {
			if !slices.Contains(skipped, c.name) {
				visit(c, p, properties, keepsSpace)
			}
		}
	}
	visit(root, &paragraph{}, "", false)
	return found
}

// resolved spells the paragraphs that have text, in all stories, once revisions are accepted or rejected.
func resolved(t testing.TB, stored []byte, judge func(*element) verdict) (lines []string) {
	t.Helper()
	p := partsOf(t, stored)
	for _, name := range p.stories() {
		resolve(p[name], judge)
		var own []string
		for _, paragraph := range paragraphsIn(p[name]) {
			if strings.TrimSpace(paragraph.text()) != "" && p[name].name != "comments" {
				own = append(own, paragraph.String())
			}
		}
		if strings.HasSuffix(p[name].name, "notes") { // their order means nothing
			slices.Sort(own)
		}
		lines = append(lines, own...)
	}
	return lines
}

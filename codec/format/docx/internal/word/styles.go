package word

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Style is a style with all that it inherits.
type Style struct {
	// Name is as the document has it, and Key is that in lower case without spaces.
	ID, Name, Key string
	// Type is "paragraph", "character", "table" or "numbering".
	Type string
	// Kind is Paragraph, Heading, Quote or Code. Outline is a heading's level, from 1 to 9.
	Kind    markdown.Kind
	Outline int
	// Format is what a character style sets.
	Format markdown.Format
	// ListID and ListLevel are the values of its w:numId and w:ilvl.
	ListID, ListLevel string

	node xmltree.Node
	base *Style
}

// Styles are a document's styles.
type Styles struct {
	// All are in their stored order.
	All  []*Style
	byID map[string]*Style
	// normal is the style of a paragraph that names none.
	normal *Style
}

func readStyles(root xmltree.Node) *Styles {
	s := &Styles{byID: map[string]*Style{}, normal: &Style{}}
	for n := range root.Children() {
		if n.Name() != "w:style" {
			continue
		}
		style := &Style{ID: n.Attr("w:styleId"), Type: cmp.Or(n.Attr("w:type"), "paragraph"), node: n}
		style.Name = cmp.Or(Value(n, "w:name"), style.ID)
		s.All, s.byID[style.ID] = append(s.All, style), style
		if isDefault := n.Attr("w:default"); style.Type == "paragraph" && isDefault != "" && !isOff(isDefault) {
			s.normal = style
		}
	}
	for _, style := range s.All {
		s.resolve(style, 0)
	}
	return s
}

func (s *Styles) resolve(style *Style, depth int) {
	const deepest = 64
	if style.Key != "" {
		return
	}
	style.Key = cmp.Or(StyleKey(style.Name), " ") // which also ends a cycle
	if base := s.byID[Value(style.node, "w:basedOn")]; base != nil && depth < deepest {
		s.resolve(base, depth+1)
		style.base, style.Kind, style.Outline, style.Format = base, base.Kind, base.Outline, base.Format
		style.ListID, style.ListLevel = base.ListID, base.ListLevel
	}
	properties := style.node.Child("w:pPr")
	if outline := properties.Child("w:outlineLvl"); outline.Exists() {
		style.Kind, style.Outline = outlined(style.Kind, outline)
	}
	style.ListID = cmp.Or(Value(properties.Child("w:numPr"), "w:numId"), style.ListID)
	style.ListLevel = cmp.Or(Value(properties.Child("w:numPr"), "w:ilvl"), style.ListLevel)
	for property := range style.node.Child("w:rPr").Children() {
		style.Format = ApplyProperty(style.Format, property.Name(), property.Attr("w:val"))
	}
	style.applyName()
}

// outlined returns the kind and level that a w:outlineLvl makes of a kind.
func outlined(kind markdown.Kind, outline xmltree.Node) (markdown.Kind, int) {
	if level, err := strconv.Atoi(outline.Attr("w:val")); err == nil && 0 <= level && level < 9 {
		return markdown.Heading, level + 1
	}
	if kind == markdown.Heading {
		return markdown.Paragraph, 0
	}
	return kind, 0
}

// StyleKey is equal for the spellings of a style's name.
func StyleKey(name string) string {
	name, _, _ = strings.Cut(name, ",") // aliases follow
	return strings.ToLower(strings.ReplaceAll(name, " ", ""))
}

// The keys of the styles that show, as Word, LibreOffice and pandoc name them.
var (
	quoteStyles     = [...]string{"quote", "intensequote", "blocktext", "blockquote", "quotations", "blockquotation"}
	codeBlockStyles = [...]string{"sourcecode", "code", "codeblock", "htmlpreformatted", "preformattedtext"}
	codeStyles      = [...]string{"verbatimchar", "code", "codechar", "inlinecode", "htmlcode", "htmltypewriter", "sourcetext"}
)

func (style *Style) applyName() {
	level, isHeading := strings.CutPrefix(style.Key, "heading")
	switch {
	case isHeading && len(level) == 1 && "1" <= level && level <= "9":
		style.Kind, style.Outline = markdown.Heading, int(level[0]-'0')
	case style.Key == "title":
		style.Kind, style.Outline = markdown.Heading, 1
	case style.Key == "subtitle" && style.base != nil && style.base.Key == "title":
		style.Kind, style.Outline = markdown.Paragraph, 0
	case slices.Contains(quoteStyles[:], style.Key):
		style.Kind = markdown.Quote
	case slices.Contains(codeBlockStyles[:], style.Key):
		style.Kind = markdown.Code
	}
	if slices.Contains(codeStyles[:], style.Key) {
		style.Format |= markdown.Monospace
	}
}

// Get returns the style of an id. One that is not defined is known by its id alone.
func (s *Styles) Get(id string) *Style {
	if id == "" {
		return s.normal
	}
	if style := s.byID[id]; style != nil {
		return style
	}
	style := &Style{ID: id, Name: id, Key: StyleKey(id)}
	style.applyName()
	return style
}

// Has reports whether a style is defined.
func (s *Styles) Has(id string) bool { return s.byID[id] != nil }

// RunFormat returns the format that a character style gives. A link's own underline does not show.
func (s *Styles) RunFormat(id string, inLink bool) markdown.Format {
	if id == "" {
		return 0
	}
	if inLink {
		return s.Get(id).Format &^ markdown.Underline
	}
	return s.Get(id).Format
}

// ApplyProperty returns a format as a child of w:rPr changes it.
func ApplyProperty(format markdown.Format, name, value string) markdown.Format {
	var flag markdown.Format
	switch name {
	case "w:b":
		flag = markdown.Bold
	case "w:i":
		flag = markdown.Italic
	case "w:strike":
		flag = markdown.Strike
	case "w:u":
		flag = markdown.Underline
		value = cmp.Or(value, "none")
	case "w:dstrike":
		if isOff(value) {
			return format
		}
		flag = markdown.Strike
	case "w:vertAlign":
		if format &^= markdown.Raised | markdown.Lowered; value == "superscript" {
			flag = markdown.Raised
		} else if value == "subscript" {
			flag = markdown.Lowered
		}
	}
	if isOff(value) {
		return format &^ flag
	}
	return format | flag
}

// format returns what a run's properties show.
func (s *Styles) format(properties xmltree.Node, inLink bool) markdown.Format {
	format := s.RunFormat(Value(properties, "w:rStyle"), inLink)
	for property := range properties.Children() {
		switch name := property.Name(); name {
		case "w:b", "w:i", "w:strike", "w:dstrike", "w:u", "w:vertAlign":
			format = ApplyProperty(format, name, property.Attr("w:val"))
		}
	}
	return format
}

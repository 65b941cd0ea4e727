package edit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// definitions are the styles, lists and parts that a save has looked up or added.
type definitions struct {
	related map[string]*part
	styles  map[string]string // the id for each name
	notes   map[word.NoteKind]*notes

	// newDefinitions and newLists are w:abstractNum and w:num elements, which must not mix.
	newDefinitions, newLists []XML
	listIDs                  *idPool
	bullets                  *list
}

// relatedPart returns the main part's companion of a kind, such as "styles". If it is missing, it is made with content.
func (s *save) relatedPart(kind string, content XML) *part {
	if s.related[kind] != nil {
		return s.related[kind]
	}
	main, found := s.part(s.doc.Main), s.doc.Related.Find(kind)
	if found == nil {
		root := XML("<w:"+kind+" xmlns:w=") + xmltree.Quote(main.root.Namespace()) + ">" + content + XML("</w:"+kind+">")
		var err error
		found, err = s.changes.AddPart(s.doc.Main, kind, main.relationshipURI()+"/"+kind,
			"application/vnd.openxmlformats-officedocument.wordprocessingml."+kind+"+xml", root)
		if s.check(err); err != nil {
			return main
		}
	}
	if s.related == nil {
		s.related = map[string]*part{}
	}
	if s.related[kind] = s.part(found); s.related[kind].root.Name() != "w:"+kind {
		s.check(refusal.Damaged("%.80s does not hold %s", found.Name, kind))
	}
	return s.related[kind]
}

// The names of the styles that are added where a document lacks them.
const (
	quoteStyle     = "Quote"
	codeBlockStyle = "Source Code"
	codeStyle      = "Verbatim Char"
	linkStyle      = "Hyperlink"
	listStyle      = "List Paragraph"
	tableStyle     = "Table Grid"
)

const (
	monospace = `<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas" w:cs="Consolas"/>`
	thinLine  = ` w:val="single" w:sz="4" w:space="0" w:color="auto"/>`
)

// styleDefinition returns the type and the properties of a style that is added.
func styleDefinition(name string) (styleType, content string) {
	switch name {
	case quoteStyle:
		return "paragraph", `<w:qFormat/><w:pPr><w:ind w:left="720" w:right="720"/></w:pPr><w:rPr><w:i/><w:iCs/></w:rPr>`
	case codeBlockStyle:
		return "paragraph", `<w:qFormat/><w:pPr><w:contextualSpacing/></w:pPr><w:rPr>` + monospace + `<w:sz w:val="20"/></w:rPr>`
	case codeStyle:
		return "character", `<w:rPr>` + monospace + `</w:rPr>`
	case linkStyle:
		return "character", `<w:rPr><w:color w:val="0563C1"/><w:u w:val="single"/></w:rPr>`
	case listStyle:
		return "paragraph", `<w:qFormat/><w:pPr><w:ind w:left="720"/><w:contextualSpacing/></w:pPr>`
	case tableStyle:
		return "table", `<w:pPr><w:spacing w:after="0"/></w:pPr><w:tblPr><w:tblBorders><w:top` + thinLine + `<w:left` + thinLine +
			`<w:bottom` + thinLine + `<w:right` + thinLine + `<w:insideH` + thinLine + `<w:insideV` + thinLine + `</w:tblBorders>` +
			`<w:tblCellMar><w:left w:w="108" w:type="dxa"/><w:right w:w="108" w:type="dxa"/></w:tblCellMar></w:tblPr>`
	case "footnote reference", "endnote reference":
		return "character", `<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>`
	case "footnote text", "endnote text":
		return "paragraph", `<w:pPr><w:spacing w:after="0"/></w:pPr><w:rPr><w:sz w:val="20"/><w:szCs w:val="20"/></w:rPr>`
	}
	level := int(name[len("heading ")] - '1')
	size := [...]int{36, 30, 26, 24, 22, 22}[level]
	return "paragraph", fmt.Sprintf(`<w:qFormat/><w:pPr><w:keepNext/><w:keepLines/><w:spacing w:before="240" w:after="80"/>`+
		`<w:outlineLvl w:val="%d"/></w:pPr><w:rPr><w:b/><w:bCs/><w:sz w:val="%d"/><w:szCs w:val="%[2]d"/></w:rPr>`, level, size)
}

// style returns the id of the document's style of a name, or of one that does that job. A missing one is added.
func (s *save) style(name string) string {
	if s.styles[name] == "" {
		if s.styles == nil {
			s.styles = map[string]string{}
		}
		if s.styles[name] = s.findStyle(name); s.styles[name] == "" {
			s.styles[name] = s.addStyle(name)
		}
	}
	return s.styles[name]
}

func (s *save) findStyle(name string) (id string) {
	styleType, _ := styleDefinition(name)
	for _, style := range s.doc.Styles.All {
		switch {
		case style.Type != styleType || style.ID == "":
		case style.Key == word.StyleKey(name):
			return style.ID
		case id != "" || style.ListID != "":
		case name == quoteStyle && style.Kind == markdown.Quote, name == codeBlockStyle && style.Kind == markdown.Code,
			name == codeStyle && style.Format == markdown.Monospace:
			id = style.ID
		}
	}
	return id
}

func (s *save) addStyle(name string) string {
	var base string
	for each := range strings.FieldsSeq(name) {
		base += strings.ToUpper(each[:1]) + each[1:]
	}
	id := base
	for n := 2; s.doc.Styles.Has(id); n++ {
		id = base + "_" + strconv.Itoa(n)
	}
	styles := s.relatedPart("styles", `<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>`)
	styleType, content := styleDefinition(name)
	var inherited XML
	if normal := s.doc.Styles.Get("").ID; styleType == "paragraph" && normal != "" {
		if inherited = styles.property("w:basedOn", normal).xml; strings.HasPrefix(name, "heading") {
			inherited += styles.property("w:next", normal).xml
		}
	}
	s.changes.Patch.Append(styles.root, styles.xml(`<w:style w:type="`+styleType+`" w:styleId=%s><w:name w:val=%s/>%s`+content+`</w:style>`,
		xmltree.Quote(id), xmltree.Quote(name), inherited))
	return id
}

// newList adds a list that counts by itself. It has the levels of like, or plain
// ones with a marker. The first item of one level has the number start.
func (s *save) newList(like *word.List, marker word.Marker, level, start int) *list {
	numbering := s.relatedPart("numbering", "")
	if s.listIDs == nil {
		s.listIDs = &idPool{used: map[int]bool{}}
		for _, root := range append([]xmltree.Node{numbering.root}, s.doc.Roots...) {
			for n := range root.All() {
				switch n.Name() {
				case "w:num", "w:abstractNum":
					s.listIDs.reserve(n.Attr("w:numId") + n.Attr("w:abstractNumId"))
				case "w:numId":
					s.listIDs.reserve(n.Attr("w:val"))
				}
			}
		}
	}
	added := &list{id: s.listIDs.take()}
	var levels XML
	for i := range word.Levels {
		first := 1
		if i == level {
			first = min(start, word.MaxNumber)
		}
		if added.markers[i] = like.Marker(i); added.markers[i] == word.NoMarker {
			added.markers[i], levels = marker, levels+numbering.plainLevel(i, marker, first)
			continue
		}
		own := like.Levels[i].Node
		levels += own.StartTag() + numbering.property("w:start", strconv.Itoa(first)).xml + propertiesOf(own).without("w:start", "w:pStyle").xml() + own.EndTag()
	}
	id := xmltree.Quote(added.id)
	s.newDefinitions = append(s.newDefinitions, numbering.xml(`<w:abstractNum w:abstractNumId=%s><w:multiLevelType w:val="hybridMultilevel"/>%s</w:abstractNum>`, id, levels))
	s.newLists = append(s.newLists, numbering.xml(`<w:num w:numId=%s><w:abstractNumId w:val=%s/></w:num>`, id, id))
	return added
}

func (p *part) plainLevel(level int, marker word.Marker, start int) XML {
	const step = 720
	format, text := "decimal", "%"+strconv.Itoa(level+1)+"."
	if marker == word.Bullet {
		format, text = "bullet", [...]string{"•", "◦", "▪"}[level%3]
	}
	return p.xml(`<w:lvl w:ilvl=%s><w:start w:val=%s/><w:numFmt w:val=%s/><w:lvlText w:val=%s/><w:pPr><w:ind w:left=%s w:hanging="360"/></w:pPr></w:lvl>`,
		number(level), number(start), xmltree.Quote(format), xmltree.Quote(text), number(step*(level+1)))
}

// addLists puts the new lists where the schema wants them.
func (s *save) addLists() {
	if len(s.newLists) == 0 {
		return
	}
	root := s.relatedPart("numbering", "").root
	add := func(elements []XML, before ...string) {
		next := root.First()
		for next.Exists() && !slices.Contains(before, next.Name()) {
			next = next.Next()
		}
		for _, xml := range elements {
			if next.Exists() {
				s.patch.Before(next, xml)
			} else {
				s.patch.Append(root, xml)
			}
		}
	}
	add(s.newDefinitions, "w:num", "w:numIdMacAtCleanup")
	add(s.newLists, "w:numIdMacAtCleanup")
}

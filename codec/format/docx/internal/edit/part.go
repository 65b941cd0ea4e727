package edit

import (
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// XML is markup.
type XML = xmltree.XML

// A part writes markup as one part of the package spells it.
type part struct {
	*opc.Part
	root xmltree.Node
	// prefix is the one that it declares for WordprocessingML, or "".
	prefix string
	strict bool
	// links has the id of the relationship that was added for each URL.
	links map[string]string
}

func (s *save) part(p *opc.Part) *part {
	if s.parts[p] == nil {
		root, err := p.Root()
		s.check(err)
		s.parts[p] = &part{p, root, root.Prefix("w"), strings.Contains(root.Namespace(), "purl.oclc.org"), map[string]string{}}
	}
	return s.parts[p]
}

// xml fills in a template that is written with the prefix "w".
func (p *part) xml(template string, args ...XML) XML {
	if p.strict {
		template = strings.ReplaceAll(strings.ReplaceAll(template, "w:left", "w:start"), "w:right", "w:end")
	}
	switch p.prefix {
	case "w":
	case "": // only the default namespace is declared, which attributes cannot take
		tags := strings.Split(template, "<w:")
		for i, tag := range tags[1:] {
			end := strings.IndexAny(tag, " />")
			tags[i+1] = tag[:end] + " xmlns:w=" + string(xmltree.Quote(p.root.Namespace())) + tag[end:]
		}
		template = strings.Join(tags, "<w:")
	default:
		for _, lead := range [...]string{"<", "</", " "} {
			template = strings.ReplaceAll(template, lead+"w:", lead+p.prefix+":")
		}
	}
	var out strings.Builder
	for _, arg := range args {
		before, after, _ := strings.Cut(template, "%s")
		out.WriteString(before)
		out.WriteString(string(arg))
		template = after
	}
	out.WriteString(template)
	return XML(out.String())
}

// element returns an element of a usual name, or nothing if it would be empty.
func (p *part) element(name string, content XML) XML {
	if content == "" {
		return ""
	}
	return p.xml("<"+name+">%s</"+name+">", content)
}

// relationshipURI returns the namespace of relationships, which their types start with too.
func (p *part) relationshipURI() string {
	if p.strict {
		return "http://purl.oclc.org/ooxml/officeDocument/relationships"
	}
	return "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
}

func number(n int) XML { return xmltree.Quote(strconv.Itoa(n)) }

// An idPool hands out numbers that no element has as its id.
type idPool struct {
	used map[int]bool
	last int
}

func (p *idPool) reserve(id string) {
	if n, err := strconv.Atoi(id); err == nil {
		p.used[n] = true
	}
}

func (p *idPool) take() string {
	for p.last++; p.used[p.last]; {
		p.last++
	}
	return strconv.Itoa(p.last)
}

// idAttribute returns the attribute whose value must be unique, if an element has one.
func idAttribute(n xmltree.Node) string {
	switch name := n.Name(); {
	case name == "wp:docPr":
		return "id"
	case name == "w:id":
		return "w:val"
	case isRevision(n), isRangeMark(n):
		return "w:id"
	}
	return ""
}

// newID serves for revisions, drawings and controls.
func (s *save) newID() string {
	if s.ids == nil {
		s.ids = &idPool{used: map[int]bool{}}
		for _, root := range s.doc.Roots {
			for n := range root.All() {
				if attribute := idAttribute(n); attribute != "" {
					s.ids.reserve(n.Attr(attribute))
				}
			}
		}
	}
	return s.ids.take()
}

// renumbered returns a copy of an element with a new w:id.
func (s *save) renumbered(n xmltree.Node) XML {
	var scratch xmltree.Patch
	scratch.Retag(n, n.StartTagWith("w:id", s.newID()))
	return scratch.Render(n)
}

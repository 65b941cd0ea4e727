package xmltree

import "strings"

// usualPrefix returns the prefix by which callers know a namespace. Strict
// documents have other URIs for the same names.
func usualPrefix(uri string) string {
	switch uri {
	case "":
		return ""
	case "http://schemas.openxmlformats.org/wordprocessingml/2006/main", "http://purl.oclc.org/ooxml/wordprocessingml/main":
		return "w"
	case "http://schemas.openxmlformats.org/officeDocument/2006/relationships", "http://purl.oclc.org/ooxml/officeDocument/relationships":
		return "r"
	case "http://schemas.openxmlformats.org/officeDocument/2006/math", "http://purl.oclc.org/ooxml/officeDocument/math":
		return "m"
	case "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing", "http://purl.oclc.org/ooxml/drawingml/wordprocessingDrawing":
		return "wp"
	case "http://schemas.openxmlformats.org/drawingml/2006/picture", "http://purl.oclc.org/ooxml/drawingml/picture":
		return "pic"
	case "http://schemas.openxmlformats.org/markup-compatibility/2006":
		return "mc"
	case "http://schemas.microsoft.com/office/word/2010/wordml":
		return "w14"
	case "http://schemas.microsoft.com/office/word/2012/wordml":
		return "w15"
	case "urn:schemas-microsoft-com:vml":
		return "v"
	case "http://purl.org/dc/elements/1.1/":
		return "dc"
	case "http://purl.org/dc/terms/":
		return "dcterms"
	}
	return "?"
}

// A binding is one declaration of a namespace.
type binding struct {
	prefix, uri, usual string
}

// A scope is the declarations that hold inside an element.
type scope struct {
	outer    *scope
	declared []binding
	byPrefix map[string]binding
}

func newScope(outer *scope, declared []binding) *scope {
	s := &scope{outer, declared, make(map[string]binding, len(declared))}
	for _, b := range declared {
		s.byPrefix[b.prefix] = b
	}
	return s
}

// find returns the zero binding for a prefix that is not declared.
func (s *scope) find(prefix string) binding {
	if prefix == "xml" || prefix == "xmlns" {
		return binding{prefix, prefix, prefix}
	}
	for ; s != nil; s = s.outer {
		if b, ok := s.byPrefix[prefix]; ok {
			return b
		}
	}
	return binding{}
}

// prefixFor returns a prefix that attributes can take for a namespace, or "".
func (s *scope) prefixFor(usual string) string {
	if s.find(usual).usual == usual {
		return usual
	}
	for at := s; at != nil; at = at.outer {
		for _, b := range at.declared {
			if b.prefix != "" && b.usual == usual && s.find(b.prefix) == b {
				return b.prefix
			}
		}
	}
	return ""
}

// Namespace returns the URI of the element's namespace.
func (n Node) Namespace() string {
	prefix, _ := splitName(n.spelledName())
	return n.scope().find(prefix).uri
}

// Prefix returns the prefix that is declared at n for the namespace of a usual prefix, or "".
func (n Node) Prefix(usual string) string { return n.scope().prefixFor(usual) }

// Sibling returns how a name in the namespace of n is spelled inside or beside it.
func (n Node) Sibling(local string) XML {
	_, own := splitName(n.spelledName())
	return XML(strings.TrimSuffix(n.spelledName(), own) + local)
}

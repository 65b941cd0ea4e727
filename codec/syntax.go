package codec

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Syntax is the kind of charset declaration that a file may hold.
type Syntax uint8

const (
	// NoSyntax is for files that declare nothing.
	NoSyntax Syntax = iota
	// XML has the prolog's encoding.
	XML
	// HTML has meta elements, and a prolog in XHTML.
	HTML
	// Python has a coding comment in its first two lines.
	Python
	// Ruby has a magic comment in its first line, or after #!.
	Ruby
	// CSS has a leading @charset.
	CSS

	// strayXML has a prolog out of place, which an edit may put back.
	strayXML
)

// HeadSize is the number of leading bytes in which declarations are looked for.
const HeadSize = 4096

// SyntaxOf returns the syntax of a file, from its name and its first bytes.
func SyntaxOf(name string, head []byte) Syntax {
	switch strings.ToLower(path.Ext(name)) {
	case ".html", ".htm", ".shtml", ".xhtml", ".hta":
		return HTML
	case ".xml", ".xsd", ".xsl", ".xslt", ".svg":
		return XML
	case ".py", ".pyw", ".pyi", ".pyx":
		return Python
	case ".rb", ".rbw", ".rake", ".gemspec":
		return Ruby
	case ".css":
		return CSS
	}
	head = asciiCompatible(head[:min(len(head), HeadSize)])
	// A #! line counts anywhere, since an edit may have pushed it down.
	_, script, _ := bytes.Cut(head, []byte("#!"))
	script = script[:firstLineLen(script)]
	switch prolog := bytes.Index(head, []byte("<?xml")); {
	case prolog == 0:
		return XML
	case bytes.Contains(script, []byte("python")) || bytes.Contains(script, []byte("pypy")):
		return Python
	case bytes.Contains(script, []byte("ruby")):
		return Ruby
	case prolog > 0:
		return strayXML
	}
	return NoSyntax
}

// asciiCompatible returns head without its BOM, and decoded if it is UTF-16 or UTF-32.
func asciiCompatible(head []byte) []byte {
	for _, e := range []*Encoding{UTF32LE, UTF32BE, UTF16LE, UTF16BE} {
		if r, _ := e.DecodeRune(head); r == '\uFEFF' || 0 < r && r < utf8.RuneSelf {
			return Form{Encoding: e, BOM: true}.Decode(head)
		}
	}
	return bytes.TrimPrefix(head, []byte(byteOrderMark))
}

// A label is the name of an encoding within a declaration.
type label struct {
	span
	syntax Syntax // whose readers interpret it
}

// labelPatterns has, for each syntax, a pattern whose one group is the label.
var labelPatterns = sync.OnceValue(func() []*regexp.Regexp {
	const name = `([-\w.:]+)`
	// Emacs adds the line ending to a coding comment's label.
	const commentName = `([-\w.]+?)(?:-unix|-dos|-mac)?(?:[^-\w.]|$)`
	return []*regexp.Regexp{
		XML:    regexp.MustCompile(`^\s*<\?xml\s[^>]*?\bencoding\s*=\s*["']` + name + `["']`),
		HTML:   regexp.MustCompile(`(?i)^(?:\s+[-\w:]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"']+))?)*?\s+(?:charset|content\s*=\s*["']?[\w/+]*[;,\s]*charset)\s*=\s*["']?\s*` + name),
		Python: regexp.MustCompile(`^(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*` + commentName),
		Ruby:   regexp.MustCompile(`(?i)^(?:#!.*\n)??[ \t]*#.*?coding[ \t]*[:=][ \t]*` + commentName),
		CSS:    regexp.MustCompile(`(?i)^@charset\s+["']` + name + `["']`),
	}
})

// labels returns the labels that lie in the first limit bytes of text.
func (s Syntax) labels(text []byte, limit int) []label {
	text = text[:min(len(text), limit)]
	start := leadingBOMs(text)
	var found []label
	find := func(s Syntax, in span) {
		m := labelPatterns()[s].FindSubmatchIndex(in.of(text))
		if m != nil && in.lo+m[3] < limit { // at the limit, the label may be cut
			found = append(found, label{span{in.lo + m[2], in.lo + m[3]}, s})
		}
	}
	// The spans are kept short because the patterns' cost follows their length.
	switch rest := text[start:]; s {
	case XML, HTML, strayXML:
		if end := bytes.IndexByte(rest, '>'); end > 0 && rest[end-1] == '?' {
			find(XML, span{start, start + end})
		}
		if s == HTML {
			metaTags(text, func(attributes span) { find(HTML, attributes) })
		}
	case Python, Ruby, CSS:
		view := Form{Encoding: UTF8}
		end := view.lineLen(rest)
		end += view.lineLen(rest[end:])
		if bytes.ContainsAny(rest[:end], "#@") {
			find(s, span{start, start + end})
		}
	}
	return found
}

// metaTags visits the attributes of each meta element outside comments that
// mentions a charset.
func metaTags(text []byte, visit func(attributes span)) {
	for i := 0; ; {
		n := bytes.IndexByte(text[i:], '<')
		if n < 0 {
			return
		}
		i += n + 1
		switch rest := text[i:]; {
		case bytes.HasPrefix(rest, []byte("!--")):
			if n = bytes.Index(rest[1:], []byte("-->")); n < 0 {
				return
			}
			i += n
		case len(rest) > len("meta") && bytes.EqualFold(rest[:len("meta")], []byte("meta")):
			if n = bytes.IndexByte(rest, '>'); n < 0 {
				return
			}
			if bytes.Contains(bytes.ToLower(rest[:n]), []byte("charset")) {
				visit(span{i + len("meta"), i + n})
			}
			i += n
		}
	}
}

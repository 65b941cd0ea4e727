package codec

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// viewLabel is how a true declaration reads in the view.
const viewLabel = "utf-8"

// Declared returns the encoding that a file declares, as the file's readers take
// the label: in HTML, iso-8859-1 means Windows-1252. head is the start of its
// stored bytes or of its text.
func Declared(s Syntax, head []byte) (*Encoding, bool) {
	if s == NoSyntax {
		return nil, false
	}
	head = asciiCompatible(head[:min(len(head), HeadSize)])
	for _, l := range s.labels(head, HeadSize) {
		if e := l.encoding(head); e != nil {
			return e, true
		}
	}
	return nil, false
}

// Redeclare returns text with its declarations, if any, naming to in a spelling
// that the language's tools accept.
func Redeclare(s Syntax, text []byte, to *Encoding) []byte {
	var edits replacements
	for _, l := range s.labels(text, HeadSize) {
		if name := l.syntax.spell(to); !strings.EqualFold(string(l.of(text)), name) {
			edits = append(edits, replacement{l.span, name})
		}
	}
	return edits.apply(text)
}

// encoding returns the encoding that l names, or nil.
func (l label) encoding(text []byte) *Encoding {
	name := string(l.of(text))
	named := byKey()[nameKey(name)]
	if (l.syntax == HTML || l.syntax == CSS) && named != Big5HKSCS { // the web's Big5 is HKSCS
		if web, err := htmlindex.Get(name); err == nil {
			webName, _ := htmlindex.Name(web)
			return cmp.Or(byKey()[nameKey(webName)], named)
		}
	}
	return named
}

// relatives are encodings that go by each other's labels.
var relatives = [][2]*Encoding{
	{GBK, GB18030}, {Big5, Big5HKSCS}, {ISO8859_1, Windows1252}, {ISO8859_9, Windows1254},
	{UTF16LE, UTF16BE}, {UTF32LE, UTF32BE},
}

// names reports whether l is a true label for a file in e.
func (l label) names(text []byte, e *Encoding) bool {
	named := l.encoding(text)
	return named == e || slices.Contains(relatives, [2]*Encoding{named, e}) || slices.Contains(relatives, [2]*Encoding{e, named})
}

// spell returns the label by which the syntax's readers know e. Python and Ruby
// tell the Windows code pages from the standards that they extend.
func (s Syntax) spell(e *Encoding) string {
	if s == Python || s == Ruby {
		switch e {
		case ShiftJIS:
			return "cp932"
		case EUCKR:
			return "cp949"
		case Big5:
			return "cp950"
		case Windows874:
			return "cp874"
		case Macintosh:
			return "macroman"
		case MacCyrillic:
			return "maccyrillic"
		}
	}
	switch {
	case e == ASCII:
		return "us-ascii"
	case e.unit > 1:
		return e.name[:len("utf-16")] // the BOM or the first bytes give the order
	}
	return e.name
}

// declares reports whether declarations can differ between the view and the disk.
func (f Form) declares() bool {
	return f.Syntax != NoSyntax && f.Encoding != UTF8 && f.Encoding != ASCII
}

// trueLabels returns the labels in a decoded file that name its encoding.
func (f Form) trueLabels(decoded []byte) []label {
	return slices.DeleteFunc(f.Syntax.labels(decoded, HeadSize), func(l label) bool { return !l.names(decoded, f.Encoding) })
}

// conceal makes the true declarations in a file's decoded head read utf-8.
func (f Form) conceal(head []byte) []byte {
	var edits replacements
	for _, l := range f.trueLabels(head) {
		edits = append(edits, replacement{l.span, viewLabel})
	}
	return edits.apply(head)
}

// A replacement puts other text in the place of a span.
type replacement struct {
	span
	with string
}

// replacements are in order and do not overlap.
type replacements []replacement

// and returns rs and r, unless r's place is taken.
func (rs replacements) and(r replacement) replacements {
	i, taken := slices.BinarySearchFunc(rs, r.lo, func(r replacement, lo int) int { return r.lo - lo })
	if taken {
		return rs
	}
	return slices.Insert(slices.Clip(rs), i, r)
}

// apply returns text itself if there is nothing to replace.
func (rs replacements) apply(text []byte) []byte {
	if len(rs) == 0 {
		return text
	}
	out, done := make([]byte, 0, len(text)+len(rs)*len("windows-1252")), 0
	for _, r := range rs {
		out, done = append(append(out, text[done:r.lo]...), r.with...), r.hi
	}
	return append(out, text[done:]...)
}

// origin maps an offset in the result of apply back to the text.
func (rs replacements) origin(offset int) int {
	for _, r := range rs {
		if offset < r.lo+len(r.with) {
			return min(offset, r.lo)
		}
		offset += r.hi - r.lo - len(r.with)
	}
	return offset
}

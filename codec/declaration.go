package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A label is the name of an encoding within a declaration.
type label struct {
	span
	kind *kind
}

// name returns the label's first word. SQL's may go on with a collation.
func (l label) name(text []byte) string {
	word := l.of(text)
	if end := bytes.IndexAny(word, spaces+`"'`); end >= 0 {
		word = word[:end]
	}
	return string(word)
}

func (l label) charset(text []byte) Charset { return l.kind.dialect.read(l.name(text)) }

// names reports whether l is a true label for a file in e.
func (l label) names(text []byte, e *Encoding) bool { return related(l.charset(text).Encoding, e) }

// relatives are encodings that go by each other's labels.
var relatives = [][2]*Encoding{
	{GBK, GB18030}, {Big5, Big5HKSCS}, {ISO8859_1, Windows1252}, {ISO8859_9, Windows1254},
	{UTF16LE, UTF16BE}, {UTF32LE, UTF32BE},
}

func related(a, b *Encoding) bool {
	return a == b || slices.Contains(relatives, [2]*Encoding{a, b}) || slices.Contains(relatives, [2]*Encoding{b, a})
}

// labels are in the order of their kinds' strength.
type labels []label

// with adds what a kind has found. A Python coding line may be a modeline too: the stronger kind keeps it.
func (ls labels) with(k *kind, found []span) labels {
	earlier := ls
	for _, at := range found {
		if !slices.ContainsFunc(earlier, func(l label) bool { return l.lo < at.hi && at.lo < l.hi }) {
			ls = append(ls, label{at, k})
		}
	}
	return ls
}

// describesOutput reports whether label i is that of what the file's program writes.
func (ls labels) describesOutput(i int) bool {
	return ls[i].kind.role != ofFile && (ls[i].kind.role == ofOutput || i > 0)
}

// labels returns the labels at both ends of a whole text.
func (s Syntax) labels(text []byte) labels {
	return s.addTailLabels(s.headLabels(text, HeadSize), text)
}

// headLabels returns the labels that lie in the first limit bytes of text.
func (s Syntax) headLabels(text []byte, limit int) labels {
	return s.findLabels(text, func(*kind) int { return limit })
}

func (s Syntax) findLabels(text []byte, limitFor func(*kind) int) (found labels) {
	for i := range kinds {
		if k := &kinds[i]; s&k.syntax != 0 {
			limit := limitFor(k)
			head := text[:min(len(text), limit)]
			spans := k.find.within(head, span{leadingBOMs(head), len(head)})
			found = found.with(k, slices.DeleteFunc(spans, func(at span) bool { return at.hi >= limit })) // it may be cut
		}
	}
	return found
}

// addTailLabels adds the labels in the last lines of text.
func (s Syntax) addTailLabels(found labels, text []byte) labels {
	tail := span{0, len(text)}
	if cut := len(text) - tailText; cut > 0 {
		tail.lo = cut + firstLineLen(text[cut:])
	}
	for i := range kinds {
		if k := &kinds[i]; s&k.syntax != 0 && k.findAtEnd != nil {
			found = found.with(k, k.findAtEnd.within(text, tail))
		}
	}
	return found
}

// Declared returns what a file declares, as its readers take the label: in HTML,
// iso-8859-1 means Windows-1252. content is its stored bytes or its text. All but
// the first [HeadSize] and the last [TailSize] bytes may be left out.
func Declared(s Syntax, content []byte) (declared Charset) {
	wide := wideEncodingOf(content) != nil
	if wide {
		content = asciiCompatible(content[:min(len(content), HeadSize)])
	} else if head := content[:min(len(content), HeadSize)]; bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		content = bytes.ReplaceAll(head, []byte{'\r'}, newline)
	}
	found := s.labels(content)
	for i, l := range found {
		c := l.charset(content)
		if c.Encoding != nil && c.Encoding.unit > 1 && !wide && l.kind.dialect.web {
			c.Encoding = UTF8 // as browsers reason: it could not have been read as ASCII
		}
		switch {
		case c.Encoding == nil, found.describesOutput(i) && (c.Encoding == UTF8 || declared.Encoding != nil):
		case declared.Encoding == nil:
			declared = c
		case c.Subset != nil:
			declared.Subset = cmp.Or(Narrowest(declared.Encoding, declared.Subset, c.Subset), declared.Subset)
		}
	}
	return declared
}

// Redeclare prepares a whole text for a conversion. It makes the declarations name to,
// in the spellings that their readers accept. It fails if one cannot, and with an
// [*Error] if a strict reader could not read the result.
func Redeclare(s Syntax, text []byte, from, to *Encoding) ([]byte, error) {
	found := s.addTailLabels(s.findLabels(text, func(k *kind) int {
		if k.anywhere {
			return len(text) + 1
		}
		return HeadSize
	}), text)
	var edits replacements
	spelled := map[*dialect]string{}
	for i, l := range found {
		d, old := l.kind.dialect, strings.ToLower(l.name(text))
		switch {
		case slices.Contains(placeholders, old), found.describesOutput(i) && !l.names(text, from):
			continue
		case to.unit > 1 && d.inView == "": // Windows tools go by the BOM
			continue
		}
		name, known := spelled[d]
		if !known {
			if name = d.spellFor(to, text); name == "" {
				return nil, fmt.Errorf("it declares its encoding as %s, and such a declaration cannot name %s", old, to)
			}
			subset := d.read(name).Subset
			if n := subset.covers(to, text); n < len(text) {
				return nil, Form{Encoding: to, Subset: subset}.refuse(OutsideLabel, text, n)
			}
			spelled[d] = name
		}
		if old != name && (to != UTF8 || l.charset(text).Encoding != UTF8) {
			edits = append(edits, replacement{l.span, name})
		}
	}
	slices.SortFunc(edits, func(a, b replacement) int { return a.lo - b.lo })
	return edits.apply(text), nil
}

// declares reports whether declarations can differ between the view and the disk.
func (f Form) declares() bool {
	return f.Syntax != NoSyntax && f.Encoding != UTF8 && f.Encoding != ASCII
}

// concealed returns the labels of a decoded file that read as UTF-8 in the view, in the text's order.
func (f Form) concealed(found labels, decoded []byte) labels {
	found = slices.DeleteFunc(found, func(l label) bool { return l.kind.dialect.inView == "" || !l.names(decoded, f.Encoding) })
	slices.SortFunc(found, func(a, b label) int { return a.lo - b.lo })
	return found
}

// conceal makes those of the labels that are true read as UTF-8.
func (f Form) conceal(found labels, decoded []byte) []byte {
	var edits replacements
	for _, l := range f.concealed(found, decoded) {
		edits = append(edits, replacement{l.span, l.kind.dialect.inView})
	}
	return edits.apply(decoded)
}

package xmltree

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxDepth bounds the nesting of elements, and so every recursion over a tree.
const MaxDepth = 512

// ErrTooDeep is the error for a text whose elements nest deeper than [MaxDepth].
var ErrTooDeep = fmt.Errorf("elements are nested more than %d deep", MaxDepth)

// Parse checks that UTF-8 text is well-formed, has no DOCTYPE and declares
// every prefix. The tree keeps the text.
func Parse(text string) (*Tree, error) { return parse(text, nil) }

// ParseInside parses a sequence of elements as if they stood inside n. They are
// the children of the node that it returns.
func (n Node) ParseInside(content XML) (Node, error) {
	tree, err := parse("<fragment>"+string(content)+"</fragment>", n.scope())
	return tree.Root(), err
}

type parser struct {
	*Tree
	at   int
	open []int32
	// outermost holds around the root.
	outermost *scope
	// reference is the offset of the first "&" that has not been checked.
	reference int
	attrs     []attribute

	nameIndex map[scoped]int32
	// scopes makes one of equal scopes: each picture declares the same prefixes.
	scopes map[scoped]*scope
	// recent spares most lookups in nameIndex. It holds indexes plus one.
	recent [1024]int32
	// declared is the last prefix of an attribute that was found to be declared.
	declared scoped
}

type scoped struct {
	scope *scope
	text  string
}

func parse(text string, outermost *scope) (*Tree, error) {
	if len(text) > math.MaxInt32 {
		return nil, errors.New("the text is too long")
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not in its declared encoding")
	}
	if at := IndexForbidden(text); at >= 0 {
		return nil, fmt.Errorf("byte %d: a character that XML forbids", at)
	}
	// Nearly every element has one slash, at its end.
	elements := make([]element, 0, min(strings.Count(text, "/"), strings.Count(text, "<")))
	p := parser{Tree: &Tree{data: text, elements: elements}, outermost: outermost, nameIndex: map[scoped]int32{}, scopes: map[scoped]*scope{}}
	p.at = len(text) - len(strings.TrimPrefix(text, "\uFEFF"))
	p.findReference(0)
	for p.at < len(text) {
		if err := p.step(); err != nil {
			return nil, fmt.Errorf("byte %d: %w", p.at, err)
		}
	}
	if len(p.open) > 0 || len(p.elements) == 0 {
		return nil, errors.New("the text ends too soon")
	}
	return p.Tree, nil
}

// step reads one tag, or the characters up to the next.
func (p *parser) step() error {
	rest := p.data[p.at:]
	switch {
	case rest[0] != '<':
		text, _, _ := strings.Cut(rest, "<")
		if len(p.open) == 0 && strings.Trim(text, " \t\r\n") != "" {
			return errors.New("text outside the root element")
		}
		p.at += len(text)
		return p.checkReferences()
	case len(rest) < len("<a>"):
		return errors.New("a tag is not closed")
	case rest[1] == '/':
		return p.endTag()
	case rest[1] == '!' || rest[1] == '?':
		_, size := scanSpecial(rest)
		if size == 0 {
			return errors.New("a DOCTYPE, or a comment that is not closed")
		}
		if p.at += size; p.reference < p.at {
			p.findReference(p.at)
		}
		return nil
	}
	return p.startTag()
}

func (p *parser) findReference(from int) {
	p.reference = len(p.data)
	if n := strings.IndexByte(p.data[from:], '&'); n >= 0 {
		p.reference = from + n
	}
}

func (p *parser) checkReferences() error {
	for ; p.reference < p.at; p.findReference(p.reference + 1) {
		if _, size := scanReference(p.data[p.reference:]); size == 0 {
			return errors.New("an entity that XML does not define")
		}
	}
	return nil
}

func (p *parser) startTag() error {
	start := p.at
	at := scanName(p.data, start+1)
	spelled := p.data[start+1 : at]
	p.attrs = p.attrs[:0]
	for {
		a, end, ok := scanAttribute(p.data, at)
		if !ok {
			break
		}
		p.attrs, at = append(p.attrs, a), end
	}
	at = skipSpace(p.data, at)
	empty := strings.HasPrefix(p.data[at:], "/>")
	if empty {
		at++
	}
	parent, outer := int32(0), p.outermost
	switch {
	case spelled == "" || !strings.HasPrefix(p.data[at:], ">"):
		return errors.New("a malformed tag")
	case len(p.open) >= MaxDepth:
		return ErrTooDeep
	case len(p.open) > 0:
		parent = p.open[len(p.open)-1]
		outer = p.names[p.elements[parent].name].scope
	case len(p.elements) > 0:
		return errors.New("a second root element")
	}
	name, err := p.resolve(spelled, outer)
	if err != nil {
		return err
	}
	p.at = at + 1
	index, end := int32(len(p.elements)), int32(p.at)
	p.elements = append(p.elements, element{name, parent, index + 1, int32(start), end, end, end})
	if !empty {
		p.open = append(p.open, index)
	}
	return p.checkReferences()
}

func (p *parser) endTag() error {
	if len(p.open) == 0 {
		return errors.New("an end tag without a start")
	}
	e := &p.elements[p.open[len(p.open)-1]]
	spelled := p.names[e.name].spelled
	end := skipSpace(p.data, min(p.at+len("</")+len(spelled), len(p.data)))
	if !strings.HasPrefix(p.data[p.at+len("</"):], spelled) || !strings.HasPrefix(p.data[end:], ">") {
		return fmt.Errorf("<%.40s> is not closed", spelled)
	}
	e.innerEnd, e.end, e.after = int32(p.at), int32(end+1), int32(len(p.elements))
	p.at, p.open = end+1, p.open[:len(p.open)-1]
	return nil
}

// resolve returns the index of an element's name, and checks its attributes' names.
func (p *parser) resolve(spelled string, outer *scope) (int32, error) {
	s := p.scopeInside(outer)
	if err := p.checkAttributes(s); err != nil {
		return 0, err
	}
	hash := 0
	for i := range len(spelled) {
		hash = hash*31 + int(spelled[i])
	}
	slot := &p.recent[uint(hash)%uint(len(p.recent))]
	if *slot > 0 && p.names[*slot-1].scope == s && p.names[*slot-1].spelled == spelled {
		return *slot - 1, nil
	}
	index, known := p.nameIndex[scoped{s, spelled}]
	if !known {
		prefix, usual := splitName(spelled)
		if b := s.find(prefix); b.uri != "" {
			usual = b.usual + ":" + usual
		} else if prefix != "" {
			return 0, fmt.Errorf("the prefix %.40s is not declared", prefix)
		}
		index = int32(len(p.names))
		p.nameIndex[scoped{s, spelled}], p.names = index, append(p.names, name{usual, spelled, s})
	}
	*slot = index + 1
	return index, nil
}

func (p *parser) scopeInside(outer *scope) *scope {
	var declared []binding
	var key []byte
	for _, a := range p.attrs {
		if a.name == "xmlns" || strings.HasPrefix(a.name, "xmlns:") {
			uri := unescape(a.value)
			declared = append(declared, binding{strings.TrimPrefix(a.name[len("xmlns"):], ":"), uri, usualPrefix(uri)})
			key = append(key, a.whole...)
		}
	}
	if declared == nil {
		return outer
	}
	s := p.scopes[scoped{outer, string(key)}]
	if s == nil {
		s = newScope(outer, declared)
		p.scopes[scoped{outer, string(key)}] = s
	}
	return s
}

func (p *parser) checkAttributes(s *scope) error {
	if len(p.attrs) > 1 {
		slices.SortFunc(p.attrs, func(a, b attribute) int { return strings.Compare(a.name, b.name) })
	}
	for i, a := range p.attrs {
		if i > 0 && a.name == p.attrs[i-1].name {
			return fmt.Errorf("the attribute %.40s is given twice", a.name)
		}
		prefix, _ := splitName(a.name)
		if prefix == "" || p.declared == (scoped{s, prefix}) {
			continue
		}
		if s.find(prefix).uri == "" {
			return fmt.Errorf("the prefix %.40s is not declared", prefix)
		}
		p.declared = scoped{s, prefix}
	}
	return nil
}

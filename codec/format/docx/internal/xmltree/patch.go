package xmltree

import "strings"

// Patch is a set of changes to a tree. A change to an element hides those inside it.
type Patch struct {
	// changes also has an empty entry for each element around a changed one.
	changes map[Node]*change
}

type change struct {
	before, after, appended []XML
	startTag                XML
	replacement             *XML
}

func (p *Patch) at(n Node) *change {
	if p.changes == nil {
		p.changes = map[Node]*change{}
	}
	for around := range n.Ancestors() {
		if p.changes[around] != nil {
			break
		}
		p.changes[around] = &change{}
	}
	return p.changes[n]
}

// Touches reports whether there is a change in, at or beside n.
func (p *Patch) Touches(n Node) bool { return p.changes[n] != nil }

// Replace puts xml in the place of n.
func (p *Patch) Replace(n Node, xml XML) { p.at(n).replacement = &xml }

// Retag gives n another start tag, such as [Node.StartTag] returns.
func (p *Patch) Retag(n Node, startTag XML) { p.at(n).startTag = startTag }

// Before puts xml directly before n.
func (p *Patch) Before(n Node, xml XML) {
	c := p.at(n)
	c.before = append(c.before, xml)
}

// After puts xml after n and after what was put there earlier.
func (p *Patch) After(n Node, xml XML) {
	c := p.at(n)
	c.after = append(c.after, xml)
}

// Append puts xml at the end of n's content.
func (p *Patch) Append(n Node, xml XML) {
	c := p.at(n)
	c.appended = append(c.appended, xml)
}

// Prepend puts xml at the start of n's content.
func (p *Patch) Prepend(n Node, xml XML) {
	if first := n.First(); first.Exists() {
		p.Before(first, xml)
	} else {
		p.Append(n, xml)
	}
}

// Render returns n as changed, without what was put before and after it.
func (p *Patch) Render(n Node) XML {
	if !p.Touches(n) {
		return n.XML()
	}
	var out strings.Builder
	p.write(&out, n)
	return XML(out.String())
}

// Content returns what lies between the tags of n, as changed.
func (p *Patch) Content(n Node) XML {
	var out strings.Builder
	p.writeContent(&out, n)
	return XML(out.String())
}

// Text returns the whole text of a tree, as changed.
func (p *Patch) Text(t *Tree) string {
	var out strings.Builder
	out.Grow(len(t.data) + len(t.data)/64 + 4096)
	out.WriteString(t.data[:t.elements[0].start])
	p.write(&out, t.Root())
	out.WriteString(t.data[t.elements[0].end:])
	return out.String()
}

// Around returns all of outer that lies before and after the content of inner,
// which is outer or an element inside it.
func (p *Patch) Around(outer, inner Node) (before, after XML) {
	before, after = inner.StartTag(), inner.EndTag()
	for ; inner != outer; inner = inner.Parent() {
		lead := inner.Parent().StartTag()
		for sibling := range inner.Parent().Children() {
			if sibling.Precedes(inner) {
				lead += p.Render(sibling)
			} else if sibling != inner {
				after += p.Render(sibling)
			}
		}
		before, after = lead+before, after+inner.Parent().EndTag()
	}
	return before, after
}

func (p *Patch) write(out *strings.Builder, n Node) {
	c, e := p.changes[n], n.element()
	switch {
	case c == nil:
		out.WriteString(string(n.XML()))
	case c.replacement != nil:
		out.WriteString(string(*c.replacement))
	case e.inner == e.end && c.appended == nil && c.startTag == "":
		out.WriteString(string(n.XML()))
	case e.inner == e.end && c.appended == nil:
		out.WriteString(string(c.startTag[:len(c.startTag)-1] + "/>"))
	default:
		if c.startTag == "" {
			out.WriteString(string(n.StartTag()))
		}
		out.WriteString(string(c.startTag))
		p.writeContent(out, n)
		out.WriteString(string(n.EndTag()))
	}
}

func (p *Patch) writeContent(out *strings.Builder, n Node) {
	writeAll := func(list []XML) {
		for _, xml := range list {
			out.WriteString(string(xml))
		}
	}
	at := n.element().inner
	for child := range n.Children() {
		if c := p.changes[child]; c != nil {
			out.WriteString(n.tree.data[at:child.element().start])
			writeAll(c.before)
			p.write(out, child)
			writeAll(c.after)
			at = child.element().end
		}
	}
	out.WriteString(n.tree.data[at:n.element().innerEnd])
	if c := p.changes[n]; c != nil {
		writeAll(c.appended)
	}
}

// StartTag returns the element's start tag, as one that needs an end tag,
// without the named attributes.
func (n Node) StartTag(without ...string) XML {
	e := n.element()
	if len(without) == 0 && e.inner != e.end {
		return XML(n.tree.data[e.start:e.inner])
	}
	tag := "<" + n.spelledName()
	for a := range n.attributes() {
		dropped := false
		for _, name := range without {
			dropped = dropped || n.isNamed(a, name)
		}
		if !dropped {
			tag += a.whole
		}
	}
	return XML(tag + ">")
}

// StartTagWith is like [Node.StartTag], and sets one attribute. One with a prefix must be there already.
func (n Node) StartTagWith(name, value string) XML {
	tag, found := XML("<"+n.spelledName()), false
	for a := range n.attributes() {
		if n.isNamed(a, name) {
			tag, found = tag+XML(" "+a.name+"=")+Quote(value), true
		} else {
			tag += XML(a.whole)
		}
	}
	if !found && !strings.Contains(name, ":") {
		tag += XML(" "+name+"=") + Quote(value)
	}
	return tag + ">"
}

// EndTag returns the tag that closes [Node.StartTag].
func (n Node) EndTag() XML {
	if e := n.element(); e.inner != e.end {
		return XML(n.tree.data[e.innerEnd:e.end])
	}
	return XML("</" + n.spelledName() + ">")
}

// Package xmltree finds the elements of an XML text and where they lie in it,
// so that a change can be spliced in while every other byte stays.
//
// Names are given with the usual prefix of their namespace, such as "w:p",
// whatever prefix the text declares. A name in a namespace that the package does
// not know starts with "?:", and one in no namespace has no prefix.
package xmltree

import (
	"iter"
	"strings"
)

// XML is markup, as opposed to text that still has to be escaped.
type XML string

// Tree is a parsed text. It does not change.
type Tree struct {
	data     string
	elements []element // in the order of their start tags
	names    []name
}

// An element holds no pointer, which spares the collector a large document's.
type element struct {
	name, parent int32
	// after is the index of the first element that is not inside this one.
	after int32
	// The content lies from inner to innerEnd. Both are end in <a/>.
	start, inner, innerEnd, end int32
}

// A name is one spelling of an element's name within one scope.
type name struct {
	usual, spelled string
	scope          *scope
}

// Node is an element of a tree. The zero Node stands for one that is absent: it
// has no name, attributes or children.
type Node struct {
	tree  *Tree
	index int32
}

// Root returns the outermost element. A nil tree has none.
func (t *Tree) Root() Node { return Node{t, 0} }

func (n Node) element() *element { return &n.tree.elements[n.index] }

// Exists reports whether n is an element.
func (n Node) Exists() bool { return n.tree != nil }

// Name returns the element's name, with the usual prefix.
func (n Node) Name() string {
	if !n.Exists() {
		return ""
	}
	return n.tree.names[n.element().name].usual
}

// Parent returns the element around n.
func (n Node) Parent() Node {
	if n.index == 0 {
		return Node{}
	}
	return Node{n.tree, n.element().parent}
}

// First returns the first child.
func (n Node) First() Node {
	if !n.Exists() || n.element().after == n.index+1 {
		return Node{}
	}
	return Node{n.tree, n.index + 1}
}

// Next returns the following sibling.
func (n Node) Next() Node {
	if n.index == 0 || n.element().after == n.Parent().element().after {
		return Node{}
	}
	return Node{n.tree, n.element().after}
}

// Children yields the elements directly inside n.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for child := n.First(); child.Exists() && yield(child); {
			child = child.Next()
		}
	}
}

// All yields n and every element inside it.
func (n Node) All() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if !n.Exists() {
			return
		}
		for i := n.index; i < n.element().after && yield(Node{n.tree, i}); {
			i++
		}
	}
}

// Walk visits n, and goes on into each element for which visit returns true.
func (n Node) Walk(visit func(Node) bool) {
	if !n.Exists() {
		return
	}
	for i := n.index; i < n.element().after; {
		if visit(Node{n.tree, i}) {
			i++
		} else {
			i = n.tree.elements[i].after
		}
	}
}

// Ancestors yields n and the elements around it, innermost first.
func (n Node) Ancestors() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for at := n; at.Exists() && yield(at); {
			at = at.Parent()
		}
	}
}

// Child returns the first child of a name.
func (n Node) Child(name string) Node {
	for child := range n.Children() {
		if child.Name() == name {
			return child
		}
	}
	return Node{}
}

// Find returns the first element of a name, among n and all inside it.
func (n Node) Find(name string) Node {
	for each := range n.All() {
		if each.Name() == name {
			return each
		}
	}
	return Node{}
}

// Contains reports whether other is n or lies inside it.
func (n Node) Contains(other Node) bool {
	return n.Exists() && n.tree == other.tree && n.index <= other.index && other.index < n.element().after
}

// Precedes reports whether n starts before other, which is of the same tree.
func (n Node) Precedes(other Node) bool { return n.index < other.index }

// XML returns the element as the text has it.
func (n Node) XML() XML {
	if !n.Exists() {
		return ""
	}
	return XML(n.tree.data[n.element().start:n.element().end])
}

// Text returns the characters inside the element.
func (n Node) Text() string {
	if !n.Exists() {
		return ""
	}
	return unescape(n.tree.data[n.element().inner:n.element().innerEnd])
}

// Attr returns an attribute's value, or "".
func (n Node) Attr(name string) string {
	for a := range n.attributes() {
		if n.isNamed(a, name) {
			return unescape(a.value)
		}
	}
	return ""
}

// Attrs yields the local name and the raw value of each attribute that declares no namespace.
func (n Node) Attrs() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for a := range n.attributes() {
			prefix, local := splitName(a.name)
			if prefix != "xmlns" && a.name != "xmlns" && !yield(local, a.value) {
				return
			}
		}
	}
}

func (n Node) isNamed(a attribute, name string) bool {
	wantedPrefix, wantedLocal := splitName(name)
	if !strings.HasSuffix(a.name, wantedLocal) {
		return false
	}
	prefix, local := splitName(a.name)
	if prefix == "" || local != wantedLocal {
		return a.name == name
	}
	return n.scope().find(prefix).usual == wantedPrefix
}

func (n Node) scope() *scope { return n.tree.names[n.element().name].scope }

func (n Node) spelledName() string { return n.tree.names[n.element().name].spelled }

func (n Node) attributes() iter.Seq[attribute] {
	return func(yield func(attribute) bool) {
		if !n.Exists() {
			return
		}
		for at := int(n.element().start) + 1 + len(n.spelledName()); ; {
			a, end, ok := scanAttribute(n.tree.data, at)
			if !ok || !yield(a) {
				return
			}
			at = end
		}
	}
}

func splitName(name string) (prefix, local string) {
	for i := range len(name) {
		if name[i] == ':' {
			return name[:i], name[i+1:]
		}
	}
	return "", name
}

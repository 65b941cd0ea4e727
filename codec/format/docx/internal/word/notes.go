package word

import (
	"cmp"
	"strconv"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/opc"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// NoteKind is "footnote", "endnote" or "comment". The names of their parts and elements start with it.
type NoteKind string

// The kinds of notes.
const (
	Footnote NoteKind = "footnote"
	Endnote  NoteKind = "endnote"
	Comment  NoteKind = "comment"
)

// prefix is what the IDs of a kind start with.
func (k NoteKind) prefix() string {
	if k == Footnote {
		return "^"
	}
	return "^" + string(k[:1])
}

// KindOfNote returns the kind that a note's ID stands for, and its number, or -1 if it has none.
func KindOfNote(id markdown.ID) (NoteKind, int) {
	for _, kind := range [...]NoteKind{Endnote, Comment, Footnote} {
		prefix := markdown.ID(kind.prefix())
		if number, err := strconv.ParseInt(string(id[min(len(prefix), len(id)):]), 10, 32); err == nil && id[:len(prefix)] == prefix {
			return kind, int(number)
		}
	}
	return Footnote, -1
}

// KindOfReference returns the kind of note that an element refers to, or "".
func KindOfReference(n xmltree.Node) NoteKind {
	switch name := n.Name(); name {
	case "w:footnoteReference", "w:endnoteReference", "w:commentReference":
		return NoteKind(name[len("w:") : len(name)-len("Reference")])
	}
	return ""
}

type note struct {
	node xmltree.Node
	part *opc.Part
}

// NoteID returns the ID of a note, its reference or its range. It is "" if the element has no number.
func NoteID(kind NoteKind, n xmltree.Node) markdown.ID {
	number, err := strconv.ParseInt(n.Attr("w:id"), 10, 32)
	if err != nil {
		return ""
	}
	return markdown.ID(kind.prefix() + strconv.FormatInt(number, 10))
}

func (r *reader) indexNotes() {
	r.notes = map[markdown.ID]note{}
	for _, kind := range [...]NoteKind{Footnote, Endnote, Comment} {
		part := r.Related.Find(string(kind) + "s")
		root := r.root(part)
		if root.Name() != "w:"+string(kind)+"s" {
			continue
		}
		r.Roots = append(r.Roots, root)
		for n := range root.Children() {
			if id := NoteID(kind, n); id != "" && n.Name() == "w:"+string(kind) {
				r.notes[id] = note{n, part}
			}
		}
	}
}

// note returns the note that a reference leads to, or nil if that is missing or cannot be there.
func (r *storyReader) note(reference, run xmltree.Node) *Object {
	kind := KindOfReference(reference)
	id := NoteID(kind, reference)
	target, exists := r.notes[id]
	switch o := r.Objects[id]; {
	case !exists:
		r.warn("%s %.20s is missing", kind, reference.Attr("w:id"))
		return nil
	case r.Part != r.Main && (kind != Comment || r.Part == target.part):
		return nil
	case o != nil && r.IsTwin:
		return o
	case o != nil:
		o.Uses++
		return o
	case r.IsTwin:
		return nil
	}
	o := &Object{ID: id, Part: r.Part, Node: reference, Run: run, Uses: 1}
	r.Objects[id] = o
	named := r.named // the note's objects have no twins, even if its mark is in a box
	r.addStory(o, r.story(Story{Part: target.part, Place: InNote}, target.node))
	if r.named = named; kind == Comment {
		r.reader.Text.Asides[id].Author = cmp.Or(markdown.Plain(target.node.Attr("w:author")), "unknown")
	}
	return o
}

package edit

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// notes is the part that has the footnotes or the endnotes.
type notes struct {
	*part
	kind word.NoteKind
	ids  idPool
	// model is a note that new ones are formatted like. It is empty if there is none.
	model *word.Story
}

func (s *save) notesOf(kind word.NoteKind) *notes {
	if n := s.notes[kind]; n != nil {
		return n
	}
	const separators = `<w:note w:type="separator" w:id="-1"><w:p><w:r><w:separator/></w:r></w:p></w:note>` +
		`<w:note w:type="continuationSeparator" w:id="0"><w:p><w:r><w:continuationSeparator/></w:r></w:p></w:note>`
	n := &notes{kind: kind, ids: idPool{used: map[int]bool{}}}
	n.part = s.relatedPart(string(kind)+"s", XML(strings.ReplaceAll(separators, "w:note", "w:"+string(kind))))
	n.model = &word.Story{Part: n.Part, Place: word.InNote}
	for note := range n.root.Children() {
		n.ids.reserve(note.Attr("w:id"))
		if o := s.doc.Objects[word.NoteID(kind, note)]; o != nil && len(o.Stories[0].Blocks) > 0 {
			n.model = o.Stories[0]
		}
	}
	// A reference whose note is missing must not come to life.
	for reference := range s.doc.Roots[0].All() {
		if word.KindOfReference(reference) == kind {
			n.ids.reserve(reference.Attr("w:id"))
		}
	}
	if s.notes == nil {
		s.notes = map[word.NoteKind]*notes{}
	}
	s.notes[kind] = n
	return n
}

// reserve returns an id for a new note: the wanted one if that is free.
func (n *notes) reserve(wanted int) string {
	id := strconv.Itoa(wanted)
	if wanted < 1 || n.ids.used[wanted] {
		id = n.ids.take()
	}
	n.ids.reserve(id)
	return id
}

func (n *notes) add(s *save, id string, content XML) {
	name := "w:" + string(n.kind)
	s.changes.Patch.Append(n.root, n.xml("<"+name+" w:id=%s>%s</"+name+">", xmltree.Quote(id), content))
}

func (s *save) addNote(id markdown.ID, blocks []markdown.Block) {
	kind, _ := word.KindOfNote(id)
	n := s.notesOf(kind)
	e := s.newStoryEdit(n.model, blocks)
	e.lead = n.xml(`<w:r><w:rPr>%s</w:rPr><w:`+string(kind)+`Ref/></w:r><w:r><w:t xml:space="preserve"> </w:t></w:r>`,
		n.property("w:rStyle", s.style(string(kind)+" reference")).xml)
	if len(n.model.Blocks) == 0 {
		e.plainStyle = s.style(string(kind) + " text")
	}
	n.add(s, s.newNotes[id], s.inserted(n.part, e.buildAll))
}

// newReference returns the run that marks a new note.
func (s *storyEdit) newReference(id markdown.ID) XML {
	kind, _ := word.KindOfNote(id)
	return s.part.xml(`<w:r><w:rPr>%s</w:rPr><w:`+string(kind)+`Reference w:id=%s/></w:r>`,
		s.part.property("w:rStyle", s.style(string(kind)+" reference")).xml, xmltree.Quote(s.newNotes[id]))
}

// removeNotes removes the notes and comments whose marks are gone.
func (s *save) removeNotes() {
	comments := map[markdown.ID]bool{}
	for _, id := range slices.Sorted(maps.Keys(s.doc.Text.Asides)) {
		if !id.IsNote() || s.uses[id] > 0 {
			continue
		}
		o := s.doc.Objects[id]
		story := o.Stories[0]
		switch kind, _ := word.KindOfNote(id); {
		case !s.Track || s.isOwnInsertion(o.Run.Parent()):
			s.patch.Replace(story.Containers[0], "")
			comments[id] = kind == word.Comment
		case kind != word.Comment:
			s.patch.Replace(story.Containers[0], s.deleted(s.part(story.Part), story.Containers[0]))
		}
	}
	if len(comments) == 0 {
		return
	}
	for _, root := range s.doc.Roots {
		for n := range root.All() {
			if strings.HasPrefix(n.Name(), "w:commentRange") && comments[word.NoteID(word.Comment, n)] {
				s.patch.Replace(n, "")
			}
		}
	}
}

// copyNote serves a tracked move of a note's mark: the note is deleted, and a copy is inserted. It returns the copy's id.
func (s *save) copyNote(kind word.NoteKind, o *word.Object) string {
	n, note := s.notesOf(kind), o.Stories[0].Containers[0]
	if s.changes.Patch.Touches(note) {
		s.refuseTracked("a move of a note together with a change in it")
	}
	id := n.reserve(0)
	n.add(s, id, s.asInserted(n.part, s.changes.Patch.Content(note)))
	if s.isOwnInsertion(o.Run.Parent()) {
		s.changes.Patch.Replace(note, "")
	} else {
		s.changes.Patch.Replace(note, s.deleted(n.part, note))
	}
	return id
}

package edit

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/align"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/word"
)

// A token is a word, or any other atom that shows. It is a range of indexes into a list of those.
type token struct {
	start, end int
}

func tokenize(atoms []*atom) (tokens []token, items []align.Item) {
	var key []byte
	for start := 0; start < len(atoms); {
		a, end := atoms[start], start+1
		key = append(utf8.AppendRune(key[:0], a.char), a.id...)
		for ; end < len(atoms) && align.Continues(atoms[end-1].char, atoms[end].char); end++ {
			key = utf8.AppendRune(key, atoms[end].char)
		}
		item := align.Item{Key: string(key), Variant: string(rune(a.shown|a.wanted)) + a.link, Weight: 4}
		switch {
		case a.id != "" && !a.id.IsBreak():
			item.Weight = 64 // it would have to be moved
		case unicode.IsSpace(a.char):
			item.Weight = 1
		}
		tokens, items, start = append(tokens, token{start, end}), append(items, item), end
	}
	return tokens, items
}

// A merger compares the old atoms with the written ones.
type merger struct {
	*region
	// old are the atoms that show, and places their indexes among all. The last mark ends both, and written.
	old, written []*atom
	places       []int
	// insertions has the atoms to put before each index.
	insertions map[int][]*atom
}

// merge marks the old atoms that are gone as deleted, and puts the new ones in.
func (r *region) merge(written []*atom) {
	m := merger{region: r, written: written, insertions: map[int][]*atom{}}
	for i, a := range r.atoms {
		if a.shows {
			m.old, m.places = append(m.old, a), append(m.places, i)
		}
	}
	lastOld, lastNew := len(m.old)-1, len(written)-1
	oldTokens, oldItems := tokenize(m.old[:lastOld])
	newTokens, newItems := tokenize(written[:lastNew])
	oldTokens, newTokens = append(oldTokens, token{lastOld, lastOld + 1}), append(newTokens, token{lastNew, lastNew + 1})
	var oldEnd, newEnd int
	for _, p := range append(align.Equal(oldItems, newItems), align.Pair{Old: len(oldItems), New: len(newItems)}) {
		a, b := oldTokens[p.Old], newTokens[p.New]
		m.replace(token{oldEnd, a.start}, token{newEnd, b.start})
		m.keep(a, b.start)
		oldEnd, newEnd = a.end, b.end
	}
	merged := make([]*atom, 0, len(r.atoms))
	for i, a := range r.atoms {
		merged = append(append(merged, m.insertions[i]...), a)
	}
	r.atoms = merged
}

func (m *merger) keep(old token, written int) {
	for i, a := range m.old[old.start:old.end] {
		b := m.written[written+i]
		if a.wanted, a.link, a.block = b.wanted, b.link, b.block; a.isMark {
			a.char = b.char
		}
	}
}

// alike reports whether two old atoms have one format and one setting.
func alike(a, b *atom) bool {
	return a.shown == b.shown && a.home == b.home && a.field == b.field && slices.Equal(a.path, b.path)
}

// keepEdges keeps a part of a changed word that is set apart from the rest, such as a raised number or a field's result.
func (m *merger) keepEdges(old, written token) (_, _ token) {
	same := func(part token, at int) bool {
		size := part.end - part.start
		return size < old.end-old.start && size <= written.end-written.start && slices.EqualFunc(m.old[part.start:part.end], m.written[at:at+size],
			func(a, b *atom) bool { return a.isText() && a.char == b.char && a.shown == b.wanted })
	}
	for old.start < old.end {
		part := token{old.start, old.start + 1}
		for part.end < old.end && alike(m.old[part.start], m.old[part.end]) {
			part.end++
		}
		if !same(part, written.start) {
			break
		}
		m.keep(part, written.start)
		old.start, written.start = part.end, written.start+part.end-part.start
	}
	for old.start < old.end {
		part := token{old.end - 1, old.end}
		for part.start > old.start && alike(m.old[part.start-1], m.old[part.start]) {
			part.start--
		}
		at := written.end - (part.end - part.start)
		if !same(part, at) {
			break
		}
		m.keep(part, at)
		old.end, written.end = part.start, at
	}
	return old, written
}

// replace deletes a range of old atoms, and inserts a range of written ones in its place.
func (m *merger) replace(old, written token) {
	old, written = m.keepEdges(old, written)
	gone, added := m.old[old.start:old.end], m.written[written.start:written.end]
	for _, a := range gone {
		a.state = deleted
	}
	if len(added) == 0 {
		return
	}
	var at spot
	var models []*atom // in the order of preference
	if first := slices.IndexFunc(gone, (*atom).isText); first >= 0 {
		if gone[first].isFrozen() {
			m.refuseFrozen()
		}
		at, models = m.afterReplaced(m.places[old.start+first]), append(models, gone[first])
	} else {
		at = m.between(old, added)
	}
	models = append(models, m.textBeside(old.start-1, -1), m.textBeside(old.end, +1), at.blank)
	models = slices.DeleteFunc(models, func(a *atom) bool { return a == nil })
	for len(at.path) > 0 && at.path[len(at.path)-1].isInsertion() { // it is not part of an earlier revision
		at.path = at.path[:len(at.path)-1]
	}
	for _, a := range added {
		a.paragraph, a.path, a.field = at.paragraph, slices.Clip(at.path), at.field
		if a.isMark {
			a.path = nil
		}
		// Plain text beside a link does not take the link's colour.
		if i := slices.IndexFunc(models, func(model *atom) bool { return (model.piece.Link() == "") == (a.link == "") }); len(models) > 0 {
			a.like = models[max(i, 0)]
			a.run = a.like.run
		}
	}
	m.insertions[at.index] = append(m.insertions[at.index], added...)
}

// textBeside returns the nearest character of the paragraph from an index of old on, or nil.
func (m *merger) textBeside(from, step int) *atom {
	for i := from; i >= 0 && !m.old[i].isMark; i += step {
		if m.old[i].isText() && m.old[i].run.Exists() {
			return m.old[i]
		}
	}
	return nil
}

// A spot is where atoms are inserted: before an index, and in a setting.
type spot struct {
	index     int
	paragraph *word.Paragraph
	path      []*wrap
	field     *word.Field
	// blank is a hidden space before it, if the paragraph has no other text.
	blank *atom
}

func spotAt(index int, a *atom) spot {
	return spot{index: index, paragraph: a.paragraph, path: a.path, field: a.field}
}

// afterReplaced returns the spot after the deleted text that starts at an index, as far as that has one setting.
func (m *merger) afterReplaced(index int) spot {
	first := m.atoms[index]
	at := spotAt(index+1, first)
	for i := index + 1; m.atoms[i].piece != nil; i++ {
		a := m.atoms[i]
		if a.state == deleted && a.field == first.field && slices.Equal(a.path, first.path) {
			at.index = i + 1
		} else if name := a.piece.Node.Name(); name != "w:proofErr" && name != "w:lastRenderedPageBreak" {
			break
		}
	}
	return at
}

// between returns the spot for atoms that replace no text: beside the atom before, else beside the one after.
func (m *merger) between(old token, added []*atom) spot {
	if old.start > 0 && !m.old[old.start-1].isMark {
		return m.beside(m.places[old.start-1], +1, added)
	}
	end := m.places[old.end]
	if !m.old[old.end].isMark {
		return m.beside(end, -1, added)
	}
	// The paragraph has no text, but may have an empty control or form field, or the space after a note's number.
	for i := end - 1; i >= 0 && !m.atoms[i].isMark; i-- {
		a := m.atoms[i]
		if a.blank && a.isText() {
			at := m.beside(i, +1, added)
			at.blank = a
			return at
		}
		if a.piece.Kind == word.Vacancy && isTyped(a.control()) || a.fieldMark() == "separate" && a.field.Code == word.FormTextField {
			return spotAt(i+1, a)
		}
	}
	at := spotAt(end, m.old[old.end])
	at.field = at.paragraph.OpenField
	return at
}

// beside returns the spot next to the atom at an index, in a direction. If that atom
// is at the edge of a link, a field or a control that cannot take what is added, the spot is outside.
func (m *merger) beside(index, step int, added []*atom) spot {
	from, link := m.atoms[index], added[0].link
	if step < 0 {
		link = added[len(added)-1].link
	}
	limit := index + step
	for limit >= 0 && !m.atoms[limit].isLive() && !m.atoms[limit].isMark {
		limit += step
	}
	var beyond []*wrap
	if limit >= 0 {
		beyond = m.atoms[limit].path
	}
	splits := slices.ContainsFunc(added, func(a *atom) bool { return a.isMark })
	at := spotAt(index, from)
	var left *wrap
	if depth := slices.IndexFunc(from.path, func(w *wrap) bool { return !slices.Contains(beyond, w) && !w.takes(link, splits) }); depth >= 0 {
		at.path, left = from.path[:depth], from.path[depth]
	}
	edge := map[int]string{+1: "end", -1: "begin"}[step]
	for i := index + step; i != limit; i += step {
		a := m.atoms[i]
		if a.fieldMark() == edge && at.field.Within(a.field) {
			if slices.Contains(a.path, left) || a.field.Code.IsComputed() || a.field.Link != link || splits {
				at.index, at.field = i, a.field.Outer
				at.path = at.path[:sharedDepth(at.path, a.path)]
			}
		} else if slices.Contains(a.path, left) {
			at.index = i
		}
	}
	at.index += max(step, 0)
	return at
}

// takes reports whether text that is added at the wrap's edge belongs inside.
func (w *wrap) takes(link string, splits bool) bool {
	switch {
	case w.link != "":
		return w.link == link
	case w.name() == "w:sdt":
		return !splits && isTyped(w.Node)
	}
	return !w.isWhole()
}

func sharedDepth(a, b []*wrap) (depth int) {
	for depth < len(a) && depth < len(b) && a[depth] == b[depth] {
		depth++
	}
	return depth
}

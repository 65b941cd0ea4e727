package codec

import (
	"bytes"
	"hash/maphash"
)

// A merge carries over to new text what its old view does not show: each line's
// ending, the choice among duplicate codes, and which lines are UTF-8.
//
// It pairs equal lines, first in order and then wherever they moved. The lines
// that remain are compared character by character (see charMerge).
type merge struct {
	Form
	stored   lines
	old, new lines
	own      ownCodes

	pairing
	edited *charMerge
}

// lines is a text with the offset of each line, and of its end.
type lines struct {
	text   []byte
	starts []int
}

func (f Form) split(text []byte) lines {
	starts := make([]int, 1, bytes.Count(text, newline)+2)
	for i := 0; i < len(text); {
		i += f.lineLen(text[i:])
		starts = append(starts, i)
	}
	return lines{text, starts}
}

func (l lines) count() int { return len(l.starts) - 1 }

func (l lines) at(i int) []byte { return l.text[l.starts[i]:l.starts[i+1]] }

// A line is one line of a view.
type line struct {
	content []byte
	cr, lf  bool // what follows the content; cr only comes with lf
}

func (m *merge) line(l lines, i int) (ln line) {
	ln.content, ln.lf = bytes.CutSuffix(l.at(i), newline)
	if ln.lf && m.EOL != Keep {
		ln.content, ln.cr = bytes.CutSuffix(ln.content, []byte{'\r'})
	}
	return ln
}

// storedLine returns the bytes of an old line's content, and the ending that
// shows as its LF.
func (m *merge) storedLine(i int) (content []byte, ending EOL) {
	content, ending = m.cutEnding(m.stored.at(i))
	if m.line(m.old, i).cr {
		content = content[:len(content)-m.Encoding.unit]
	}
	return content, ending
}

func newMerge(f Form, v versions, own ownCodes) *merge {
	view := Form{Encoding: UTF8}
	m := &merge{Form: f, stored: f.split(v.stored), old: view.split(v.old), new: view.split(v.text), own: own}
	m.pairing = newPairing(m.identify())
	gaps := m.pairInOrder()
	m.pairMovedBlocks()
	if m.anyRewritten() {
		// Which blank line or brace is which shows only in the text around them.
		m.edited = m.compareRest(m.joinGaps(gaps))
		for j, o := range m.edited.origins {
			m.pairIfEqual(o.line, j)
		}
		m.pairRest()
	} else {
		m.pairRest()
		m.edited = m.compareRest(gaps)
	}
	return m
}

// identify numbers the lines by their content. It trusts a 64-bit hash, since
// the result of a splice is verified.
func (m *merge) identify() (oldIDs, newIDs []token, kinds int) {
	seed, known := maphash.MakeSeed(), make(map[uint64]token, min(m.old.count(), len(m.old.text)/32))
	number := func(l lines) []token {
		ids := make([]token, l.count())
		for i := range ids {
			hash := maphash.Bytes(seed, m.line(l, i).content)
			id, ok := known[hash]
			if !ok {
				id = token(len(known))
				known[hash] = id
			}
			ids[i] = id
		}
		return ids
	}
	oldIDs, newIDs = number(m.old), number(m.new)
	return oldIDs, newIDs, len(known)
}

// write appends the new lines to out, and returns how much of their text it
// could encode. A line with no old ending gets that of the line before it.
func (m *merge) write(out []byte, ending EOL) ([]byte, int) {
	for j, i := range m.source {
		ln := m.line(m.new, j)
		if i != none {
			content, _ := m.storedLine(i)
			out = append(out, content...)
		} else {
			var n int
			if out, n = m.writeEdited(out, j, ln.content); n < len(ln.content) {
				return nil, m.new.starts[j] + n
			}
			i = m.edited.origins[j].line
		}
		if !ln.lf {
			break
		}
		if i != none {
			if _, own := m.storedLine(i); own != Keep {
				ending = own
			}
			if ln.cr && m.line(m.old, i).cr {
				out = m.Encoding.appendASCII(out, '\r')
			}
		}
		out = m.Encoding.appendEnding(out, ending)
	}
	return out, len(m.new.text)
}

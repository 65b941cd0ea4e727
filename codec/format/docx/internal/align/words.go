package align

import (
	"hash/fnv"
	"slices"
	"unicode"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
)

// Continues reports whether two characters are of one word. In Chinese and
// Japanese each character is a word, and so is each space and sign.
func Continues(a, b rune) bool {
	const firstHangul, lastHangul = 0xAC00, 0xD7A3
	isHangul := func(r rune) bool { return firstHangul <= r && r <= lastHangul }
	return inWord(a) && inWord(b) && isHangul(a) == isHangul(b)
}

func inWord(r rune) bool {
	if r < 0x80 {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !markdown.IsUnspaced(r)
}

// Words is a bag of words, as sorted hashes.
type Words []uint32

// WordsOf returns the words and marks of blocks. Signs count only if there is nothing else.
func WordsOf(blocks ...[]markdown.Block) Words {
	var words, signs Words
	hash := fnv.New32a()
	var scratch []byte
	add := func(to *Words, word string) {
		hash.Reset()
		scratch = append(scratch[:0], word...)
		_, _ = hash.Write(scratch) // a hash never fails
		*to = append(*to, hash.Sum32())
	}
	addText := func(text string) {
		start, previous := 0, ' '
		for i, r := range text + " " {
			if Continues(previous, r) {
				continue
			}
			if inWord(previous) || unicode.IsLetter(previous) {
				add(&words, text[start:i])
			} else if !unicode.IsSpace(previous) {
				add(&signs, text[start:i])
			}
			start, previous = i, r
		}
	}
	for _, list := range blocks {
		for b := range markdown.Leaves(list) {
			for _, s := range b.Spans {
				if s.ID == "" {
					addText(s.Text)
				} else if !s.ID.IsBreak() {
					add(&words, string(s.ID))
				}
			}
			if b.Section != "" {
				add(&words, string(b.Section))
			}
		}
	}
	if len(words) == 0 {
		words = signs
	}
	slices.Sort(words)
	return words
}

// shared returns the number of words that both have.
func (w Words) shared(other Words) (n int) {
	for i, j := 0, 0; i < len(w) && j < len(other); {
		switch {
		case w[i] < other[j]:
			i++
		case w[i] > other[j]:
			j++
		default:
			n, i, j = n+1, i+1, j+1
		}
	}
	return n
}

// Overlaps reports whether the smaller of two bags has half its words in the other.
func (w Words) Overlaps(other Words) bool { return 2*w.shared(other) >= min(len(w), len(other)) }

// without returns the words that other does not account for.
func (w Words) without(other Words) (rest Words) {
	for _, word := range w {
		for len(other) > 0 && other[0] < word {
			other = other[1:]
		}
		if len(other) > 0 && other[0] == word {
			other = other[1:]
		} else {
			rest = append(rest, word)
		}
	}
	return rest
}

// likeness is from 0, for no shared word, to 100.
func likeness(a, b Words) int { return 200 * a.shared(b) / max(len(a)+len(b), 1) }

// keptLikeness is the likeness if half of the old words are kept and are no small part of the new ones, and else 0.
func keptLikeness(old, edited Words) int {
	if 2*len(edited) < len(old) || len(edited) > 5*len(old) {
		return 0
	}
	shared := old.shared(edited)
	if shared == 0 || 2*shared < len(old) || 5*shared < len(edited) {
		return 0
	}
	return 200 * shared / (len(old) + len(edited))
}

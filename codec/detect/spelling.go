package detect

import (
	"slices"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// Scoring finds the best reading, even of a file whose encoding is not among the
// candidates. Such a reading gives itself away by a steady share of odd words.

// oddAbove returns the price over which a word with so many bytes over 7F is odd.
func oddAbove(highBytes int) int { return (6*highBytes + 4) * bit }

// ordinaryUpTo returns the price up to which such a word is just what its language has.
func ordinaryUpTo(highBytes int) int { return 4 * highBytes * bit }

// A word is the reading of a segment that has letters in it.
type word struct {
	reading
	limit int
}

// A spelling says how the words of a reading look.
type spelling uint8

const (
	fewWords spelling = iota
	wellSpelt
	misspelt // too many are odd, in each language of the encoding
	// otherLanguage has odd words, but no symbols or stray capitals inside them.
	otherLanguage
)

// common reports whether the encoding needs no language behind it. Windows-1252 and
// Windows-1251 hold most single-byte text, some of it in languages that have no model.
func (r *reader) common() bool { return r.enc == codec.Windows1252 || r.enc == codec.Windows1251 }

func (r *reader) checkSpelling(block []byte, lines []span) spelling {
	const mostWords, mostSegments, perLine, enoughGood = 64, 256, 16, 6
	const repeats = 8 // for each word, after which the text has no more to tell
	var (
		words          [mostWords]word
		seen           segmentSet
		n, good, bytes int
	)
	offered := 0
	for p := range spreadSegments(block, lines, perLine) {
		if offered++; n == mostWords || offered > min(mostSegments, repeats*(n+1)) {
			break
		}
		if !seen.addIfNew(p) {
			continue
		}
		w := &words[n]
		if r.read(p, byteSet{}, &w.reading); !w.hasLetters() {
			continue
		}
		w.limit = oddAbove(p.highBytes())
		if good == n && w.priceIn(r.languages[0].model) <= w.limit && (r.bytes == nil || !w.bare()) {
			if good++; good == enoughGood {
				return wellSpelt
			}
		}
		n, bytes = n+1, bytes+p.highBytes()
	}
	return r.judgeSpelling(words[:n], bytes)
}

// judgeSpelling is given distinct words, and the number of their bytes over 7F.
func (r *reader) judgeSpelling(words []word, bytes int) spelling {
	const enoughWords, enoughLetters = 16, 5
	n := len(words)
	// A table of characters is in no language, so it cannot speak for a rare encoding.
	lone := countWords(words, (*word).bare)
	if r.bytes != nil && !r.common() && n >= enoughLetters && lone == n {
		return misspelt
	}
	// Names and terms of art make many words odd in Chinese and Japanese, and few in an alphabet.
	mostOdd, mostPrice := n*2/5+1, unpriced
	switch {
	case r.bytes == nil:
		mostOdd = n*2/3 + 2
	case bytes >= 3*n: // whole words
		mostOdd = n/5 + 2
	default: // accents among ASCII letters, which cost next to nothing where they belong
		mostPrice = (15*bytes/2 + 16) * bit
	}
	switch {
	case r.readsWithin(words, mostOdd, mostPrice):
	case r.common() && lone <= n/2 && countWords(words, (*word).illFormed) <= n/12 && r.readsWithin(words, n/2+1, unpriced):
		return otherLanguage
	default:
		return misspelt
	}
	if n < enoughWords {
		return fewWords
	}
	return wellSpelt
}

// readsWithin reports whether some language finds at most so many of the words odd, and all of them so cheap.
func (r *reader) readsWithin(words []word, mostOdd, mostPrice int) bool {
	return slices.ContainsFunc(r.languages, func(t languageModel) bool {
		odd, price := 0, 0
		for i := range words {
			w := &words[i]
			p := w.priceIn(t.model)
			if price += min(p, 2*w.limit); p > w.limit {
				odd++
			}
		}
		return odd <= mostOdd && price <= mostPrice
	})
}

// illFormed reports whether the word has a symbol or a stray capital in it.
func (w *word) illFormed() bool { return w.price > 2*capitalPrice }

func countWords(words []word, test func(*word) bool) (n int) {
	for i := range words {
		if test(&words[i]) {
			n++
		}
	}
	return n
}

func (t *reading) priceIn(m *language.Model) int { return t.price + m.Price(t.letters[:t.count]) }

// hasLetters reports whether the segment holds a letter, or stands between two.
func (t *reading) hasLetters() bool {
	letters := t.letters[:t.count]
	return letters[0] != language.Gap && letters[t.count-1] != language.Gap ||
		slices.ContainsFunc(letters, func(l language.Letter) bool { return l >= utf8.RuneSelf })
}

package detect

import (
	"math"
	"strings"
	"sync"
	"unicode/utf8"
)

// A gain is how much cheaper some bytes are as text than as data.
type gain struct {
	size   int  // of the bytes, without their repeats
	ascii  int  // of the ASCII bytes, over random ones
	words  int  // of the others, over random ones
	starts int  // the price of leaving ASCII, each time
	smooth int  // how much cheaper than random bytes they are as the samples of a sound or a picture
	spaces bool // there is white space among them
}

func (g gain) total() int { return g.ascii + g.words - g.starts - g.smooth }

const (
	randomBytePrice = 8 * bit
	startPrice      = 2 * bit
	// A file that is text ends its last line about half the time.
	lastLineRefund = 4 * bit
)

// gainOverData prices all of sample, where scoring prices only the starts of its non-ASCII stretches.
func (r *reader) gainOverData(sample []byte) gain {
	text := withoutRepeats(sample, r.bytes != nil)
	g := gain{size: len(text), smooth: smoothness(text)}
	prices, before := asciiPrices(), byte('\n')
	for _, b := range text {
		if b < utf8.RuneSelf {
			g.ascii += randomBytePrice - prices.after(before, b)
			g.spaces = g.spaces || b == ' '
		}
		before = b
	}
	if before == '\n' {
		g.ascii += lastLineRefund
	}
	for p := range segments(text) {
		g.starts += startPrice
		for rest := segmentEnd(p.text, 0); rest > 0; p.before = ' ' {
			p.size = r.wholeCharacters(p.text, min(rest, longestSegment-utf8.UTFMax))
			g.words += p.highBytes()*randomBytePrice - r.cheapest(p, 0)
			p.text, rest = p.text[p.size:], rest-p.size
		}
	}
	return g
}

// wholeCharacters returns the size of the characters that start in text[:size].
func (r *reader) wholeCharacters(text []byte, size int) int {
	i := 0
	for i < size {
		_, n := r.enc.DecodeRune(text[i:])
		i += n
	}
	return i
}

// withoutRepeats shortens rules, indentation and fill, which are as cheap in data as in text.
// Unless every character is a single byte, it drops bytes in pairs.
func withoutRepeats(text []byte, singleBytes bool) []byte {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		switch n := len(out); {
		case n >= 2 && i+1 < len(text) && text[i] == out[n-2] && text[i+1] == out[n-1]:
			i++
		case n >= 1 && text[i] == out[n-1] && singleBytes && text[i] >= utf8.RuneSelf:
		default:
			out = append(out, text[i])
		}
	}
	return out
}

// smoothness prices each byte by its distance from the one a sample or a pixel
// before it, with a Laplace distribution, and returns the saving over random bytes.
func smoothness(data []byte) int {
	const widestSample, fitting = 4, 8 * bit
	best := 0
	for lag := 1; lag <= widestSample && lag < len(data); lag++ {
		sum, n := 0, len(data)-lag
		for i, b := range data[lag:] {
			distance := int(int8(b - data[i]))
			sum += max(distance, -distance)
		}
		each := math.Log2(1 + 2*math.E*float64(sum)/float64(n))
		best = max(best, int(float64(n)*(randomBytePrice-each*bit))-fitting)
	}
	return best
}

// An asciiClass is a set of bytes that behave alike in text and code.
type asciiClass uint8

const (
	smallLetter asciiClass = iota
	capitalLetter
	digitChar
	blank
	carriageReturn
	lineFeed
	punctuation
	otherByte // a control; or, before an ASCII byte, one that is not ASCII
	asciiClasses
)

// classSteps prices each class, across, after each class, down, in bits. Like the
// symbols' prices they are set by hand, since they must suit prose, code and tables alike.
var classSteps = [asciiClasses][asciiClasses]float64{
	smallLetter:    {0.5, 5.5, 6.5, 3, 6.5, 6.5, 3, 10},
	capitalLetter:  {1.5, 1.3, 5, 3.5, 6.5, 6.5, 3, 10},
	digitChar:      {5, 5, 1.2, 3, 4.5, 4.5, 1.8, 10},
	blank:          {1.3, 3, 4, 2.3, 6, 6, 2.3, 10},
	carriageReturn: {4.5, 4.5, 6, 4.5, 6, 0.3, 4.5, 10},
	lineFeed:       {2.5, 2.7, 3.7, 2, 4, 4, 2.3, 8},
	punctuation:    {2.3, 3.5, 3.3, 2.3, 4, 4, 2, 10},
	otherByte:      {1.7, 4, 5, 2, 4, 4, 2.5, 9},
}

// An asciiModel prices an ASCII byte after another byte.
type asciiModel struct {
	class  [256]asciiClass
	within [utf8.RuneSelf]uint8
	steps  [asciiClasses][asciiClasses]uint8
}

func (m *asciiModel) after(before, b byte) int {
	return int(m.steps[m.class[before]][m.class[b]]) + int(m.within[b])
}

var asciiPrices = sync.OnceValue(func() *asciiModel {
	const controlPrice = 5 * bit
	m := new(asciiModel)
	for b := range m.class {
		m.class[b], m.within[b%utf8.RuneSelf] = otherByte, controlPrice
	}
	set := func(members string, class asciiClass, bits float64) {
		for _, b := range []byte(members) {
			m.class[b], m.within[b] = class, uint8(bits*bit)
		}
	}
	for letters, bits := range map[string]float64{"aeinorst": 3.75, "cdhlmpu": 4.75, "bfgkvwy": 6, "jqxz": 7.5} {
		set(letters, smallLetter, bits)
		set(strings.ToUpper(letters), capitalLetter, bits)
	}
	set("0123456789", digitChar, 3.25)
	set(" ", blank, 0.25)
	set("\t", blank, 3)
	set("\r", carriageReturn, 0)
	set("\n", lineFeed, 0)
	set(`"(),-./:;=_`, punctuation, 4)
	set(`#'*<>[]{}`, punctuation, 5.5)
	set("!$%&+?@\\|\x1b", punctuation, 6.75)
	set("^`~", punctuation, 9)
	for from, row := range classSteps {
		for to, bits := range row {
			m.steps[from][to] = uint8(math.Round(bits * bit))
		}
	}
	return m
})

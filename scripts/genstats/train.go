package main

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/utf8fs/utf8fs/codec/detect/language"
)

// The smoothing, which lets the tables price text unlike their sources.
const (
	looseShare   = 0.03      // of steps, taken as if the first letter did not matter
	foreignShare = 1.0 / 600 // of non-ASCII letters
	foreignRun   = 0.4       // the chance that a foreign letter follows another
	asciiFloor   = 0.02      // of steps, taken to lead to or from any ASCII
	pairShare    = 0.5       // of CJK characters, taken to follow from the one before
	mostPairs    = 6000
)

func price(p float64) float64 { return math.Round(-math.Log2(p) * language.Bit) }

func unsignedPrice(p float64) uint8 { return uint8(min(price(p), math.MaxUint8)) }

func train(name string, c *counts, background shares) language.Table {
	t := language.Table{Name: name, Letters: map[language.Letter]language.Entry{}}
	a := smallAlphabet(c)
	if s, ok := standards[name]; ok {
		a = cjkAlphabet(c, s)
		t.Pairs = commonPairs(c)
	}
	t.Steps, t.Alone = steps(c, a, background), wordsOfOneLetter(c, a)

	letters := slices.Sorted(maps.Keys(a.class))
	totals := make([]float64, a.classes)
	for _, l := range letters {
		totals[a.class[l]] += a.weight[l]
	}
	for _, l := range letters {
		// A class that the language hardly uses must not make its letters cheap.
		const leastClass = 200
		total := totals[a.class[l]]
		if l >= language.FirstCJK {
			total = max(total, leastClass)
		}
		t.Letters[l] = language.Entry{Class: a.class[l], Price: unsignedPrice(a.weight[l] / total)}
	}
	return t
}

// A chain counts the steps between classes that touch a non-ASCII letter.
type chain struct {
	n          [][]float64
	from       []float64 // steps that leave each class
	to         []float64 // steps from a non-ASCII letter to each class
	before     []float64 // steps from each ASCII class to a non-ASCII letter
	letter     []float64 // each class's share of non-ASCII letters
	runs, size float64
}

func newChain(c *counts, a alphabet) *chain {
	row := func() []float64 { return make([]float64, a.classes) }
	h := &chain{from: row(), to: row(), before: row(), letter: row()}
	for range a.classes {
		h.n = append(h.n, row())
	}
	for s, n := range c.steps {
		first, second := s.letters()
		from, to := a.classOf(first), a.classOf(second)
		switch {
		case isASCII(first) && isASCII(second):
			continue
		case isASCII(first):
			h.before[from] += n
			h.runs += n
		default:
			h.to[to] += n
			h.size += n
		}
		h.n[from][to] += n
		h.from[from] += n
		if !isASCII(second) {
			h.letter[to] += n
		}
	}
	for i := range h.letter {
		h.letter[i] = (h.letter[i] + 1) / h.size
	}
	return h
}

// enter returns the chance that a run of non-ASCII letters starts with this step.
func (h *chain) enter(from, to int, background shares) float64 {
	before := (1-asciiFloor)*h.before[from]/h.runs + asciiFloor*background[from]
	if to == int(language.ForeignClass) {
		return before * foreignShare
	}
	return h.blend(h.n[from][to], h.runs, before*h.letter[to])
}

// next returns the chance of class to after the non-ASCII class from.
func (h *chain) next(from, to int, background shares) float64 {
	const foreign = int(language.ForeignClass)
	loose := (h.to[to] + 1) / h.size
	switch {
	case from == foreign && to == foreign:
		return foreignRun
	case to == foreign:
		return foreignShare * max(1-h.runs/h.size, 0.2)
	case to < foreign:
		loose += asciiFloor * background[to]
	}
	if from == foreign {
		return loose * (1 - foreignRun)
	}
	return h.blend(h.n[from][to], h.from[from], loose)
}

// blend mixes the share n/total with a looser estimate, the more so the smaller total is.
func (*chain) blend(n, total, loose float64) float64 {
	const doubt = 30
	return (1-looseShare)*(n+doubt*loose)/(total+doubt) + looseShare*loose
}

// steps prices each step relative to what its ASCII side costs in any text.
func steps(c *counts, a alphabet, background shares) []int8 {
	h := newChain(c, a)
	prices := make([]int8, 0, a.classes*a.classes)
	for from := range a.classes {
		for to := range a.classes {
			p := 1.0
			switch {
			case from < len(background) && to < len(background):
			case from < len(background):
				p = h.enter(from, to, background) / background[from]
			case to < len(background):
				p = h.next(from, to, background) / background[to]
			default:
				p = h.next(from, to, background)
			}
			prices = append(prices, int8(min(price(p), math.MaxInt8)))
		}
	}
	return prices
}

// wordsOfOneLetter corrects the steps, by which any letter that can both begin
// and end a word would also be a word.
func wordsOfOneLetter(c *counts, a alphabet) []int8 {
	const doubt, most = 3, 4 * language.Bit // Source code names letters more often than prose does.
	prices := make([]int8, a.classes)
	for l, class := range a.class {
		if l < language.FirstCJK {
			expected := c.steps[stepOf(language.Gap, l)] * c.steps[stepOf(l, language.Gap)] / a.weight[l]
			prices[class] = int8(min(max(price((c.alone[l]+doubt)/(expected+doubt)), -most), most))
		}
	}
	return prices
}

// commonPairs lists the pairs of CJK characters that say most beyond their
// characters' own frequency: in effect, the common words.
func commonPairs(c *counts) map[uint32]uint8 {
	const leastCount, doubt = 4, 20
	each, total := c.letters()
	chance := func(s step) float64 {
		first, _ := s.letters()
		return pairShare * c.steps[s] / (each[first] + doubt)
	}
	gain := map[step]float64{}
	var best []step
	for _, s := range c.sorted() {
		first, second := s.letters()
		if first < language.FirstCJK || second < language.FirstCJK || c.steps[s] < leastCount {
			continue
		}
		if ratio := chance(s) / (each[second] / total); ratio > 2 {
			gain[s] = c.steps[s] * math.Log2(ratio)
			best = append(best, s)
		}
	}
	slices.SortStableFunc(best, func(a, b step) int { return cmp.Compare(gain[b], gain[a]) })
	pairs := map[uint32]uint8{}
	for _, s := range best[:min(len(best), mostPairs)] {
		pairs[uint32(s)] = unsignedPrice(chance(s))
	}
	return pairs
}

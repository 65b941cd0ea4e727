package codec

import (
	"math/bits"
	"slices"
	"sort"
)

// A token is a character, or the number of a line's content.
type token = rune

// An aligner finds a long common subsequence in time close to linear.
//
// It is exact, by Myers' algorithm, while the edits are few. Beyond that it pins
// the sequences together at runs that occur once in each, and works through the
// stretches between them a limited number of edits at a time.
type aligner struct {
	maxEdits int // for one search
	gram     int // the length of an anchoring run

	a, b  []token
	match func(i, j, n int)
	rows  []int // row d holds, for each diagonal, how far into a d edits reach
	path  []run
}

// A run says that a[i:i+n] equals b[j:j+n].
type run struct{ i, j, n int }

// newAligner returns an aligner for about size tokens in all. The worst case
// costs size × maxEdits steps, so larger jobs search less far.
func newAligner(size, gram int) *aligner {
	const budget, least, most = 1 << 26, 12, 512
	return &aligner{maxEdits: min(max(budget/(size+1), least), most), gram: gram}
}

// align calls match for each common run, in order.
func (al *aligner) align(a, b []token, match func(i, j, n int)) {
	al.a, al.b, al.match = a, b, match
	al.between(span{0, len(a)}, span{0, len(b)}, true)
}

func (al *aligner) report(i, j, n int) {
	if n > 0 {
		al.match(i, j, n)
	}
}

func (al *aligner) between(x, y span, mayAnchor bool) {
	n := commonTokens(al.a[x.lo:x.hi], al.b[y.lo:y.hi])
	al.report(x.lo, y.lo, n)
	x.lo, y.lo = x.lo+n, y.lo+n
	tail := 0
	for ; x.lo < x.hi && y.lo < y.hi && al.a[x.hi-1] == al.b[y.hi-1]; tail++ {
		x.hi, y.hi = x.hi-1, y.hi-1
	}
	for x.lo < x.hi && y.lo < y.hi {
		a, b := al.a[x.lo:x.hi], al.b[y.lo:y.hi]
		i, j := al.search(a, b)
		if mayAnchor && (i < len(a) || j < len(b)) {
			al.anchored(x, y)
			break
		}
		for _, r := range slices.Backward(al.path) {
			al.report(x.lo+r.i, y.lo+r.j, r.n)
		}
		x.lo, y.lo = x.lo+i, y.lo+j
	}
	al.report(x.hi, y.hi, tail)
}

func (al *aligner) anchored(x, y span) {
	i, j := x.lo, y.lo
	for _, r := range increasing(al.anchors(x, y)) {
		al.between(span{i, r.i}, span{j, r.j}, false)
		al.report(r.i, r.j, 1)
		i, j = r.i+1, r.j+1
	}
	al.between(span{i, x.hi}, span{j, y.hi}, false)
}

func commonTokens(a, b []token) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// search finds the path of at most maxEdits edits that gets furthest. It returns
// the path's end and leaves its runs, last first, in al.path.
func (al *aligner) search(a, b []token) (i, j int) {
	al.rows = al.rows[:0]
	var lastRow, lastSlot int
	for d := 0; d <= al.maxEdits && (i < len(a) || j < len(b)); d++ {
		for s := 0; s <= d; s++ {
			x, _ := al.enter(d, s)
			y := x - (2*s - d)
			if x < 0 || x > len(a) || y > len(b) {
				al.rows = append(al.rows, offPath)
				continue
			}
			n := commonTokens(a[x:], b[y:])
			al.rows = append(al.rows, x+n)
			if x+y+2*n > i+j {
				i, j, lastRow, lastSlot = x+n, y+n, d, s
			}
		}
	}
	al.path = al.path[:0]
	for d, s := lastRow, lastSlot; d >= 0; d-- {
		x, from := al.enter(d, s)
		al.path = append(al.path, run{x, x - (2*s - d), al.rows[d*(d+1)/2+s] - x})
		s = from
	}
	return i, j
}

// offPath stays negative when an edit is added to it.
const offPath = -2

// enter returns the offset in a at which the d-th edit lands in slot s, where s
// of the edits are deletions, and the slot that it comes from.
func (al *aligner) enter(d, s int) (x, from int) {
	if d == 0 {
		return 0, 0
	}
	above := al.rows[d*(d-1)/2:]
	if s == 0 || s < d && above[s-1] < above[s] {
		return above[s], s
	}
	return above[s-1] + 1, s - 1
}

// anchors returns, in the order of b, the ends of the runs that occur once in
// each span. Long spans are sampled by content, so both sides pick the same runs.
func (al *aligner) anchors(x, y span) []run {
	const samples = 1 << 16
	skipBits := bits.Len(uint((x.hi - x.lo) / samples))
	const repeated = -1
	seen := map[uint64]run{} // n is 1 once b has had the run
	al.grams(al.a, x, skipBits, func(hash uint64, i int) {
		if _, ok := seen[hash]; ok {
			i = repeated
		}
		seen[hash] = run{i: i}
	})
	al.grams(al.b, y, skipBits, func(hash uint64, j int) {
		if r, ok := seen[hash]; ok {
			seen[hash] = run{r.i, j, r.n + 1}
		}
	})
	var unique []run
	for _, r := range seen {
		if r.i != repeated && r.n == 1 && al.a[r.i] == al.b[r.j] {
			unique = append(unique, r)
		}
	}
	slices.SortFunc(unique, func(p, q run) int { return p.j - q.j })
	return unique
}

// grams visits the runs of al.gram tokens whose hash starts with skipBits zeros.
func (al *aligner) grams(tokens []token, s span, skipBits int, visit func(hash uint64, last int)) {
	const base = 0x9E3779B97F4A7C15
	var hash, dropped uint64 = 0, 1
	for range al.gram {
		dropped *= base
	}
	for i := s.lo; i < s.hi; i++ {
		if i-al.gram >= s.lo {
			hash -= dropped * uint64(tokens[i-al.gram])
		}
		hash = (hash + uint64(tokens[i])) * base
		if i+1-al.gram >= s.lo && bits.LeadingZeros64(hash) >= skipBits {
			visit(hash, i)
		}
	}
}

// increasing returns a longest subsequence of runs in which i increases.
func increasing(runs []run) []run {
	var ends []int // for each length, the run that ends the best chain
	before := make([]int, len(runs))
	for k, r := range runs {
		n := sort.Search(len(ends), func(n int) bool { return runs[ends[n]].i >= r.i })
		if n > 0 {
			before[k] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, k)
		}
		ends[n] = k
	}
	chain := make([]run, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		if chain[n] = runs[ends[n]]; n > 0 {
			ends[n-1] = before[ends[n]]
		}
	}
	return chain
}

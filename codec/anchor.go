package codec

import (
	"math/bits"
	"slices"
	"sort"
)

// anchors returns, in the order of b, the ends of the runs of gram tokens that
// occur once in each span. Long spans are sampled by content, so both sides pick
// the same runs.
func (al *aligner) anchors(x, y span, gram int) []run {
	type side struct {
		tokens []token
		span
	}
	sides, short := [2]side{{al.a, x}, {al.b, y}}, 0
	if y.len() < x.len() {
		short = 1
	}
	if sides[short].len() < gram {
		return nil
	}
	// Take every run of a short span, every 16th of a longer, and never over maxSamples.
	const dense, maxSamples = 128, 1 << 14
	size := uint(sides[short].len())
	skipBits := max(min(bits.Len(size/dense), 4), bits.Len(size/maxSamples))

	type sighting struct{ count, at [2]int }
	seen := make(map[uint64]sighting, size>>skipBits)
	for _, s := range [...]int{short, 1 - short} {
		grams(sides[s].tokens, sides[s].span, gram, skipBits, func(hash uint64, at int) {
			if g, ok := seen[hash]; ok || s == short {
				g.count[s], g.at[s] = g.count[s]+1, at
				seen[hash] = g
			}
		})
	}
	var unique []run
	for _, g := range seen {
		if g.count == [2]int{1, 1} && al.a[g.at[0]] == al.b[g.at[1]] {
			unique = append(unique, run{g.at[0], g.at[1], 1})
		}
	}
	slices.SortFunc(unique, func(p, q run) int { return p.j - q.j })
	return unique
}

// grams visits the runs of gram tokens whose hash starts with skipBits zeros.
func grams(tokens []token, s span, gram, skipBits int, visit func(hash uint64, last int)) {
	const base = 0x9E3779B97F4A7C15
	var hash, dropped uint64 = 0, 1
	for range gram {
		dropped *= base
	}
	for i := s.lo; i < s.hi; i++ {
		if i-gram >= s.lo {
			hash -= dropped * uint64(tokens[i-gram])
		}
		hash = (hash + uint64(tokens[i])) * base
		if i+1-gram >= s.lo && bits.LeadingZeros64(hash) >= skipBits {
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

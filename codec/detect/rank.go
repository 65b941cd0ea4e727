package detect

import (
	"cmp"
	"math"
	"slices"
)

// likelihoods turns a price into a factor.
var likelihoods = func() (table [2 * dropOut]float64) {
	for price := range table {
		table[price] = math.Exp2(-float64(price) / bit)
	}
	return table
}()

func likelihood(price uint16) float64 { return likelihoods[min(int(price), len(likelihoods)-1)] }

// A group is the candidates that read a file alike.
type group struct {
	members set
	odds    float64
}

// name returns the member with the best prior odds. Any member shows the file
// rightly, but the name decides which new text it can take.
func (g group) name(prior *odds) id {
	best := g.members.first()
	for c := range g.members.all() {
		if prior[c] > prior[best] {
			best = c
		}
	}
	return best
}

// rank returns the distinct readings of the allowed candidates, best first.
// Those with next to no chance are left out.
func (e *Evidence) rank(prior *odds, allowed set) []group {
	const negligible = 1.0 / (1 << 24)
	var each odds
	best := 0.0
	for c := range allowed.all() {
		each[c] = prior[c] * likelihood(e.prices[c])
		best = max(best, each[c])
	}
	var groups []group
	for c := range allowed.all() {
		if each[c] < best*negligible || slices.ContainsFunc(groups, func(g group) bool { return g.members.has(c) }) {
			continue
		}
		var g group
		for other := range allowed.all() {
			if e.sameReading(c, other) {
				g.members |= only(other)
				g.odds += each[other]
			}
		}
		groups = append(groups, g)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.odds, a.odds) })
	return groups
}

// allowed returns the candidates that neither the file nor the user rules out.
func (e *Evidence) allowed(excluded set) set {
	if e.validUTF8 {
		return e.possible&^excluded | only(idUTF8)
	}
	return e.possible &^ excluded
}

// leads reports whether the best reading is at least so many times as likely as
// all the others together.
func leads(ranking []group, factor float64) bool {
	rest := 0.0
	for _, g := range ranking[1:] {
		rest += g.odds
	}
	return ranking[0].odds >= factor*rest
}

// Package align finds which items of an edited sequence stand for which old ones.
//
// [Equal] pairs equal items in order, and serves for the words of a paragraph.
// [Sequences.Groups] serves for paragraphs and rows, and goes from the surest
// evidence to the weakest: equal in place, equal but moved, alike in place (with
// splits and joins), alike but moved, and last anything left at the same place.
// Long sequences are cut at items that occur once, so the time stays near linear.
package align

import "slices"

// Pair is an index in the old sequence and one in the new.
type Pair struct {
	Old, New int
}

// Item is one element of a sequence.
type Item struct {
	// Key is equal for items that may pair.
	Key string
	// Variant settles which of several with one key do.
	Variant string
	// Weight is what it is worth to keep the item in its place. It is at least 1.
	Weight int
}

// A gap is a range of both sequences, from Pair up to end.
type gap struct {
	Pair
	end Pair
}

func (g gap) size() (old, edited int) { return g.end.Old - g.Old, g.end.New - g.New }

// gapsAround returns the gaps before, between and after pairs, which lie within g.
func (g gap) gapsAround(pairs []Pair) []gap {
	gaps := make([]gap, 0, len(pairs)+1)
	for _, p := range pairs {
		gaps, g.Pair = append(gaps, gap{g.Pair, p}), Pair{p.Old + 1, p.New + 1}
	}
	return append(gaps, g)
}

// Equal returns pairs of items with equal keys, in order. Where there is a choice, position decides.
func Equal(old, edited []Item) []Pair {
	const rounds = 8
	return appendEqual(nil, old, edited, gap{end: Pair{len(old), len(edited)}}, rounds)
}

func appendEqual(pairs []Pair, old, edited []Item, g gap, rounds int) []Pair {
	same := func(p Pair) bool {
		return old[p.Old].Key == edited[p.New].Key && old[p.Old].Variant == edited[p.New].Variant
	}
	for g.Old < g.end.Old && g.New < g.end.New && same(g.Pair) {
		pairs, g.Pair = append(pairs, g.Pair), Pair{g.Old + 1, g.New + 1}
	}
	end := g.end
	for g.Old < g.end.Old && g.New < g.end.New && same(Pair{g.end.Old - 1, g.end.New - 1}) {
		g.end = Pair{g.end.Old - 1, g.end.New - 1}
	}
	const small = 64 * 64
	var anchors []Pair
	if n, m := g.size(); n*m > small && rounds > 0 {
		anchors = heaviestChain(uniquePairs(old, edited, g), func(p Pair) int { return old[p.Old].Weight })
	}
	if len(anchors) == 0 {
		const cells = 1 << 22
		pairs = append(pairs, slices.DeleteFunc(best(g, cells, func(p Pair) int { return score(&old[p.Old], &edited[p.New]) }),
			func(p Pair) bool { return old[p.Old].Key != edited[p.New].Key })...)
	} else {
		for i, inner := range g.gapsAround(anchors) {
			if pairs = appendEqual(pairs, old, edited, inner, rounds-1); i < len(anchors) {
				pairs = append(pairs, anchors[i])
			}
		}
	}
	for p := g.end; p != end; p = (Pair{p.Old + 1, p.New + 1}) {
		pairs = append(pairs, p)
	}
	return pairs
}

// score gives a little for unequal items too, so that one that was replaced keeps its neighbours in their places.
func score(a, b *Item) int {
	switch {
	case a.Key != b.Key:
		return 1
	case a.Variant != b.Variant:
		return 48 * a.Weight
	}
	return 64 * a.Weight
}

// uniquePairs returns the items whose key occurs once on each side, in their old order.
func uniquePairs(old, edited []Item, g gap) (pairs []Pair) {
	const absent, several = -1, -2
	places := make(map[string]Pair, g.end.Old-g.Old)
	for i := g.Old; i < g.end.Old; i++ {
		place := Pair{i, absent}
		if _, seen := places[old[i].Key]; seen {
			place.New = several
		}
		places[old[i].Key] = place
	}
	for j := g.New; j < g.end.New; j++ {
		if place, ok := places[edited[j].Key]; ok && place.New == absent {
			places[edited[j].Key] = Pair{place.Old, j}
		} else if ok {
			places[edited[j].Key] = Pair{place.Old, several}
		}
	}
	for i := g.Old; i < g.end.Old; i++ {
		if place := places[old[i].Key]; place.New >= 0 {
			pairs = append(pairs, place)
		}
	}
	return pairs
}

// heaviestChain returns the heaviest choice of pairs whose New rises too. Their Old must rise already.
func heaviestChain(pairs []Pair, weight func(Pair) int) (chain []Pair) {
	if len(pairs) == 0 {
		return nil
	}
	byNew := func(a, b Pair) int { return a.New - b.New }
	first := slices.MinFunc(pairs, byNew).New
	// A link is the weight of a chain, and the index plus one of its last pair.
	type link struct{ weight, last int }
	// heaviest is a Fenwick tree of the best chain that ends at or below each New.
	heaviest := make([]link, slices.MaxFunc(pairs, byNew).New-first+2)
	previous := make([]int, len(pairs))
	var top link
	for i, p := range pairs {
		var before link
		for at := p.New - first; at > 0; at -= at & -at {
			if heaviest[at].weight > before.weight {
				before = heaviest[at]
			}
		}
		now := link{before.weight + weight(p), i + 1}
		for at := p.New - first + 1; at < len(heaviest); at += at & -at {
			if now.weight > heaviest[at].weight {
				heaviest[at] = now
			}
		}
		if previous[i] = before.last; now.weight > top.weight {
			top = now
		}
	}
	for last := top.last; last > 0; last = previous[last-1] {
		chain = append(chain, pairs[last-1])
	}
	slices.Reverse(chain)
	return chain
}

package detect

import (
	"math"
	"slices"

	"github.com/utf8fs/utf8fs/codec"
)

// A Neighbour is a file near the one to be decided.
type Neighbour struct {
	Evidence     Evidence
	Distance     int // 0 in the same folder, 1 a step away, and so on
	SameLanguage bool
	Known        *codec.Encoding // pinned, saved or declared; else nil
}

const (
	// defaultWeight is what defaultOdds count for beside one neighbour. It
	// is the room left for a file that is unlike the rest of its tree.
	defaultWeight = 0.25
	// validUTF8Weight is how many neighbours it counts for to be valid UTF-8.
	validUTF8Weight = 4
	// agreement is the share of the neighbours' weight that makes a clear majority.
	agreement = 0.7
)

// weight is how much n counts when the nearest neighbour is at that distance.
func (n *Neighbour) weight(nearest int) float64 {
	const farthest, sameLanguage = 4, 1.5
	w := math.Exp2(-float64(min(n.Distance-nearest, farthest)))
	if n.SameLanguage {
		w *= sameLanguage
	}
	return w
}

// certain returns n's encoding if that takes no statistics.
func (n *Neighbour) certain() *codec.Encoding {
	switch {
	case n.Evidence.clearUTF8():
		return codec.UTF8
	case n.Evidence.bom:
		return n.Evidence.unicode
	case n.Known != nil && n.Known != codec.ASCII && !n.Evidence.Contradicts(n.Known) && !n.Evidence.disproves(n.Known):
		return n.Known
	}
	return n.Evidence.unicode
}

func nearest(ns []Neighbour) int {
	distance := math.MaxInt
	for i := range ns {
		distance = min(distance, ns[i].Distance)
	}
	return distance
}

// localOdds returns the odds of each candidate among ns, and whether they have
// anything to say. A neighbour that is itself in doubt splits its vote by the
// odds of the round before, so that many short files settle each other.
func localOdds(ns []Neighbour, excluded set) (local odds, informed bool) {
	const rounds = 4
	var fixed odds
	var doubtful []*Neighbour
	from := nearest(ns)
	for i := range ns {
		n := &ns[i]
		if enc := n.certain(); enc == nil {
			// Files that are valid UTF-8 must not talk each other out of it.
			if n.Evidence.kind == eightBitText && !n.Evidence.garbled && !n.Evidence.validUTF8 {
				doubtful, informed = append(doubtful, n), true
			}
		} else if c, ok := idOf(enc); ok {
			fixed[c] += n.weight(from)
			informed = true
		}
	}
	local = defaultOdds
	for range rounds {
		next := fixed
		for c := range next {
			next[c] += defaultWeight * defaultOdds[c]
		}
		for _, n := range doubtful {
			n.Evidence.vote(&next, &local, excluded, n.weight(from))
		}
		// A few extra codes in one file say nothing about the next.
		for c := range extensions.all() {
			next[c-1] += next[c]
			next[c] = fixed[c] + defaultWeight*defaultOdds[c]
		}
		local = next
	}
	return local, informed
}

// usualLegacy returns the encoding of most of the neighbours that are not UTF-8, if there are a few.
func (local *odds) usualLegacy() (id, bool) {
	const leastWeight = 2
	legacy := everyCandidate &^ only(idUTF8)
	usual, total := group{members: legacy}.name(local), 0.0
	for c := range legacy.all() {
		total += local[c]
	}
	return usual, local[usual] >= max(leastWeight, agreement*total)
}

// vote spreads weight over the file's candidates in proportion to their odds.
func (e *Evidence) vote(votes, prior *odds, excluded set, weight float64) {
	allowed, total := e.allowed(excluded), 0.0
	for c := range allowed.all() {
		total += prior[c] * likelihood(e.prices[c])
	}
	for c := range allowed.all() {
		votes[c] += weight * prior[c] * likelihood(e.prices[c]) / total
	}
}

// Agree returns the encoding, UTF-8 included, on which the files clearly agree.
// ASCII and binary files have no say.
func Agree(ns []Neighbour, exclude []*codec.Encoding) (*codec.Encoding, bool) {
	excluded := setOf(exclude)
	prior, _ := localOdds(ns, excluded)
	votes, total, from := map[*codec.Encoding]float64{}, 0.0, nearest(ns)
	for i := range ns {
		n, e := &ns[i], &ns[i].Evidence
		enc := n.certain()
		switch allowed := e.allowed(excluded); {
		case enc != nil || e.kind != eightBitText || allowed == 0:
		case e.validUTF8:
			enc = e.validUTF8Among(prior, allowed)
		default:
			enc = e.verdictAmong(&prior, allowed, Hints{}).Encoding
		}
		if enc != nil {
			votes[enc] += n.weight(from)
			total += n.weight(from)
		}
	}
	for enc, weight := range votes {
		if weight >= agreement*total && enc != codec.ASCII && !enc.ReadOnly() && !slices.Contains(exclude, enc) {
			return enc, true
		}
	}
	return nil, false
}

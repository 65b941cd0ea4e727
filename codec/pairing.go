package codec

import "slices"

// A pairing says which old line each unchanged new line is.
type pairing struct {
	oldIDs, newIDs []token // equal for lines of equal content
	inOld, inNew   []int32 // how many lines have each id

	source []int  // for each new line, its old line or none
	taken  []bool // for each old line, whether it is a source
}

const none = -1

// A gap is a run of old lines and the run of new lines in their place.
type gap struct{ old, new span }

func newPairing(oldIDs, newIDs []token, kinds int) pairing {
	count := func(ids []token) []int32 {
		counts := make([]int32, kinds)
		for _, id := range ids {
			counts[id]++
		}
		return counts
	}
	return pairing{
		oldIDs: oldIDs, newIDs: newIDs, inOld: count(oldIDs), inNew: count(newIDs),
		source: slices.Repeat([]int{none}, len(newIDs)), taken: make([]bool, len(oldIDs)),
	}
}

func (p *pairing) unique(id token) bool { return p.inOld[id] == 1 && p.inNew[id] == 1 }

// anyRewritten reports whether some new line equals no old one.
func (p *pairing) anyRewritten() bool {
	return slices.ContainsFunc(p.newIDs, func(id token) bool { return p.inOld[id] == 0 })
}

// pairIfEqual pairs two lines if they exist, are free and are equal.
func (p *pairing) pairIfEqual(i, j int) bool {
	if i < 0 || j < 0 || i >= len(p.oldIDs) || j >= len(p.newIDs) || p.taken[i] || p.source[j] != none || p.oldIDs[i] != p.newIDs[j] {
		return false
	}
	p.source[j], p.taken[i] = i, true
	return true
}

// pairInOrder pairs the lines that kept their order, and returns what is between them.
func (p *pairing) pairInOrder() (gaps []gap) {
	var next gap
	match := func(i, j, n int) {
		if next.old.hi, next.new.hi = i, j; next.old.lo < i || next.new.lo < j {
			gaps = append(gaps, next)
		}
		next.old.lo, next.new.lo = i+n, j+n
		for k := range n {
			p.pairIfEqual(i+k, j+k)
		}
	}
	newAligner(len(p.oldIDs)+len(p.newIDs), 1, 1, 1).align(p.oldIDs, p.newIDs, match)
	match(len(p.oldIDs), len(p.newIDs), 0)
	return gaps
}

// pairMovedBlocks pairs each unique line, and then the equal lines around it.
func (p *pairing) pairMovedBlocks() {
	at := make([]int, len(p.inOld))
	for i, id := range p.oldIDs {
		at[id] = i
	}
	for j, id := range p.newIDs {
		if i := at[id]; p.unique(id) && p.pairIfEqual(i, j) {
			for _, step := range [...]int{1, -1} {
				for k := step; p.pairIfEqual(i+k, j+k); {
					k += step
				}
			}
		}
	}
}

// pairRest gives each free new line the first free old line that equals it.
func (p *pairing) pairRest() {
	first, next := slices.Repeat([]int{none}, len(p.inOld)), make([]int, len(p.oldIDs))
	for i, id := range slices.Backward(p.oldIDs) {
		if !p.taken[i] {
			first[id], next[i] = i, first[id]
		}
	}
	for j, id := range p.newIDs {
		if i := first[id]; p.pairIfEqual(i, j) {
			first[id] = next[i]
		}
	}
}

// joinGaps unpairs the few repeated lines, such as blank ones, that are all that
// separates two gaps. Where lines were also added or removed they can be paired
// in several ways, and a wrong one parts an edited line from its original.
func (p *pairing) joinGaps(gaps []gap) (joined []gap) {
	unbalanced := func(g gap) bool { return g.old.len() != g.new.len() }
	for len(gaps) > 0 {
		n := 1
		for n < len(gaps) && p.weak(p.oldIDs[gaps[n-1].old.hi:gaps[n].old.lo]) {
			n++
		}
		chain := gaps[:n]
		if gaps = gaps[n:]; !slices.ContainsFunc(chain, unbalanced) {
			joined = append(joined, chain...)
			continue
		}
		whole := chain[0]
		for _, g := range chain[1:] {
			clear(p.taken[whole.old.hi:g.old.lo])
			for j := whole.new.hi; j < g.new.lo; j++ {
				p.source[j] = none
			}
			whole.old.hi, whole.new.hi = g.old.hi, g.new.hi
		}
		joined = append(joined, whole)
	}
	return joined
}

// weak reports whether a run of paired lines could have matched by chance.
func (p *pairing) weak(ids []token) bool {
	const longest = 32
	return len(ids) <= longest && !slices.ContainsFunc(ids, p.unique)
}

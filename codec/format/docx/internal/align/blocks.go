package align

import (
	"cmp"
	"slices"
)

// Sequences are the paragraphs or rows of a text before and after an edit.
type Sequences struct {
	Old, New []Item
	// OldWords and NewWords are asked only about items that changed.
	OldWords, NewWords func(index int) Words
	// CanPair reports whether an old item may have become a new one. alike is false if they share no word.
	CanPair func(p Pair, alike bool) bool
	// CanRegroup reports whether a pair may be part of a split or a join. It may be nil.
	CanRegroup func(Pair) bool
}

// Group is old items that became new ones: one of each, or a split or a join.
type Group struct {
	Pair
	OldCount, NewCount int
	// Moved is set for a group that is out of the old order.
	Moved bool
}

// Groups returns the groups in their new order. Items that are in none were deleted or added.
func (s *Sequences) Groups() []Group {
	m := matcher{
		Sequences: s, oldTaken: make([]bool, len(s.Old)), newTaken: make([]bool, len(s.New)),
		oldWords: remembered(s.OldWords, len(s.Old)), newWords: remembered(s.NewWords, len(s.New)),
	}
	for _, p := range Equal(s.Old, s.New) {
		m.add(p, false)
	}
	m.findEqualMoves()
	m.pairInPlace(m.keptLikeness)
	m.findEditedMoves()
	m.pairInPlace(func(p Pair) int {
		if like := likeness(m.oldWords(p.Old), m.newWords(p.New)); m.CanPair(p, like > 0) {
			return 1 + like
		}
		return 0
	})
	m.sort()
	return m.groups
}

type matcher struct {
	*Sequences
	groups             []Group
	oldTaken, newTaken []bool
	oldWords, newWords func(int) Words
}

func remembered(words func(int) Words, n int) func(int) Words {
	known, has := make([]Words, n), make([]bool, n)
	return func(i int) Words {
		if !has[i] {
			known[i], has[i] = words(i), true
		}
		return known[i]
	}
}

func (m *matcher) add(p Pair, moved bool) {
	m.groups = append(m.groups, Group{p, 1, 1, moved})
	m.oldTaken[p.Old], m.newTaken[p.New] = true, true
}

func (m *matcher) sort() { slices.SortFunc(m.groups, func(a, b Group) int { return a.New - b.New }) }

func (m *matcher) keptLikeness(p Pair) int {
	if !m.CanPair(p, true) {
		return 0
	}
	return keptLikeness(m.oldWords(p.Old), m.newWords(p.New))
}

// free returns the indexes in a range that are in no group.
func free(taken []bool, from, to int) (indexes []int) {
	for i := from; i < to; i++ {
		if !taken[i] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (m *matcher) findEqualMoves() {
	waiting := map[string][]int{}
	for _, i := range free(m.oldTaken, 0, len(m.Old)) {
		waiting[m.Old[i].Key] = append(waiting[m.Old[i].Key], i)
	}
	for _, j := range free(m.newTaken, 0, len(m.New)) {
		if queue := waiting[m.New[j].Key]; len(queue) > 0 {
			waiting[m.New[j].Key] = queue[1:]
			m.add(Pair{queue[0], j}, true)
		}
	}
}

// pairInPlace pairs free items that lie between the same two groups, and then looks for splits and joins.
func (m *matcher) pairInPlace(score func(Pair) int) {
	m.sort()
	first := len(m.groups)
	var from Pair
	for _, g := range append(slices.Clone(m.groups), Group{Pair: Pair{len(m.Old), len(m.New)}}) {
		if g.Moved {
			continue
		}
		old, edited := free(m.oldTaken, from.Old, g.Old), free(m.newTaken, from.New, g.New)
		from = Pair{g.Old + g.OldCount, g.New + g.NewCount}
		if len(old) > 0 && len(edited) > 0 {
			m.pairGap(old, edited, score)
		}
	}
	for i := first; i < len(m.groups) && m.CanRegroup != nil; i++ {
		m.regroup(&m.groups[i])
	}
}

func (m *matcher) pairGap(old, edited []int, score func(Pair) int) {
	const cells = 1 << 16
	whole := gap{end: Pair{len(old), len(edited)}}
	scoreAt := func(p Pair) int { return score(Pair{old[p.Old], edited[p.New]}) }
	var anchors []Pair
	if len(old)*len(edited) > cells {
		anchors = heaviestChain(m.pairsByRareWords(old, edited), scoreAt)
	}
	for i, g := range whole.gapsAround(anchors) {
		pairs := best(g, cells, scoreAt)
		if i < len(anchors) {
			pairs = append(pairs, anchors[i])
		}
		for _, p := range pairs {
			m.add(Pair{old[p.Old], edited[p.New]}, false)
		}
	}
}

// pairsByRareWords finds like items without trying every pair: they have a word
// that no other new one has. It returns indexes into its arguments.
func (m *matcher) pairsByRareWords(old, edited []int) (pairs []Pair) {
	const several = -1
	holder := map[uint32]int{}
	for at, j := range edited {
		for _, word := range m.newWords(j) {
			if other, seen := holder[word]; !seen {
				holder[word] = at
			} else if other != at {
				holder[word] = several
			}
		}
	}
	for at, i := range old {
		const mostTries = 8
		tries, found, top := 0, several, 0
		for _, word := range m.oldWords(i) {
			if j, ok := holder[word]; ok && j != several && j != found && tries < mostTries {
				if like := m.keptLikeness(Pair{i, edited[j]}); like > top {
					found, top = j, like
				}
				tries++
			}
		}
		if found != several {
			pairs = append(pairs, Pair{at, found})
		}
	}
	return pairs
}

func (m *matcher) findEditedMoves() {
	old, edited := free(m.oldTaken, 0, len(m.Old)), free(m.newTaken, 0, len(m.New))
	type candidate struct {
		Pair
		likeness int
	}
	var candidates []candidate
	try := func(p Pair) {
		if like := m.keptLikeness(p); like > 0 {
			candidates = append(candidates, candidate{p, like})
		}
	}
	if len(old)*len(edited) > 1<<18 {
		for _, p := range m.pairsByRareWords(old, edited) {
			try(Pair{old[p.Old], edited[p.New]})
		}
		old = nil
	}
	for _, i := range old {
		for _, j := range edited {
			try(Pair{i, j})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, c := range candidates {
		if !m.oldTaken[c.Old] && !m.newTaken[c.New] {
			m.add(c.Pair, true)
		}
	}
}

// regroup takes in the free neighbours that consist of words which the group has lost or gained.
func (m *matcher) regroup(g *Group) {
	old, edited := m.oldWords(g.Old), m.newWords(g.New)
	lost, gained := old.without(edited), edited.without(old)
	takes := func(pool *Words, taken []bool, words func(int) Words, i int, p Pair) bool {
		if i < 0 || i == len(taken) || taken[i] || !m.CanRegroup(p) {
			return false
		}
		if shared := pool.shared(words(i)); shared == 0 || 2*shared <= len(words(i)) && len(words(i)) > 2 {
			return false
		}
		*pool, taken[i] = pool.without(words(i)), true
		return true
	}
	for j := g.New + 1; takes(&lost, m.newTaken, m.newWords, j, Pair{g.Old, j}); j++ {
		g.NewCount++
	}
	for j := g.New - 1; takes(&lost, m.newTaken, m.newWords, j, Pair{g.Old, j}); j-- {
		g.New, g.NewCount = j, g.NewCount+1
	}
	for i := g.Old + 1; takes(&gained, m.oldTaken, m.oldWords, i, Pair{i, g.New}); i++ {
		g.OldCount++
	}
	for i := g.Old - 1; takes(&gained, m.oldTaken, m.oldWords, i, Pair{i, g.New}); i-- {
		g.Old, g.OldCount = i, g.OldCount+1
	}
}

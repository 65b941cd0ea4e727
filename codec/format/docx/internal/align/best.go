package align

import "slices"

type step uint8

const (
	skipOld step = iota
	skipNew
	take
)

// best returns the pairs, in order, whose scores have the greatest sum. A score
// of 0 forbids a pair. If the gap has more pairs than cells, only those near its
// diagonal are tried, so the time grows no faster than the gap.
func best(g gap, cells int, score func(Pair) int) (pairs []Pair) {
	n, m := g.size()
	if n == 0 || m == 0 {
		return nil
	}
	const narrowest = 16
	width := m
	if n*m > cells {
		width = min(m, max(cells/n, narrowest, 2*(m/n+1)))
	}
	// Row i has the columns from start(i) on. They are counted from the gap's end, so that of equal choices the first wins.
	start := func(i int) int { return min(max(i*m/n-width/2, 0), m-width) }
	at := func(i, j int) Pair { return Pair{g.end.Old - 1 - i, g.end.New - 1 - j} }
	steps := make([]step, n*width)
	// sums[j+1] is the best sum up to column j, for the last row that reached it.
	sums := make([]int, m+1)
	reached := 0
	for i := range n {
		first := start(i)
		for ; reached < first+width; reached++ {
			sums[reached+1] = sums[reached]
		}
		diagonal := sums[first]
		for j := first; j < first+width; j++ {
			sum, chosen := sums[j+1], skipOld
			if sums[j] > sum {
				sum, chosen = sums[j], skipNew
			}
			if s := score(at(i, j)); s > 0 && diagonal+s >= sum {
				sum, chosen = diagonal+s, take
			}
			diagonal, sums[j+1], steps[i*width+j-first] = sums[j+1], sum, chosen
		}
	}
	for i, j := n-1, m-1; i >= 0 && j >= 0; {
		j = min(j, start(i)+width-1)
		switch {
		case j < start(i), steps[i*width+j-start(i)] == skipOld:
			i--
		case steps[i*width+j-start(i)] == skipNew:
			j--
		default:
			pairs, i, j = append(pairs, at(i, j)), i-1, j-1
		}
	}
	return slices.Clip(pairs)
}

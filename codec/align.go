package codec

import "slices"

// A token is a character, or the number of a line's content.
type token = rune

// An aligner is a diff: it finds what two sequences share, in time close to linear.
//
// While the edits are few it finds the fewest, by Ukkonen's algorithm. A
// replacement counts as one edit, so that changing a line among equal lines does
// not shift the others. Otherwise it pins the sequences together at runs that
// occur once in each, and works through the stretches between them a limited
// number of edits at a time.
type aligner struct {
	maxEdits  int   // for one search
	gramSizes []int // the lengths of the runs (n-grams) that may anchor, in the order tried

	a, b  []token
	match func(i, j, n int)
	rows  []int // row d holds, for each diagonal, how far into a d edits reach
	path  []run
	held  run // not yet reported, since the next may continue it
}

// A run says that a[i:i+n] equals b[j:j+n].
type run struct{ i, j, n int }

// newAligner returns an aligner for about size tokens in all. Repeating a gram
// size finds the anchors that sampling left out.
//
// The worst case costs size × maxEdits steps, so larger jobs search less far.
func newAligner(size int, gramSizes ...int) *aligner {
	const budget, least, most = 1 << 25, 8, 256
	return &aligner{maxEdits: min(max(budget/(size+1), least), most), gramSizes: gramSizes}
}

// align calls match for each common run, in order.
func (al *aligner) align(a, b []token, match func(i, j, n int)) {
	al.a, al.b, al.match = a, b, match
	al.between(span{0, len(a)}, span{0, len(b)}, al.gramSizes)
	al.flush()
}

func (al *aligner) report(i, j, n int) {
	if h := al.held; n > 0 && (h.i+h.n != i || h.j+h.n != j) {
		al.flush()
		al.held = run{i: i, j: j}
	}
	al.held.n += n
}

func (al *aligner) flush() {
	if h := al.held; h.n > 0 {
		al.match(h.i, h.j, h.n)
	}
	al.held = run{}
}

func (al *aligner) between(x, y span, gramSizes []int) {
	n := commonTokens(al.a[x.lo:x.hi], al.b[y.lo:y.hi])
	al.report(x.lo, y.lo, n)
	x.lo, y.lo = x.lo+n, y.lo+n
	tail := 0
	for ; x.lo < x.hi && y.lo < y.hi && al.a[x.hi-1] == al.b[y.hi-1]; tail++ {
		x.hi, y.hi = x.hi-1, y.hi-1
	}
	for x.lo < x.hi && y.lo < y.hi {
		a, b := al.a[x.lo:x.hi], al.b[y.lo:y.hi]
		mayAnchor := len(gramSizes) > 0
		// The fewest edits would scatter the text beside a large deletion over
		// the deleted text, where it matches by chance.
		const lopsided = 8
		if mayAnchor && max(len(a)-len(b), len(b)-len(a)) > lopsided {
			al.anchored(x, y, gramSizes)
			break
		}
		i, j := al.search(a, b)
		if mayAnchor && (i < len(a) || j < len(b)) {
			al.anchored(x, y, gramSizes)
			break
		}
		for _, r := range slices.Backward(al.path) {
			al.report(x.lo+r.i, y.lo+r.j, r.n)
		}
		x.lo, y.lo = x.lo+i, y.lo+j
	}
	al.report(x.hi, y.hi, tail)
}

func (al *aligner) anchored(x, y span, gramSizes []int) {
	i, j := x.lo, y.lo
	for _, r := range increasing(al.anchors(x, y, gramSizes[0])) {
		al.between(span{i, r.i}, span{j, r.j}, gramSizes[1:])
		al.report(r.i, r.j, 1)
		i, j = r.i+1, r.j+1
	}
	al.between(span{i, x.hi}, span{j, y.hi}, gramSizes[1:])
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
	var lastRow, lastDiagonal int
	for d := 0; d <= al.maxEdits && (i < len(a) || j < len(b)); d++ {
		for k := -d; k <= d; k++ {
			x, _ := al.enter(d, k, min(len(a), len(b)+k))
			if x != offPath {
				x += commonTokens(a[x:], b[x-k:])
				if 2*x-k > i+j {
					i, j, lastRow, lastDiagonal = x, x-k, d, k
				}
			}
			al.rows = append(al.rows, x)
		}
	}
	al.path = al.path[:0]
	for d, k := lastRow, lastDiagonal; d >= 0; d-- {
		x, from := al.enter(d, k, min(len(a), len(b)+k))
		al.path = append(al.path, run{x, x - k, al.reach(d, k) - x})
		k = from
	}
	return i, j
}

// offPath stays below every offset when an edit is added to it.
const offPath = -2

// reach returns how far into a the first d edits get on diagonal k, where the
// offset in a is k more than that in b.
func (al *aligner) reach(d, k int) int {
	if k < -d || k > d {
		return offPath
	}
	return al.rows[d*d+d+k]
}

// enter returns the furthest offset in a, up to end, at which edit d lands on
// diagonal k, and the diagonal that it comes from.
func (al *aligner) enter(d, k, end int) (x, from int) {
	if d == 0 {
		return 0, 0
	}
	x = offPath
	try := func(diagonal, advance int) {
		if to := al.reach(d-1, diagonal) + advance; to >= 0 && to > x && to <= end {
			x, from = to, diagonal
		}
	}
	try(k, 1)   // replace
	try(k-1, 1) // delete
	try(k+1, 0) // insert
	return x, from
}

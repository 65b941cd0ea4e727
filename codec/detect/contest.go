package detect

import (
	"math"
	"math/bits"
	"slices"
)

const (
	unpriced = math.MaxInt32

	// A piece can set a tongue back by only so much, so that a few foreign or
	// damaged bytes do not outweigh the rest of a file.
	worstLoss = 32 * bit

	// An encoding's other languages are not tried on a piece on which its first is
	// this far behind.
	pastHelp = 2 * worstLoss

	// dropOut is how far behind the leader a tongue is given up.
	dropOut = 72 * bit

	// Where there is plenty of text, the first few pieces are cut short. That is
	// enough to drop most tongues, and they are the ones that cost the time.
	manyLines, glances = 8, 4

	// Text costs less than this for each byte over 7F. It takes a long piece or
	// several short ones that cost more, and no good ones to make up for them, to
	// call a file garbled.
	nonsensePerByte = 8 * bit
	mostExcess      = 6 * bit

	// Late in a contest, a piece that no tongue can read is foreign, and says little.
	nonsenseLoss = 1 * bit

	// pieceBudget bounds the pieces that are priced, beyond those that hold a
	// byte not yet seen.
	pieceBudget = 128
)

// A contest prices pieces in every tongue that can still win.
type contest struct {
	alive   set
	tongues [candidateCount]uint32 // the live ones of each candidate
	loss    [mostTongues]int32     // against the best tongue of each piece

	memory  memory
	offered int // pieces of this block, priced or not
	seen    byteSet
	excess  int // what the best readings of the pieces cost beyond nonsensePerByte
}

func newContest() *contest {
	c := &contest{alive: everyCandidate}
	for i := range readers() {
		r := &readers()[i]
		c.tongues[i] = 1<<len(r.tongues) - 1
		for j, t := range r.tongues {
			c.loss[r.first+j] = int32(t.rarity)
		}
	}
	return c
}

// settled reports whether one encoding is left, its extension aside.
func (c *contest) settled() bool {
	bases := c.alive&^extensions | (c.alive&extensions)>>1
	return bases&(bases-1) == 0
}

// done reports whether more pieces of the usual kind would change nothing.
func (c *contest) done() bool {
	return c.settled() || len(c.memory) >= pieceBudget || c.offered >= 4*pieceBudget
}

func (c *contest) add(p piece) {
	c.offered++
	if !c.memory.admit(p) {
		return
	}

	var (
		prices [mostTongues]int32
		text   reading
	)
	all, best := readers(), int32(unpriced)
	for i := range c.alive.all() {
		r := &all[i]
		r.read(p, c.seen, &text)
		price := int32(text.price)
		for live := c.tongues[i]; live != 0; live &= live - 1 {
			j := bits.TrailingZeros32(live)
			if price-pastHelp <= best {
				price = int32(text.price + r.tongues[j].model.Price(text.letters[:text.count]))
			}
			prices[r.first+j], best = price, min(best, price)
		}
	}
	c.seen.add(p.text[:p.size])
	high := p.highBytes()
	excess, limit := int(best)-nonsensePerByte*high, int32(worstLoss)
	if excess > mostExcess && len(c.memory) > glances {
		limit = nonsenseLoss
	}
	c.excess += min(excess, max(mostExcess, high*bit))

	lead := int32(unpriced)
	for i := range c.alive.all() {
		for live := c.tongues[i]; live != 0; live &= live - 1 {
			t := all[i].first + bits.TrailingZeros32(live)
			c.loss[t] += min(prices[t]-best, limit)
			lead = min(lead, c.loss[t])
		}
	}
	c.drop(lead)
}

// drop gives up the tongues that are far behind, and makes the losses of the
// rest relative to the leader's.
func (c *contest) drop(lead int32) {
	for i := range c.alive.all() {
		first := readers()[i].first
		for live := c.tongues[i]; live != 0; live &= live - 1 {
			j := bits.TrailingZeros32(live)
			if c.loss[first+j] -= lead; c.loss[first+j] > dropOut {
				c.tongues[i] &^= 1 << j
			}
		}
		if c.tongues[i] == 0 {
			c.alive &^= only(i)
		}
	}
}

// awardIfObvious ends a contest that has not begun, for the usual East Asian source file.
func (c *contest) awardIfObvious(block []byte, lines []span) bool {
	for winner := range (c.alive & multiByte &^ extensions &^ only(idUTF8)).all() {
		if !winner.isObvious(block, lines) {
			continue
		}
		for i := range (everyCandidate &^ only(winner) &^ (only(winner+1) & extensions)).all() {
			r := &readers()[i]
			for j := range r.tongues {
				c.loss[r.first+j] = dropOut + worstLoss
			}
		}
		c.drop(c.loss[readers()[winner].first])
		return true
	}
	return false
}

// addLines prices pieces from all over the list until the contest is done: one
// from each line, then the rest.
func (c *contest) addLines(block []byte, lines []span) {
	if c.offered = 0; len(c.memory) == 0 && len(lines) >= manyLines && c.awardIfObvious(block, lines) {
		return
	}
	width := bits.Len(uint(len(lines)))
	for _, firstOnly := range []bool{true, false} {
		for i := range uint(1) << width {
			// Counting with the bits reversed visits the middle, the quarters, the eighths.
			n := int(bits.Reverse(i) >> (bits.UintSize - width))
			if n >= len(lines) {
				continue
			}
			for p := range pieces(lines[n].of(block)) {
				if c.done() {
					return
				}
				if len(lines) >= manyLines && len(c.memory) < glances {
					p.size = min(p.size, longestPiece/2)
				}
				if c.add(p); firstOnly {
					break
				}
			}
		}
	}
}

// survivors returns the candidates that could yet be chosen, with their bases and extensions.
func (c *contest) survivors() set {
	var s set
	for i := range c.alive.all() {
		if c.priceOf(i) < worstLoss {
			s |= only(i)
		}
	}
	return s | (s&extensions)>>1 | (s<<1)&extensions
}

// addRareBytes prices a piece for each byte that no piece has held so far. Close
// relatives, such as Windows-1250 and ISO-8859-2, differ in only a few.
func (c *contest) addRareBytes(block []byte, lines []span, present byteSet) {
	for _, line := range lines {
		if c.settled() || c.alive&^multiByte == 0 || present.within(c.seen) {
			return
		}
		for p := range pieces(line.of(block)) {
			if !c.seen.holds(p.text[:p.size]) {
				c.add(p)
			}
		}
	}
}

// prices returns each candidate's price over that of the best.
func (c *contest) prices() (prices [candidateCount]uint16) {
	for i := range prices {
		prices[i] = c.priceOf(id(i))
	}
	return prices
}

func (c *contest) priceOf(i id) uint16 {
	r := &readers()[i]
	return uint16(slices.Min(c.loss[r.first : r.first+len(r.tongues)]))
}

// garbled reports whether even the best reading is unlike text.
func (c *contest) garbled() bool { return c.excess > 2*mostExcess }

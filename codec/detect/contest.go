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

	// A reading this far behind on a piece will lose worstLoss in any language. The
	// languages of a multi-byte encoding differ more, and get that much again.
	pastHelp = worstLoss + 12*bit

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

	// What a candidate lost on single characters and symbols, which say little, and
	// the candidates in which some other piece is odd.
	excused [candidateCount]int32
	odd     set

	legacyWords int // pieces that are ordinary words, and not UTF-8
	memory      memory
	offered     int // pieces of this block, priced or not
	seen        byteSet
	obvious     bool // it was decided without pricing
	excess      int  // what the best readings of the pieces cost beyond nonsensePerByte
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

// A round is one piece's price in each language that is left.
type round struct {
	prices [mostTongues]int32
	best   int32
	// bare holds the candidates that read the piece as one character, or as symbols alone.
	bare                   set
	bestIsBare, bestIsSign bool
}

func (c *contest) price(p piece, out *round) {
	var text reading
	all := readers()
	out.best = unpriced / 2
	for i := range c.alive.all() {
		r := &all[i]
		// Most readings are hopeless by their symbols and case alone, or in their first language.
		hopeless := out.best + pastHelp
		if multiByte.has(i) {
			hopeless += worstLoss
		}
		r.readUpTo(p, c.seen, int(hopeless), &text)
		price, bare := int32(text.price), text.bare()
		if bare && price <= hopeless {
			out.bare |= only(i)
		}
		for live := c.tongues[i]; live != 0; live &= live - 1 {
			j := bits.TrailingZeros32(live)
			if price <= hopeless {
				price = int32(text.priceIn(r.tongues[j].model))
			}
			if out.prices[r.first+j] = price; price < out.best {
				out.best, out.bestIsBare, out.bestIsSign = price, bare, text.symbols == 1
			}
		}
	}
}

// saysLittle returns the candidates for which a bad price is no sign that they are wrong.
func (r *round) saysLittle(highBytes int) set {
	// A common sign such as ©, or a common word, is what it seems. But any character
	// of two bytes is a short word in some alphabet, and a row of them some other row.
	sign, word := highBytes == 1 && r.bestIsSign, highBytes > 2 && !r.bestIsBare
	if (sign || word) && int(r.best) <= ordinaryUpTo(highBytes) {
		return 0
	}
	return r.bare
}

func (c *contest) add(p piece) {
	c.offered++
	if !c.memory.admit(p) {
		return
	}
	var r round
	c.price(p, &r)
	c.seen.add(p.text[:p.size])

	high := p.highBytes()
	excess, limit := int(r.best)-nonsensePerByte*high, int32(worstLoss)
	if excess > mostExcess && len(c.memory) > glances {
		limit = nonsenseLoss
	}
	c.excess += min(excess, max(mostExcess, high*bit))
	if int(r.best) <= ordinaryUpTo(high) && p.validStart().size == 0 {
		c.legacyWords++
	}

	all, lead, excused := readers(), int32(unpriced), r.saysLittle(high)
	for i := range c.alive.all() {
		cheapest := int32(unpriced)
		for live := c.tongues[i]; live != 0; live &= live - 1 {
			t := all[i].first + bits.TrailingZeros32(live)
			c.loss[t] += min(r.prices[t]-r.best, limit)
			lead, cheapest = min(lead, c.loss[t]), min(cheapest, r.prices[t])
		}
		if excused.has(i) {
			c.excused[i] += min(cheapest-r.best, limit)
		} else if int(cheapest) > oddAbove(high) {
			c.odd |= only(i)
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
		c.obvious = true
		return true
	}
	return false
}

// addLines prices pieces from all over the list until the contest is done.
func (c *contest) addLines(block []byte, lines []span) {
	if c.offered = 0; len(c.memory) == 0 && len(lines) >= manyLines && c.awardIfObvious(block, lines) {
		return
	}
	for p := range spreadPieces(block, lines, 1, math.MaxInt) {
		if c.done() {
			return
		}
		if len(lines) >= manyLines && len(c.memory) < glances {
			p.size = min(p.size, longestPiece/2)
		}
		c.add(p)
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
			if text := p.text[:p.size]; !c.seen.holds(text) {
				c.add(p)
				c.seen.add(text) // even if it was no news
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

// readable returns the candidates that would do, if the neighbours were in one of
// them: every word reads in it, and not much worse than in the best.
func (c *contest) readable() (s set) {
	const allowance = 16 * bit
	for i := range (c.alive &^ c.odd).all() {
		if int32(c.priceOf(i))-c.excused[i] <= allowance {
			s |= only(i)
		}
	}
	return s
}

// hasLegacyWords reports whether more of the pieces are words than raw bytes give by chance.
func (c *contest) hasLegacyWords() bool { return c.legacyWords > 2+len(c.memory)/5 }

// worseThanRandom reports whether the best readings cost more than random bytes would.
func (c *contest) worseThanRandom() bool { return c.excess > 0 }

// mayBeUTF8 reports whether the pieces could be UTF-8 words and raw bytes.
func (c *contest) mayBeUTF8() bool { return c.priceOf(idUTF8) < worstLoss || c.worseThanRandom() }

// garbled reports whether even the best reading is unlike text.
func (c *contest) garbled() bool { return c.excess > 2*mostExcess }

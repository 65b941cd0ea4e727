package lzma

// A prob is the chance of a zero bit, out of 1<<probBits.
type prob uint16

const (
	probBits  = 11
	probShift = 5 // how fast a prob adapts
	topRange  = 1 << 24

	// margin is more input than one literal or match can take.
	margin = 32
)

// A rangeDecoder reads from in, which has margin bytes to spare behind end.
type rangeDecoder struct {
	width, code uint32
	in          []byte
	next, end   int
}

func (r *rangeDecoder) start() bool {
	head := r.in[r.next:][:5]
	r.next += len(head)
	r.width, r.code = 1<<32-1, uint32(head[1])<<24|uint32(head[2])<<16|uint32(head[3])<<8|uint32(head[4])
	return head[0] == 0 && r.next <= r.end
}

// split decodes one bit, without a branch, since the bits of a literal cannot be predicted.
// ones is all ones for a 1, and else zero.
func split(width, code uint32, p *prob) (newWidth, newCode, ones uint32) {
	bound := width >> probBits * uint32(*p)
	ones = ^uint32((int64(code) - int64(bound)) >> 63)
	*p -= prob(int32(uint32(*p)-(1<<probBits-1<<probShift+1)&^ones) >> probShift)
	return bound + (width-2*bound)&ones, code - bound&ones, ones
}

func (r *rangeDecoder) normalize(width, code uint32) (newWidth, newCode uint32) {
	if width >= topRange {
		return width, code
	}
	r.next++
	return width << 8, code<<8 | uint32(r.in[r.next-1])
}

func (r *rangeDecoder) bit(p *prob) bool {
	bound := r.width >> probBits * uint32(*p)
	if r.code < bound {
		*p += (1<<probBits - *p) >> probShift
		r.width, r.code = r.normalize(bound, r.code)
		return false
	}
	*p -= *p >> probShift
	r.width, r.code = r.normalize(r.width-bound, r.code-bound)
	return true
}

// tree decodes a number below len(probs), a power of two, from its highest bit on.
func (r *rangeDecoder) tree(probs []prob) int {
	width, code, node := r.width, r.code, uint(1)
	for node < uint(len(probs)) {
		var ones uint32
		width, code, ones = split(width, code, &probs[node])
		width, code = r.normalize(width, code)
		node = node<<1 | uint(ones&1)
	}
	r.width, r.code = width, code
	return int(node) - len(probs)
}

// matched decodes a literal that follows a match, and so is likely to differ from the byte that would have continued it.
func (r *rangeDecoder) matched(probs *[literalProbs]prob, other uint32) byte {
	width, code, node, agrees := r.width, r.code, uint32(1), uint32(0x100)
	for node < 0x100 {
		other <<= 1
		var ones uint32
		width, code, ones = split(width, code, &probs[agrees+other&agrees+node])
		width, code = r.normalize(width, code)
		node, agrees = node<<1|ones&1, agrees&^(other^ones)
	}
	r.width, r.code = width, code
	return byte(node)
}

// direct decodes bits that are as likely to be 0 as 1.
func (r *rangeDecoder) direct(count int) (value uint32) {
	width, code := r.width, r.code
	for range count {
		width >>= 1
		ones := ^uint32(int32(code-width) >> 31)
		value = value<<1 | ones&1
		width, code = r.normalize(width, code-width&ones)
	}
	r.width, r.code = width, code
	return value
}

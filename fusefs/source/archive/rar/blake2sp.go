package rar

import (
	"encoding/binary"
	"math/bits"
)

const (
	blake2Size      = 32
	blake2BlockSize = 64
	blake2Leaves    = 8
)

// A blake2sp deals its input out to eight BLAKE2s hashes, and hashes their sums. Go's
// libraries have BLAKE2s (RFC 7693), but not the parameters of this tree.
type blake2sp struct {
	leaves  [blake2Leaves]blake2s
	written int
}

type blake2s struct {
	state [8]uint32
	block [blake2BlockSize]byte
	used  int
	count uint64
}

var blake2IV = [8]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}

// blake2Sigma has the order of the words in each round, four bits a word and the first highest.
var blake2Sigma = [10]uint64{
	0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8, 0x905724afe1bc683d,
	0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
}

func newNode(offset, depth uint32) blake2s {
	const treeDepth = 2
	h := blake2s{state: blake2IV}
	h.state[0] ^= blake2Size | blake2Leaves<<16 | treeDepth<<24
	h.state[2] ^= offset
	h.state[3] ^= depth<<16 | blake2Size<<24
	return h
}

func newBlake2sp() *blake2sp {
	h := &blake2sp{}
	for i := range h.leaves {
		h.leaves[i] = newNode(uint32(i), 0)
	}
	return h
}

func (h *blake2sp) write(p []byte) {
	for len(p) > 0 {
		n := min(len(p), blake2BlockSize-h.written%blake2BlockSize)
		h.leaves[h.written/blake2BlockSize%blake2Leaves].write(p[:n])
		p, h.written = p[n:], h.written+n
	}
}

func (h *blake2sp) sum() []byte {
	root := newNode(0, 1)
	for i := range h.leaves {
		root.write(h.leaves[i].sum(i == blake2Leaves-1))
	}
	return root.sum(true)
}

// write takes no more than fills a block.
func (h *blake2s) write(p []byte) {
	if h.used == blake2BlockSize {
		h.compress(0, 0)
	}
	h.used += copy(h.block[h.used:], p)
	h.count += uint64(len(p))
}

func (h *blake2s) sum(lastNode bool) (sum []byte) {
	const set = 1<<32 - 1
	clear(h.block[h.used:])
	if lastNode {
		h.compress(set, set)
	} else {
		h.compress(set, 0)
	}
	for _, word := range h.state {
		sum = binary.LittleEndian.AppendUint32(sum, word)
	}
	return sum
}

func (h *blake2s) compress(lastBlock, lastNode uint32) {
	var v [16]uint32
	copy(v[copy(v[:], h.state[:]):], blake2IV[:])
	for i, word := range [...]uint32{uint32(h.count), uint32(h.count >> 32), lastBlock, lastNode} {
		v[12+i] ^= word
	}
	for _, order := range blake2Sigma {
		for step := range 8 { // four columns, then four diagonals
			turn := step / 4
			a, b, c, d := &v[step%4], &v[4+(step+turn)%4], &v[8+(step+2*turn)%4], &v[12+(step+3*turn)%4]
			for _, rotate := range [2][2]int{{16, 12}, {8, 7}} {
				*a += *b + binary.LittleEndian.Uint32(h.block[order>>60*4:])
				*d = bits.RotateLeft32(*d^*a, -rotate[0])
				*c += *d
				*b = bits.RotateLeft32(*b^*c, -rotate[1])
				order <<= 4
			}
		}
	}
	for i := range h.state {
		h.state[i] ^= v[i] ^ v[8+i]
	}
	h.used = 0
}

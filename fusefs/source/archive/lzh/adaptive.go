package lzh

import (
	"bytes"
	"slices"
	"sync"

	"github.com/utf8fs/utf8fs/fusefs/source/archive/internal/lz"
)

const (
	adaptiveSymbols = literals + 58
	nodes           = 2*adaptiveSymbols - 1
	root            = nodes - 1
	// When the root's weight reaches maxWeight, all are halved.
	maxWeight = 0x8000
)

// A tree is the Huffman code of lh1, which follows the counts of the symbols so far. Its
// nodes are in the order of their weights, and siblings lie side by side.
type tree struct {
	weight [nodes + 1]uint16 // the last is heavier than any
	// child is a node's first one, or nodes + the symbol of a leaf.
	child  [nodes]uint16
	parent [nodes + adaptiveSymbols]uint16
}

func newTree() *tree {
	t := &tree{}
	for symbol := range uint16(adaptiveSymbols) {
		t.weight[symbol], t.child[symbol] = 1, nodes+symbol
	}
	t.weight[nodes] = 2*maxWeight - 1
	t.join()
	return t
}

// join builds the tree on its leaves, which are the first nodes.
func (t *tree) join() {
	for first, next := 0, adaptiveSymbols; next < nodes; first, next = first+2, next+1 {
		weight, at := t.weight[first]+t.weight[first+1], next
		for ; t.weight[at-1] > weight; at-- {
			t.weight[at], t.child[at] = t.weight[at-1], t.child[at-1]
		}
		t.weight[at], t.child[at] = weight, uint16(first)
	}
	for node := range uint16(nodes) {
		t.adopt(node)
	}
}

func (t *tree) adopt(node uint16) {
	child := t.child[node]
	if t.parent[child] = node; child < nodes {
		t.parent[child+1] = node
	}
}

func (t *tree) halve() {
	leaves := 0
	for node, child := range t.child {
		if child >= nodes {
			t.weight[leaves], t.child[leaves] = (t.weight[node]+1)/2, child
			leaves++
		}
	}
	t.join()
}

// count adds one to a symbol's weight. A node that outgrows those after it changes places with the last of them.
func (t *tree) count(symbol int) {
	if t.weight[root] == maxWeight {
		t.halve()
	}
	for node := t.parent[nodes+symbol]; ; node = t.parent[node] {
		last := node
		for t.weight[last+1] == t.weight[node] {
			last++
		}
		if last != node {
			t.child[node], t.child[last] = t.child[last], t.child[node]
			t.adopt(node)
			t.adopt(last)
			node = last
		}
		if t.weight[node]++; node == root {
			return
		}
	}
}

// highDistances is the fixed code of a distance's upper six bits.
var highDistances = sync.OnceValue(func() *lz.Huffman {
	run := func(length byte, count int) []byte { return bytes.Repeat([]byte{length}, count) }
	code := &lz.Huffman{}
	_ = code.Init(slices.Concat(run(3, 1), run(4, 3), run(5, 8), run(6, 12), run(7, 24), run(8, 16))) // it is complete
	return code
})

func newAdaptiveDecoder(bits *lz.Bits) lz.Decode {
	t, distances := newTree(), highDistances()
	return func(out []byte, goal int) ([]byte, error) {
		for len(out) < goal {
			node := int(t.child[root])
			for node < nodes {
				node = int(t.child[node+bits.Low(1)])
			}
			symbol := node - nodes
			if t.count(symbol); symbol < literals {
				out = append(out, byte(symbol))
			} else {
				out = lz.Copy(out, distances.Symbol(bits)<<6+bits.High(6)+1, symbol-literals+minMatch, blank)
			}
		}
		return out, nil
	}
}

package archive

import (
	"math"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/klauspost/compress/flate"
)

// What one archive keeps in memory to make reads cheap.
const (
	cacheSize      = 32 << 20 // bytes of unpacked blocks
	blockOverhead  = 160      // bytes of bookkeeping charged to each
	maxCheckpoints = 512      // each holds deflate's 32 KiB window
	maxParked      = 8        // cursors that wait for their reader's next request
)

// A key names a file's block or checkpoint.
type key struct {
	node  *node
	index int64
}

type cache struct {
	checkpoints *lru.Cache[key, flate.InflateCheckpoint]

	mu     sync.Mutex
	blocks *simplelru.LRU[key, []byte]
	size   int
	parked []*cursor // oldest first
}

func newCache() *cache {
	c := &cache{}
	// These fail only for a size below one.
	c.checkpoints, _ = lru.New[key, flate.InflateCheckpoint](maxCheckpoints)
	c.blocks, _ = simplelru.NewLRU(math.MaxInt, func(_ key, block []byte) { c.size -= cap(block) + blockOverhead })
	return c
}

func (c *cache) block(k key) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.blocks.Get(k)
}

func (c *cache) addBlock(k key, block []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blocks.Remove(k)
	c.blocks.Add(k, block)
	for c.size += cap(block) + blockOverhead; c.size > cacheSize; {
		c.blocks.RemoveOldest()
	}
}

// park keeps a cursor for the read that follows on from it.
func (c *cache) park(cur *cursor) {
	if cur.offset == cur.node.size {
		cur.release()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.parked) == maxParked {
		c.parked = slices.Delete(c.parked, 0, 1)
	}
	c.parked = append(c.parked, cur)
}

// unpark takes the furthest of n's cursors that stand between two offsets, if there is one.
func (c *cache) unpark(n *node, earliest, latest int64) *cursor {
	c.mu.Lock()
	defer c.mu.Unlock()
	var best *cursor
	for _, cur := range c.parked {
		if cur.node == n && earliest <= cur.offset && cur.offset <= latest {
			best, earliest = cur, cur.offset
		}
	}
	c.parked = slices.DeleteFunc(c.parked, func(cur *cursor) bool { return cur == best })
	return best
}

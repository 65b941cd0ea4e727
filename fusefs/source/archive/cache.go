package archive

import (
	"bytes"
	"container/list"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	blockOverhead = 200 // bytes of bookkeeping charged to each block in memory
	maxMarks      = 512 // each holds deflate's 32 KiB window
	maxWriting    = 8   // blocks on their way to the spill
)

// A key names a stream's block or mark.
type key struct {
	stream *Stream
	index  int64
}

// A block is in memory, in the spill, or all zeros and so in neither.
type block struct {
	key
	size    int
	data    []byte
	slot    slot
	element *list.Element // in one of the cache's lists; nil while it is being spilled
}

func (b *block) weight() int64 { return int64(cap(b.data)) + blockOverhead }

// cache holds unpacked blocks, and lets one reader of a stream unpack while the others wait.
type cache struct {
	limit   int64
	marks   *lru.Cache[key, Mark]
	spill   spill
	writing chan struct{}

	mu       sync.Mutex
	progress sync.Cond // a block was added, or a claim has ended
	blocks   map[key]*block
	weight   int64
	// Blocks in memory and in the spill, last used first.
	inMemory, spilled list.List
}

func (c *cache) init(l Limits) {
	c.limit, c.progress.L, c.blocks = l.Cache, &c.mu, map[key]*block{}
	c.spill.limit, c.spill.dirs, c.writing = l.Spill, l.SpillDirs, make(chan struct{}, maxWriting)
	c.marks, _ = lru.New[key, Mark](maxMarks) // fails only for a size below one
}

// readOrClaim copies from a block. If that is not there and nobody is unpacking its
// stream, it claims the stream for the caller instead.
func (c *cache) readOrClaim(k key, p []byte, offset int) (n int, found bool) {
	c.mu.Lock()
	for {
		switch b := c.blocks[k]; {
		case b != nil:
			if n, found = c.readAndUnlock(b, p, offset); found {
				return n, true
			}
			c.mu.Lock()
			c.remove(b)
		case k.stream.busy:
			c.progress.Wait()
		default:
			k.stream.busy = true
			c.mu.Unlock()
			return 0, false
		}
	}
}

func (c *cache) readAndUnlock(b *block, p []byte, offset int) (n int, ok bool) {
	if b.element != nil {
		c.listOf(b).MoveToFront(b.element)
	}
	data, at := b.data, b.slot
	c.mu.Unlock()
	offset = min(offset, b.size)
	p = p[:min(len(p), b.size-offset)]
	switch {
	case data != nil:
		return copy(p, data[offset:]), true
	case !at.taken():
		clear(p)
		return len(p), true
	}
	err := c.spill.read(at, p, offset)
	// The slot may have gone to another block meanwhile.
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(p), err == nil && c.blocks[b.key] == b
}

func (c *cache) listOf(b *block) *list.List {
	if b.slot.taken() {
		return &c.spilled
	}
	return &c.inMemory
}

func (c *cache) tryClaim(s *Stream) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := !s.busy
	s.busy = true
	return idle
}

func (c *cache) unclaim(s *Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.busy = false
	c.progress.Broadcast()
}

func (c *cache) add(k key, data []byte) {
	b := &block{key: k, size: len(data)}
	if len(data) > 0 && (data[0] != 0 || !bytes.Equal(data[1:], data[:len(data)-1])) {
		b.data = data
	}
	for _, evicted := range c.insert(b) {
		c.writing <- struct{}{}
		go func() {
			c.write(evicted)
			<-c.writing
		}()
	}
}

// insert returns the blocks that it has pushed out and that are to be spilled.
func (c *cache) insert(b *block) (evicted []*block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocks[b.key] != nil {
		return nil
	}
	c.blocks[b.key], b.element = b, c.inMemory.PushFront(b)
	c.progress.Broadcast()
	for c.weight += b.weight(); c.weight > c.limit && c.inMemory.Len() > 1; {
		oldest := c.inMemory.Back().Value.(*block)
		switch {
		case !oldest.stream.spills():
			c.remove(oldest)
		case oldest.data == nil:
			c.unlist(oldest) // it stays, at next to no cost, until its stream is forgotten
		default:
			c.unlist(oldest)
			evicted = append(evicted, oldest)
		}
	}
	return evicted
}

// write moves a block to the spill. If that fails the block is lost, and unpacked again when it is needed.
func (c *cache) write(b *block) {
	at, ok := c.spill.take()
	for !ok && c.removeOldestSpilled() {
		at, ok = c.spill.take()
	}
	ok = ok && c.spill.write(at, b.data) == nil
	c.mu.Lock()
	defer c.mu.Unlock()
	if ok && c.blocks[b.key] == b {
		b.data, b.slot, b.element = nil, at, c.spilled.PushFront(b)
		return
	}
	c.spill.giveBack(at)
	c.remove(b)
}

func (c *cache) removeOldestSpilled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	oldest := c.spilled.Back()
	if oldest != nil {
		c.remove(oldest.Value.(*block))
	}
	return oldest != nil
}

func (c *cache) unlist(b *block) {
	if b.element == nil {
		return
	}
	c.listOf(b).Remove(b.element)
	if b.element = nil; !b.slot.taken() {
		c.weight -= b.weight()
	}
}

func (c *cache) remove(b *block) {
	if b != nil && c.blocks[b.key] == b {
		c.unlist(b)
		c.spill.giveBack(b.slot)
		delete(c.blocks, b.key)
	}
}

func (c *cache) forget(s *Stream) {
	blocks := s.blocks.Load()
	for i := range blocks * blockSize / s.spacing() {
		c.marks.Remove(key{s, i + 1})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range blocks {
		c.remove(c.blocks[key{s, i}])
	}
}

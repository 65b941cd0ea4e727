package archive

import (
	"slices"
	"sync"
)

// leastDecoder is what a decoder is taken to hold at the least, in buffers and tables.
const leastDecoder = 256 << 10

// decoders bounds the memory of the open decoders at one level of nesting. The levels are
// apart because a decoder waits for its parent's, which must then be able to get room.
type decoders struct {
	limit int64

	mu      sync.Mutex
	changed sync.Cond
	used    int64
	idle    []*Stream // whose decoders wait for the next read; oldest first
}

func (d *decoders) init(limit int64) { d.limit, d.changed.L = limit, &d.mu }

func (d *decoders) share(s *Stream) int64 { return min(s.Memory+leastDecoder, d.limit) }

// reserve waits for room for the decoder of s.
func (d *decoders) reserve(s *Stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.used+d.share(s) > d.limit {
		if len(d.idle) > 0 {
			go d.idle[0].retire()
			d.idle = slices.Delete(d.idle, 0, 1)
		}
		d.changed.Wait()
	}
	d.used += d.share(s)
}

// free follows the closing of the decoder of s.
func (d *decoders) free(s *Stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.used -= d.share(s)
	d.unlist(s)
}

// park offers the decoder of s to whoever needs its room.
func (d *decoders) park(s *Stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unlist(s)
	d.idle = append(d.idle, s)
}

// wake makes those who wait for room look again.
func (d *decoders) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.changed.Broadcast()
}

func (d *decoders) unlist(s *Stream) {
	if i := slices.Index(d.idle, s); i >= 0 {
		d.idle = slices.Delete(d.idle, i, i+1)
	}
	d.changed.Broadcast()
}

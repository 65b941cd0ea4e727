package archive

import (
	"container/list"
	"io"
	"io/fs"
	"sync"
)

// A pool keeps the residents that were used last, up to a total weight.
type pool struct {
	limit int64
	least int // so many stay whatever they weigh

	mu     sync.Mutex
	weight int64
	order  list.List // of *seat, last used first
}

// A seat is a resident's place in its pool, under the pool's lock.
type seat struct {
	element *list.Element
	weight  int64
	evict   func() bool // fails if the resident is in use
}

func (p *pool) use(s *seat, weight int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.element != nil {
		p.order.MoveToFront(s.element)
		return
	}
	s.element, s.weight = p.order.PushFront(s), weight
	p.weight += weight
	for e := p.order.Back(); e != s.element && p.weight > p.limit && p.order.Len() > p.least; {
		oldest := e.Value.(*seat)
		if e = e.Prev(); oldest.evict() {
			p.unseat(oldest)
		}
	}
}

func (p *pool) unseat(s *seat) {
	if s.element != nil {
		p.order.Remove(s.element)
		p.weight -= s.weight
		s.element = nil
	}
}

// A resident is something costly to hold. It is closed when it is idle and its pool is
// full, and made again when it is next needed.
type resident[T io.Closer] struct {
	pool *pool
	seat seat
	load func() (value T, weight int64, err error)

	inUse   sync.RWMutex // is held for reading from acquire to release
	loading sync.Mutex
	value   *T
	weight  int64
	closed  bool
}

func (r *resident[T]) init(p *pool, load func() (T, int64, error)) {
	r.pool, r.load, r.seat.evict = p, load, r.evict
}

// adopt sets the first value.
func (r *resident[T]) adopt(value T, weight int64) {
	r.value, r.weight = &value, weight
	r.pool.use(&r.seat, weight)
}

// acquire returns the value, which stays until release is called.
func (r *resident[T]) acquire() (value T, err error) {
	r.inUse.RLock()
	if err := r.ensure(); err != nil {
		r.inUse.RUnlock()
		return value, err
	}
	r.pool.use(&r.seat, r.weight)
	return *r.value, nil
}

func (r *resident[T]) ensure() error {
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.closed {
		return fs.ErrClosed
	}
	if r.value != nil {
		return nil
	}
	value, weight, err := r.load()
	if err == nil {
		r.value, r.weight = &value, weight
	}
	return err
}

func (r *resident[T]) release() { r.inUse.RUnlock() }

func (r *resident[T]) evict() bool {
	if !r.inUse.TryLock() {
		return false
	}
	defer r.inUse.Unlock()
	_ = r.drop() // it was only read
	return true
}

func (r *resident[T]) drop() error {
	value := r.value
	if value == nil {
		return nil
	}
	r.value = nil
	return (*value).Close()
}

func (r *resident[T]) close() error {
	r.inUse.Lock()
	defer r.inUse.Unlock()
	r.closed = true
	r.pool.mu.Lock()
	r.pool.unseat(&r.seat)
	r.pool.mu.Unlock()
	return r.drop()
}

package records

import (
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// freshFor is how long what was read about a folder is used without a new look.
const freshFor = time.Second

// freshCache holds what is costly to work out and may go out of date.
type freshCache[K comparable, V any] struct {
	entries *lru.Cache[K, *freshEntry[V]]
	expired atomic.Int64 // entries made before this time are stale
}

type freshEntry[V any] struct {
	mu    sync.Mutex
	value V
	begun int64
	made  time.Time
}

func newLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // fails only for a size below 1
	return cache
}

func newFreshCache[K comparable, V any](size int) *freshCache[K, V] {
	return &freshCache[K, V]{entries: newLRU[K, *freshEntry[V]](size)}
}

// get calls load, with the stale value if there is one, unless the value is
// fresh and was made after the given time.
func (c *freshCache[K, V]) get(key K, after int64, load func(old V) V) V {
	e, ok := c.entries.Get(key)
	if !ok {
		e = &freshEntry[V]{}
		if other, ok, _ := c.entries.PeekOrAdd(key, e); ok {
			e = other
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if start := time.Now(); start.Sub(e.made) > freshFor || e.begun <= max(after, c.expired.Load()) {
		e.value = load(e.value)
		// The age counts from the end, or a slow load would be stale on arrival.
		e.begun, e.made = start.UnixNano(), time.Now()
	}
	return e.value
}

func (c *freshCache[K, V]) expire() { c.expired.Store(time.Now().UnixNano()) }

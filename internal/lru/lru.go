// Package lru keeps answers that were used lately.
package lru

import "sync"

// Cache keeps at least its size of the answers that were used last, and at most twice as many.
type Cache[K comparable, V any] struct {
	size int

	mu            sync.Mutex
	recent, older map[K]V
}

// New makes an empty cache.
func New[K comparable, V any](size int) *Cache[K, V] {
	return &Cache[K, V]{size: size, recent: map[K]V{}}
}

// Get holds no lock while it computes, so two who ask at once may both do so.
func (c *Cache[K, V]) Get(key K, compute func() V) V {
	answer, known := c.Find(key)
	if !known {
		answer = compute()
		c.Put(key, answer)
	}
	return answer
}

// Try is Get for a computation that can fail. A failure is not kept.
func (c *Cache[K, V]) Try(key K, compute func() (V, error)) (answer V, err error) {
	answer, known := c.Find(key)
	if known {
		return answer, nil
	}
	if answer, err = compute(); err == nil {
		c.Put(key, answer)
	}
	return answer, err
}

// Find returns an answer that is kept.
func (c *Cache[K, V]) Find(key K) (answer V, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answer, known = c.recent[key]; known {
		return answer, true
	}
	if answer, known = c.older[key]; known {
		c.keep(key, answer)
	}
	return answer, known
}

// Put keeps an answer.
func (c *Cache[K, V]) Put(key K, answer V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keep(key, answer)
}

func (c *Cache[K, V]) keep(key K, answer V) {
	if len(c.recent) >= c.size {
		c.recent, c.older = map[K]V{}, c.recent
	}
	c.recent[key] = answer
}

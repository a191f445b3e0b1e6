package lru

import "testing"

func TestWhatIsUsedStaysAndTheRestGoes(t *testing.T) {
	c, computed := New[int, int](2), 0
	for key := range 10 {
		c.Put(key, key)
		c.Get(-1, func() int { computed++; return 0 })
	}
	if _, kept := c.Find(0); kept || computed != 1 {
		t.Errorf("the oldest is kept: %v; the one in use was computed %d times", kept, computed)
	}
}

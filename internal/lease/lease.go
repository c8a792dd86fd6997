// Package lease lends a fixed set of large scratch values to many goroutines.
package lease

import (
	"sync"
	"sync/atomic"
)

// Pool lends each of its values to one goroutine at a time. Unlike a channel,
// it prefers the value that the same processor had last, which is still in its cache.
type Pool[T any] struct {
	slots    []*Slot[T]
	free     chan struct{}
	lastUsed sync.Pool
}

// Slot holds a value of a Pool.
type Slot[T any] struct {
	Value T
	taken atomic.Bool
}

// NewPool makes size values.
func NewPool[T any](size int, newValue func() T) *Pool[T] {
	pool := &Pool[T]{free: make(chan struct{}, size)}
	for range size {
		pool.slots = append(pool.slots, &Slot[T]{Value: newValue()})
		pool.free <- struct{}{}
	}
	return pool
}

// Take waits for a free value.
func (p *Pool[T]) Take() *Slot[T] {
	<-p.free
	if slot, ok := p.lastUsed.Get().(*Slot[T]); ok && slot.taken.CompareAndSwap(false, true) {
		return slot
	}
	for i := 0; ; i++ {
		if slot := p.slots[i%len(p.slots)]; slot.taken.CompareAndSwap(false, true) {
			return slot
		}
	}
}

// Return gives a value back.
func (p *Pool[T]) Return(slot *Slot[T]) {
	slot.taken.Store(false)
	p.lastUsed.Put(slot)
	p.free <- struct{}{}
}

// All returns every slot. None may be lent out.
func (p *Pool[T]) All() []*Slot[T] { return p.slots }

package lease

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachValueHasOneHolderAtATime(t *testing.T) {
	pool := NewPool(3, func() int { return 0 })
	var users sync.WaitGroup
	for range 20 {
		users.Go(func() {
			for range 500 {
				slot := pool.Take()
				before := slot.Value
				runtime.Gosched()
				slot.Value = before + 1
				pool.Return(slot)
			}
		})
	}
	users.Wait()
	total := 0
	for _, slot := range pool.All() {
		total += slot.Value
	}
	assert.Equal(t, 20*500, total)
}

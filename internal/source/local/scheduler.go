package local

import (
	"runtime"
	"sync"
)

// A goroutine in a system call holds on to its scheduler slot until the runtime
// notices, which caps slow calls at some 25,000 a second for each slot. So while
// any walk is slow, GOMAXPROCS is raised; the extra slots mostly sleep.
const slowSlots = 16

// processors is GOMAXPROCS as it was before any walk raised it.
var processors = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

var slowWalks struct {
	sync.Mutex
	count int
}

func widenScheduler() (restore func()) {
	adjust := func(change int) {
		slowWalks.Lock()
		defer slowWalks.Unlock()
		if slowWalks.count += change; slowWalks.count > 0 {
			runtime.GOMAXPROCS(max(processors(), slowSlots))
		} else {
			runtime.GOMAXPROCS(processors())
		}
	}
	adjust(1)
	return func() { adjust(-1) }
}

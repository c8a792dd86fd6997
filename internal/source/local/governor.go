package local

import "time"

const (
	governorInterval = 2 * time.Millisecond
	// A call served from memory takes a few microseconds; from a disk or a server, far more.
	slowCall = 30 * time.Microsecond
	fastCall = 10 * time.Microsecond
	// The shares of all processors below which more workers can help, and above which fewer will do.
	spareLoad = 0.7
	fullLoad  = 0.9
)

// governor sizes the pool of workers: one for each processor while calls are
// served from memory, and more for as long as they only wait.
type governor struct {
	processors  int
	least, most int
}

func newGovernor(processors, most int) governor {
	return governor{processors: processors, least: min(processors, most), most: most}
}

// observation describes the last interval.
type observation struct {
	workers, idle, held int
	hasTasks            bool
	elapsed             time.Duration
	// running is the processor time used.
	running time.Duration
	calls   int64
}

// next returns the number of workers for the next interval.
func (g governor) next(o observation) int {
	load := float64(o.running) / float64(o.elapsed) / float64(g.processors)
	// By Little's law, latency is the calls in flight over the rate of calls.
	inFlight := max(o.workers-o.idle-o.held, 0)
	latency := o.elapsed * time.Duration(inFlight) / time.Duration(max(o.calls, 1))
	switch {
	case load > fullLoad || inFlight > 0 && latency < fastCall:
		return max(o.workers-(o.workers+15)/16, g.least)
	case load < spareLoad && latency > slowCall && o.hasTasks && o.idle == 0 && 2*o.held < o.workers:
		return min(4*o.workers, g.most)
	}
	return o.workers
}

// Package keyrange lists any store that pages through its keys in order, with
// many requests at once. It needs to know nothing of the keys: each page shows
// how dense they are, and the range ahead of it is cut up accordingly.
package keyrange

import (
	"context"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"inventory/internal/object"
)

// Request asks for the keys of a range. With a Token, the range is the one that the token came from.
type Request struct {
	object.Range
	Token string
}

// After returns a start for stores whose start is exclusive. It lies just below Low, and is "" for no bound.
func (r Request) After(canCutAt func(string) bool) string {
	last, size := utf8.DecodeLastRuneInString(r.Low)
	stem := r.Low[:len(r.Low)-size]
	if below := stem + string(last-1) + string(unicode.MaxRune); size > 0 && last > 0 && below < r.Low && canCutAt(below) {
		return below
	}
	return stem
}

// Page is one reply. Only an empty Token ends a range: pages may be short or empty.
type Page struct {
	// Records are sorted by name. Those outside the range are dropped, so a store need not honour its bounds exactly.
	Records []object.Record
	Token   string
}

// Store is a bucket, or the like.
type Store interface {
	// ListPage makes one request. If it has the whole reply, it lends it to use and returns nil.
	ListPage(ctx context.Context, request Request, use func(Page)) error
	// CanCutAt reports whether the store takes a made-up key as a bound.
	CanCutAt(key string) bool
	// RepeatsKeys reports whether a key may come once for each of its versions.
	RepeatsKeys() bool
}

// TransientError is a failure of a request that may succeed if it is made again.
type TransientError struct {
	Err error
	// Throttled is set if the store asked for fewer requests.
	Throttled bool
}

func (e TransientError) Error() string { return e.Err.Error() }
func (e TransientError) Unwrap() error { return e.Err }

// Limits say how hard a store may be pressed.
type Limits struct {
	// Workers is the most requests in flight, over all listings.
	Workers int
	// Rate is the requests a second that one listing may start with. It doubles each RateDoubling.
	Rate         float64
	RateDoubling time.Duration
	// A request is made up to Attempts times. The pause starts at about FirstPause, and doubles.
	Attempts   int
	FirstPause time.Duration
}

// Pool shares a number of requests in flight among listings.
type Pool struct {
	limits   Limits
	slots    chan struct{}
	listings atomic.Int32
}

// NewPool returns a pool.
func NewPool(limits Limits) *Pool {
	return &Pool{limits: limits, slots: make(chan struct{}, limits.Workers)}
}

// share is the number of workers that one listing can count on.
func (p *Pool) share() int { return max(p.limits.Workers/int(p.listings.Load()), 1) }

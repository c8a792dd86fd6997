package keyrange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"inventory/internal/object"
)

// Each refusal takes one request off the window of those in flight, and each
// reply adds this much. So the window settles where one request in twenty is refused.
const windowGrowth = 0.05

var (
	errUnsorted = errors.New("the reply is not in the order of its keys")
	errStuck    = errors.New("the reply has the same page token as the request")
)

// requester makes the requests of one listing, at the pace that its store allows.
type requester struct {
	pool    *Pool
	store   Store
	started time.Time
	limiter *rate.Limiter

	mu       sync.Mutex
	hasRoom  sync.Cond
	inFlight int
	window   float64
}

func newRequester(pool *Pool, store Store) *requester {
	r := &requester{
		pool: pool, store: store, started: time.Now(), window: float64(pool.limits.Workers),
		limiter: rate.NewLimiter(rate.Limit(pool.limits.Rate), pool.limits.Workers),
	}
	r.hasRoom.L = &r.mu
	return r
}

// workers is the number of spans that can be kept busy.
func (r *requester) workers() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return min(int(r.window), r.pool.share())
}

// next fetches the next page of a span, and lends use the records that lie in it.
// last is set if no more follow.
func (r *requester) next(ctx context.Context, s *span, use func(records []object.Record, last bool)) error {
	var invalid error
	err := r.retry(ctx, Request{s.request, s.token}, func(page Page) {
		byName := func(a, b object.Record) int { return cmp.Compare(a.Name, b.Name) }
		from := func(key string) int {
			return sort.Search(len(page.Records), func(i int) bool { return page.Records[i].Name >= key })
		}
		switch start, end := from(s.request.Low), from(s.High); {
		case !slices.IsSortedFunc(page.Records, byName) || from(s.Low) > start:
			invalid = errUnsorted
		case page.Token != "" && page.Token == s.token:
			invalid = errStuck
		default:
			s.token = page.Token
			use(page.Records[start:end], page.Token == "" || end < len(page.Records))
		}
	})
	return cmp.Or(err, invalid)
}

func (r *requester) retry(ctx context.Context, request Request, use func(Page)) error {
	pause := r.pool.limits.FirstPause
	for attempt := 1; ; attempt++ {
		err := r.once(ctx, request, use)
		if !errors.As(err, new(TransientError)) {
			return err
		}
		if attempt == r.pool.limits.Attempts {
			return fmt.Errorf("%w (tried %d times)", err, attempt)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2+1)):
			pause *= 2
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (r *requester) once(ctx context.Context, request Request, use func(Page)) (err error) {
	r.enter()
	defer func() { r.leave(err) }()
	limits := r.pool.limits
	r.limiter.SetLimit(rate.Limit(limits.Rate * math.Exp2(min(float64(time.Since(r.started)/limits.RateDoubling), 20))))
	if err := r.limiter.Wait(ctx); err != nil {
		return err
	}
	select {
	case r.pool.slots <- struct{}{}:
		defer func() { <-r.pool.slots }()
		return r.store.ListPage(ctx, request, use)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *requester) enter() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.inFlight >= int(r.window) {
		r.hasRoom.Wait()
	}
	r.inFlight++
}

func (r *requester) leave(outcome error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch transient, _ := errors.AsType[TransientError](outcome); {
	case outcome == nil:
		r.window = min(r.window+windowGrowth, float64(r.pool.limits.Workers))
	case transient.Throttled:
		r.window = max(r.window-1, 1)
	}
	r.inFlight--
	r.hasRoom.Broadcast()
}

package keyrange

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"inventory/internal/object"
)

// pointsPerStretch is how many keys stand for a page, or for the unread rest of a span.
const pointsPerStretch = 16

// point is a key that stands for a number of objects from it on.
type point struct {
	key    string
	weight float64
}

// Survey estimates how a scope's keys are spread, with about budget requests. It
// always reads next where the most is thought to be left. A scope that fits in the budget is read whole.
func (p *Pool) Survey(ctx context.Context, store Store, scope *object.Scope, budget int) (object.Hints, error) {
	p.listings.Add(1)
	defer p.listings.Add(-1)
	requester, plan := newRequester(p, store), planner{canCutAt: store.CanCutAt}
	var mu sync.Mutex
	var points []point
	// Each span is read once before any is read again, since nothing is known of it.
	unread, begun := []*span{plan.newSpan(scope.Bounds, 0)}, []*span(nil)
	rulers := map[*span]ruler{}

	for spent := 0; len(unread) > 0 || len(begun) > 0 && spent < budget; {
		slices.SortFunc(begun, func(a, b *span) int { return cmp.Compare(b.left, a.left) })
		again := max(min(len(begun), budget-spent-len(unread), min(p.limits.Workers, budget/16)-len(unread)), 0)
		if len(unread) == 0 {
			again = max(again, 1)
		}
		round := slices.Concat(unread, begun[:again])
		unread, begun, spent = nil, begun[again:], spent+len(round)

		reads, ctx := errgroup.WithContext(ctx)
		for _, s := range round {
			reads.Go(func() error {
				return requester.next(ctx, s, func(records []object.Record, last bool) {
					mu.Lock()
					defer mu.Unlock()
					points = appendPage(points, records)
					workers := 0
					if spent+len(unread) < budget {
						workers = budget
					}
					unread = append(unread, plan.step(s, records, last, workers)...)
					if !last {
						begun = append(begun, s)
					}
					if len(records) > 0 {
						rulers[s] = newRuler(&plan.model, records[0].Name, s.Low, len(records), false)
					}
				})
			})
		}
		if err := reads.Wait(); err != nil {
			return object.Hints{}, err
		}
	}

	for _, s := range begun {
		ruler, measured := rulers[s]
		for i := 0; i < pointsPerStretch && measured; i++ {
			key := ruler.keyAfter(s.left * float64(i) / pointsPerStretch)
			if key <= s.Low || key >= s.High || !store.CanCutAt(key) {
				key = s.Low
			}
			points = append(points, point{key, max(s.left, pageKeys/2) / pointsPerStretch})
		}
	}
	return evenSample(points), nil
}

// appendPage keeps every key at first, so that a small bucket can be cut anywhere.
func appendPage(points []point, records []object.Record) []point {
	for stretch := range slices.Chunk(records, min(len(records)/pointsPerStretch, len(points)/object.SampleSize)+1) {
		points = append(points, point{strings.Clone(stretch[0].Name), float64(len(stretch))})
	}
	return points
}

// evenSample turns points of any weight into a sample whose keys all stand for as much.
func evenSample(points []point) object.Hints {
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.key, b.key) })
	var total float64
	for _, p := range points {
		total += p.weight
	}
	hints := object.Hints{Objects: int64(total)}
	step, passed := max(total/object.SampleSize, 1), 0.0
	for _, p := range points {
		for passed += p.weight; float64(len(hints.Sample))*step < passed; {
			hints.Sample = append(hints.Sample, p.key)
		}
	}
	return hints
}

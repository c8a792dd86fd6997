package keyrange

import (
	"cmp"
	"context"
	"slices"
	"strings"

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

// A survey stops to choose what to read next at least surveyRounds times, and holds at most maxProbesAtOnce pages.
const (
	surveyRounds    = 16
	maxProbesAtOnce = 128
)

// probe is a span of a survey, with what its last page showed.
type probe struct {
	*span
	records []object.Record
	last    bool
	// first and count describe the last page that had records.
	first string
	count int
}

// Survey estimates how a scope's keys are spread, with about budget requests. It
// always reads next where the most is thought to be left. A scope that fits in
// the budget is read whole. The same keys give the same result.
func (p *Pool) Survey(ctx context.Context, store Store, scope *object.Scope, budget int) (object.Hints, error) {
	p.listings.Add(1)
	defer p.listings.Add(-1)
	requester, plan := newRequester(p, store), planner{canCutAt: store.CanCutAt}
	var points []point
	// Each span is read once before any is read again, since nothing is known of it.
	unread, begun := []*probe{{span: plan.newSpan(scope.Bounds, 0)}}, []*probe(nil)
	perRound := min(budget/surveyRounds+1, maxProbesAtOnce)

	for spent := 0; len(unread) > 0 || len(begun) > 0 && spent < budget; {
		slices.SortStableFunc(begun, func(a, b *probe) int { return cmp.Compare(b.left, a.left) })
		again := max(min(len(begun), budget-spent-len(unread), perRound-len(unread)), 0)
		fresh := min(len(unread), perRound)
		round := slices.Concat(unread[:fresh], begun[:again])
		unread, begun, spent = unread[fresh:], begun[again:], spent+len(round)
		if err := read(ctx, requester, round); err != nil {
			return object.Hints{}, err
		}
		for _, fetched := range round {
			workers := 0
			if spent+len(unread) < budget {
				workers = budget
			}
			for _, s := range plan.step(fetched.span, fetched.records, fetched.last, workers) {
				unread = append(unread, &probe{span: s})
			}
			if len(fetched.records) > 0 {
				fetched.first, fetched.count = fetched.records[0].Name, len(fetched.records)
			}
			if points, fetched.records = appendPage(points, fetched.records), nil; !fetched.last {
				begun = append(begun, fetched)
			}
		}
	}
	for _, rest := range begun {
		points = appendRest(points, rest, &plan)
	}
	return evenSample(points), nil
}

// read fetches the next page of each probe, and keeps its names.
func read(ctx context.Context, requester *requester, probes []*probe) error {
	reads, ctx := errgroup.WithContext(ctx)
	for _, p := range probes {
		reads.Go(func() error {
			return requester.next(ctx, p.span, func(records []object.Record, last bool) {
				p.records, p.last = make([]object.Record, len(records)), last
				for i := range records {
					p.records[i].Name = strings.Clone(records[i].Name)
				}
			})
		})
	}
	return reads.Wait()
}

// appendRest spreads what is thought to be left of a span over it, by all that the survey has learned.
func appendRest(points []point, rest *probe, plan *planner) []point {
	if rest.count == 0 {
		return points
	}
	ruler, left := newRuler(&plan.model, rest.first, rest.Low, rest.count, false), rest.left
	if ahead := ruler.keysUpTo(rest.High); ahead <= 4*max(left, minPiece) {
		left = ahead
	}
	for i := range pointsPerStretch {
		key := ruler.keyAfter(left * float64(i) / pointsPerStretch)
		if key <= rest.Low || key >= rest.High || !plan.canCutAt(key) {
			key = rest.Low
		}
		points = append(points, point{key, max(left, pageKeys/2) / pointsPerStretch})
	}
	return points
}

// appendPage keeps every key at first, so that a small bucket can be cut anywhere.
func appendPage(points []point, records []object.Record) []point {
	for stretch := range slices.Chunk(records, min(len(records)/pointsPerStretch, len(points)/object.SampleSize)+1) {
		points = append(points, point{stretch[0].Name, float64(len(stretch))})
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

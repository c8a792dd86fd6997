package keyrange

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"inventory/internal/object"
	"inventory/internal/proptest"
	"inventory/internal/testfs/layouts"
)

// memoryStore is a Store of sorted keys.
type memoryStore struct {
	keys []string
	// likeS3 has an exclusive start and no end.
	likeS3   bool
	versions bool
	latency  time.Duration
	// behave gives each request its page size, or its error.
	behave func(request Request, inFlight int) (int, error)

	mu                 sync.Mutex
	requests, inFlight int
}

func (*memoryStore) CanCutAt(key string) bool {
	return utf8.ValidString(key) && !strings.ContainsFunc(key, unicode.IsControl)
}

func (m *memoryStore) RepeatsKeys() bool { return m.versions }

func (m *memoryStore) ListPage(_ context.Context, request Request, use func(Page)) (err error) {
	m.mu.Lock()
	m.requests++
	m.inFlight++
	size, serial := pageKeys, m.requests
	if m.behave != nil {
		size, err = m.behave(request, m.inFlight)
	}
	m.mu.Unlock()
	time.Sleep(m.latency)
	m.mu.Lock()
	m.inFlight--
	m.mu.Unlock()
	if err != nil {
		return err
	}

	start, end := sort.SearchStrings(m.keys, request.Low), sort.SearchStrings(m.keys, request.High)
	if m.likeS3 {
		after := request.After(m.CanCutAt)
		start, end = sort.Search(len(m.keys), func(i int) bool { return m.keys[i] > after }), len(m.keys)
	}
	if position, _, found := strings.Cut(request.Token, "/"); found {
		start, _ = strconv.Atoi(position)
	}
	var page Page
	if start+size < end {
		end, page.Token = start+size, fmt.Sprint(start+size, "/", serial)
	}
	page.Records = make([]object.Record, end-start)
	for i := range page.Records {
		page.Records[i].Name = m.keys[start+i]
	}
	use(page)
	return nil
}

func testPool(workers int) *Pool {
	return NewPool(Limits{Workers: workers, Rate: 1e9, RateDoubling: time.Hour, Attempts: 4, FirstPause: time.Microsecond})
}

var wholeBucket = object.BucketScope("test", "b", "", object.Range{})

// list returns the sorted names that were emitted, and the gaps.
func list(t require.TestingT, pool *Pool, store Store, scope *object.Scope, hints object.Hints) (names []string, gaps []object.Gap) {
	var mu sync.Mutex
	var marks []object.Range
	require.NoError(t, pool.List(context.Background(), store, scope, hints, func(batch *object.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for _, record := range batch.Records {
			names = append(names, record.Name)
		}
		gaps, marks = append(gaps, batch.Gaps...), append(marks, batch.Marks...)
		return nil
	}))
	require.Equal(t, scope.Bounds, marks[len(marks)-1])
	slices.Sort(names)
	return names, gaps
}

// With failures that last, each key comes once or lies in a gap. With none, there is no gap.
func TestEachKeyComesExactlyOnceWhateverTheKeysPagesAndFaults(t *testing.T) {
	pieces := []string{"a", "b", "0", "9", "/", "//", ".", "~", "\x7f", "\x01", "\x00", "é", "\ud7ff", "\ue000", "\ufffd", "\U0010ffff", strings.Repeat("p", 200)}
	proptest.Check(t, 300, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		used := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces")
		key := func(length int) (key string) {
			for range length {
				key += used[random.IntN(len(used))]
			}
			return key
		}
		store := &memoryStore{likeS3: rapid.Bool().Draw(t, "like S3")}
		for range rapid.IntRange(0, 600).Draw(t, "keys") {
			store.keys = append(store.keys, key(1+random.IntN(5)))
		}
		slices.Sort(store.keys)
		if store.versions = rapid.Bool().Draw(t, "versions"); !store.versions {
			store.keys = slices.Compact(store.keys)
		}
		maxPage, faulty, lasting := rapid.IntRange(1, 60).Draw(t, "page"), rapid.Bool().Draw(t, "faults"), rapid.Bool().Draw(t, "lasting")
		failures := map[Request]int{}
		store.behave = func(request Request, _ int) (int, error) {
			if faulty && random.IntN(3) == 0 && (lasting || failures[request] < 3) {
				failures[request]++
				return 0, TransientError{Err: errors.New("injected"), Throttled: random.IntN(2) == 0}
			}
			return random.IntN(maxPage + 1), nil
		}
		scope := object.BucketScope("test", "b", key(random.IntN(2)), object.Range{Low: key(random.IntN(3) / 2), High: key(random.IntN(3) / 2 * 2)})
		if scope.Bounds.IsEmpty() {
			scope = wholeBucket
		}
		hints := object.Hints{Objects: rapid.Int64Range(0, 20).Draw(t, "hinted") * hintedPiece, Sample: []string{key(1), key(2), key(3), key(2), key(1)}}
		slices.Sort(hints.Sample)

		names, gaps := list(t, testPool(rapid.IntRange(1, 32).Draw(t, "workers")), store, scope, hints)
		require.True(t, lasting || len(gaps) == 0)
		inGap := func(name string) bool {
			return slices.ContainsFunc(gaps, func(g object.Gap) bool { return g.Ranges[0].Low <= name && name < g.Ranges[0].High })
		}
		surplus := map[string]int{}
		for _, name := range names {
			surplus[name]++
		}
		for _, name := range store.keys {
			if scope.Has(name) {
				surplus[name]--
			}
		}
		require.True(t, store.versions || !slices.ContainsFunc(names, inGap), "a gap takes in a key that was listed")
		for name, count := range surplus {
			require.True(t, count == 0 || count < 0 && inGap(name), "%q came %+d times too often", name, count)
		}
	})
}

// simulate lists in lockstep rounds of one request for each span, so that it does not depend on timing.
func simulate(keys []string) (requests, rounds int) {
	p := &planner{canCutAt: func(string) bool { return true }}
	next, records := map[*span]int{}, make([]object.Record, pageKeys)
	for spans := []*span{p.newSpan(wholeBucket.Bounds, 0)}; len(spans) > 0; rounds++ {
		var following []*span
		for _, s := range spans {
			start, end := max(next[s], sort.SearchStrings(keys, s.Low)), sort.SearchStrings(keys, s.High)
			page := records[:min(end-start, pageKeys)]
			for i := range page {
				page[i].Name = keys[start+i]
			}
			requests, next[s] = requests+1, start+len(page)
			if following = append(following, p.step(s, page, next[s] == end, 128)...); next[s] < end {
				following = append(following, s)
			}
		}
		spans = following
	}
	return requests, rounds
}

func TestEveryLayoutIsListedInParallelWithLittleWaste(t *testing.T) {
	const pages = 500
	for _, layout := range layouts.All {
		requests, rounds := simulate(layout.Keys(pages * pageKeys))
		t.Logf("%s: %d requests in %d rounds", layout.Name, requests, rounds)
		assert.Less(t, rounds, pages/16, layout.Name)
		assert.Less(t, requests, pages*3/2, layout.Name)
	}

	var twins []string // the bounds of 95% differ in one letter, after a long prefix
	for i := range pages * pageKeys {
		twins = append(twins, fmt.Sprintf("%s%c/%07d", strings.Repeat("deep/", min(i%20, 1)*40), 'a'+i%2, i))
	}
	slices.Sort(twins)
	_, rounds := simulate(twins)
	assert.Less(t, rounds, pages/12)
}

func TestASmallBucketTakesOneRequestAndAKnownOneFewMoreThanItsPages(t *testing.T) {
	keys := layouts.All[2].Keys(200 * pageKeys)
	small := &memoryStore{keys: keys[:pageKeys-1]}
	list(t, testPool(128), small, wholeBucket, object.Hints{Objects: pageKeys - 1, Sample: small.keys})
	assert.Equal(t, 1, small.requests)

	hints := object.Hints{Objects: int64(len(keys))}
	for sample := range slices.Chunk(keys, 37) {
		hints.Sample = append(hints.Sample, sample[0])
	}
	known := &memoryStore{keys: keys}
	names, _ := list(t, testPool(128), known, wholeBucket, hints)
	assert.Len(t, names, len(keys))
	assert.LessOrEqual(t, known.requests, 220)
}

func TestThrottlingLowersTheRequestsInFlight(t *testing.T) {
	const capacity = 6
	store, throttled := &memoryStore{keys: layouts.All[0].Keys(60_000), latency: 2 * time.Millisecond}, 0
	store.behave = func(_ Request, inFlight int) (int, error) {
		if inFlight > capacity {
			throttled++
			return 0, TransientError{Err: errors.New("429"), Throttled: true}
		}
		return 100, nil
	}
	pool := testPool(128)
	pool.limits.Attempts, pool.limits.FirstPause = 20, time.Millisecond
	names, gaps := list(t, pool, store, wholeBucket, object.Hints{Objects: 128 * hintedPiece, Sample: store.keys})
	assert.Len(t, names, len(store.keys))
	assert.Empty(t, gaps)
	assert.Less(t, throttled, store.requests/3)
}

type storeFunc func(Request) Page

func (storeFunc) CanCutAt(string) bool { return true }
func (storeFunc) RepeatsKeys() bool    { return false }

func (f storeFunc) ListPage(_ context.Context, request Request, use func(Page)) error {
	use(f(request))
	return nil
}

func TestAStoreThatBreaksItsOrderOrLoopsGivesAGap(t *testing.T) {
	for want, store := range map[error]storeFunc{
		errUnsorted: func(Request) Page { return Page{Records: []object.Record{{Name: "b"}, {Name: "a"}}} },
		errStuck:    func(Request) Page { return Page{Token: "same"} },
	} {
		_, gaps := list(t, testPool(1), store, wholeBucket, object.Hints{})
		require.Len(t, gaps, 1)
		assert.ErrorIs(t, gaps[0].Err, want)
	}
}

func TestASurveyOfAFractionGivesEvenShards(t *testing.T) {
	const size, budget, shards = 1000 * pageKeys, 400, 4
	for _, layout := range layouts.All {
		store := &memoryStore{keys: layout.Keys(size)}
		hints, err := testPool(1).Survey(t.Context(), store, wholeBucket, budget)
		require.NoError(t, err)
		assert.LessOrEqual(t, store.requests, budget+maxCuts)

		parts := Split(wholeBucket.Bounds, hints, shards)
		require.Len(t, parts, shards)
		var sizes []int
		for i, part := range parts {
			sizes = append(sizes, sort.SearchStrings(store.keys, part.High)-sort.SearchStrings(store.keys, part.Low))
			assert.True(t, i == 0 || part.Low == parts[i-1].High)
		}
		t.Log(layout.Name, hints.Objects, sizes)
		assert.Greater(t, slices.Min(sizes), size/shards/3, layout.Name)
		// Evenness is not promised where a few huge folders hide among small ones: a sample may miss them.
		if layout.Name != "users of uneven size" {
			assert.Less(t, slices.Max(sizes), size/shards*5/4, layout.Name)
		}
	}
}

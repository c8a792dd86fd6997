// Package layouts makes the keys of buckets, in the shapes that real ones have.
package layouts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Layout is a way to name objects.
type Layout struct {
	Name string
	key  func(i, count int, random *rand.Rand) string
}

// Keys returns about count keys, sorted. They are the same each time.
func (l Layout) Keys(count int) []string {
	random, keys := rand.New(rand.NewPCG(1, 2)), make([]string, count)
	for i := range keys {
		keys[i] = l.key(i, count, random)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// All lists the layouts.
var All = []Layout{
	{"random hex", func(_, _ int, r *rand.Rand) string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) }},
	{"zero-padded sequence", func(i, _ int, _ *rand.Rand) string { return fmt.Sprintf("frames/frame-%010d.png", i) }},
	{"date partitions", func(i, count int, r *rand.Rand) string {
		return fmt.Sprintf("logs/%s/%08x.json.gz", day(i*730/count).Format("2006/01/02"), r.Uint32())
	}},
	{"90% under one deep prefix", func(i, _ int, r *rand.Rand) string {
		if i%10 == 0 {
			return fmt.Sprintf("%s/%s.txt", word(r, 'a', 26, 2), word(r, 'a', 26, 8))
		}
		return fmt.Sprintf("media/archive/2019/projects/alpha/renders/final/%016x.exr", r.Uint64())
	}},
	{"non-ASCII", func(i, _ int, r *rand.Rand) string {
		return []string{"документы/" + word(r, 'а', 32, 8), "写真/" + word(r, '一', 20000, 4), word(r, 'α', 25, 6) + "/" + word(r, '😀', 64, 2)}[i%3]
	}},
	{"Hive partitions", func(i, count int, _ *rand.Rand) string {
		perHour := count/(24*200) + 1
		return fmt.Sprintf("events/dt=%s/hour=%02d/part-%05d.parquet", day(i/perHour/24).Format(time.DateOnly), i/perHour%24, i%perHour)
	}},
	{"users of uneven size", func(i, _ int, r *rand.Rand) string {
		return fmt.Sprintf("users/%d/photos/IMG_%d.jpg", int(1/(r.Float64()*r.Float64()+1e-5))*7919%100_000, i)
	}},
}

func day(n int) time.Time { return time.Date(2023, 3, 14+n, 0, 0, 0, 0, time.UTC) }

func word(random *rand.Rand, first rune, letters, length int) string {
	runes := make([]rune, length)
	for i := range runes {
		runes[i] = first + rune(random.IntN(letters))
	}
	return string(runes)
}

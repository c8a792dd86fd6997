package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"cloud.google.com/go/storage"
	"cloud.google.com/go/storage/dataflux"
	"google.golang.org/api/iterator"

	"inventory/internal/testfs/fakegcs"
	"inventory/internal/testfs/layouts"
)

const bucketName = "bench"

// datafluxWorkers are the counts that dataflux is tried with.
var datafluxWorkers = []int{20, 64, 192}

func (b *bench) buckets() {
	server := fakegcs.New()
	defer server.Close()
	server.Latency = 100 * time.Millisecond
	check(os.Setenv("STORAGE_EMULATOR_HOST", server.URL))
	scratch := filepath.Join(b.dir, "databases")
	defer os.RemoveAll(scratch)

	header("Buckets at 100 ms a page", "Layout", "`cat`", "Memory", "Requests", "dataflux", "Its workers", "Its requests", "First `load`", "Requests of the next")
	for _, layout := range layouts.All {
		keys := layout.Keys(b.files)
		server.Put(bucketName, fakegcs.Named(keys...)...)
		requests := make([]int64, 3+len(datafluxWorkers))
		contenders := []contender{
			command(b.inventory, "cat", "gs://"+bucketName),
			command(b.inventory, "--db", filepath.Join(scratch, "ours.duckdb"), "load", "gs://"+bucketName),
			command(b.inventory, "--db", filepath.Join(scratch, "ours.duckdb"), "load", "gs://"+bucketName),
		}
		contenders[2].slow = true
		for _, workers := range datafluxWorkers {
			contenders = append(contenders, peer(workers, len(keys)))
		}
		for i := range contenders {
			contenders[i].prepare = func() func() {
				if i == 1 {
					check(os.RemoveAll(scratch))
				}
				server.Requests.Store(0)
				return func() { requests[i] = max(requests[i], server.Requests.Load()) }
			}
		}
		m := b.race(contenders...)
		best := slices.Index(m, slices.MinFunc(m[3:], func(x, y measurement) int { return int(x.time - y.time) }))
		row(layout.Name, m[0].String(), m[0].megabytes(), fmt.Sprint(requests[0]), m[best].over(m[0]), fmt.Sprint(datafluxWorkers[best-3]),
			fmt.Sprint(requests[best]), fmt.Sprintf("%s (dataflux %s)", m[1], m[best].ratio(m[1])), fmt.Sprint(requests[2]))
	}

	keys := layouts.All[0].Keys(b.files)
	server.Put(bucketName, fakegcs.Named(keys...)...)
	m := b.race(command(b.inventory, "cat", "gs://"+bucketName), peer(1, len(keys)))
	fmt.Printf("\nOne chain of pages, on %s: %s\n", layouts.All[0].Name, m[1].over(m[0]))
}

// peer is this program again, so that the peer has a process of its own.
func peer(workers, objects int) contender {
	self, err := os.Executable()
	check(err)
	c := command(self, "-list-bucket", strconv.Itoa(workers), "-files", strconv.Itoa(objects))
	c.slow = true
	return c
}

// listAsPeer lists with Google's library, and prints nothing. One worker means a plain chain of pages.
func listAsPeer(workers, want int) {
	ctx := context.Background()
	client, err := storage.NewClient(ctx)
	check(err)
	query, count := storage.Query{Projection: storage.ProjectionNoACL}, 0
	if workers == 1 {
		for objects := client.Bucket(bucketName).Objects(ctx, &query); err == nil; count++ {
			_, err = objects.Next()
		}
		count--
	} else {
		lister := dataflux.NewLister(client, &dataflux.ListerInput{BucketName: bucketName, Parallelism: workers, Query: query})
		for err == nil {
			var batch []*storage.ObjectAttrs
			batch, err = lister.NextBatch(ctx)
			count += len(batch)
		}
	}
	if !errors.Is(err, iterator.Done) || count != want {
		log.Fatalf("listed %d of %d objects: %v", count, want, err)
	}
}

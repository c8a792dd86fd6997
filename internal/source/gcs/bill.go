package gcs

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"cloud.google.com/go/storage"
)

// Dollars for 1,000 Class A requests to a regional bucket, by its default
// storage class, and the surcharges; list prices of October 2026.
var classPrices = map[string]float64{"NEARLINE": 0.01, "COLDLINE": 0.02, "ARCHIVE": 0.05}

const (
	standardPrice      = 0.005
	multiRegionFactor  = 2
	hierarchicalFactor = 1.3
	// pricedFrom is the number of requests at which a bucket is worth one more, to learn its price.
	pricedFrom = 10
)

// bill counts requests by bucket.
type bill struct {
	discoveries atomic.Int64

	mu       sync.Mutex
	accounts map[string]*account
}

type account struct {
	requests   atomic.Int64
	attributes atomic.Pointer[storage.BucketAttrs]
}

func (b *bill) of(bucket string) *account {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.accounts == nil {
		b.accounts = map[string]*account{}
	}
	if b.accounts[bucket] == nil {
		b.accounts[bucket] = &account{}
	}
	return b.accounts[bucket]
}

// charge counts a request. Listing needs no right to read the bucket's attributes, so failing to is no error.
func (a *account) charge(ctx context.Context, client *Client, bucket string) {
	if a.requests.Add(1) == pricedFrom && a.attributes.Load() == nil {
		go func() {
			if attributes, err := client.bucket(bucket).Retryer(storage.WithMaxAttempts(1)).Attrs(ctx); err == nil {
				a.attributes.Store(attributes)
			}
		}()
	}
}

// price is that of 1,000 requests. A bucket that is not known counts as regional and Standard.
func price(bucket *storage.BucketAttrs) float64 {
	if bucket == nil {
		return standardPrice
	}
	dollars := max(classPrices[bucket.StorageClass], standardPrice)
	if strings.HasSuffix(bucket.LocationType, "-region") { // dual or multi
		dollars *= multiRegionFactor
	}
	if bucket.HierarchicalNamespace != nil && bucket.HierarchicalNamespace.Enabled {
		dollars *= hierarchicalFactor
	}
	return dollars
}

// Usage implements source.Metered.
func (l *Lister) Usage() (requests int64, dollars float64) {
	l.bill.mu.Lock()
	defer l.bill.mu.Unlock()
	requests = l.bill.discoveries.Load()
	dollars = float64(requests) * standardPrice / 1000
	for _, a := range l.bill.accounts {
		requests += a.requests.Load()
		dollars += float64(a.requests.Load()) * price(a.attributes.Load()) / 1000
	}
	return requests, dollars
}

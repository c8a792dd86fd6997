// Package sink states what a destination for listings must do.
package sink

import (
	"context"

	"inventory/internal/object"
)

// Sink takes in listings and publishes them all at once.
type Sink interface {
	// Write is called from many goroutines at once and may block. It keeps no
	// reference to the batch's slices.
	Write(*object.Batch) error

	// Commit publishes all that was written. It is called at most once, after
	// every Write has returned.
	Commit(context.Context) error

	// Close frees the sink. Without a Commit it publishes nothing, apart from
	// what a stream has already delivered.
	Close() error
}

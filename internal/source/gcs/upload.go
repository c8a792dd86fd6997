package gcs

import (
	"context"
	"fmt"

	"cloud.google.com/go/storage"

	"inventory/internal/atomicfile"
)

// uploadAttempts bounds the tries of each request of an upload.
const uploadAttempts = 6

// upload is an object that the service shows only once it is whole.
type upload struct {
	url    string
	writer *storage.Writer
	abort  context.CancelFunc
}

// Create starts an object that replaces any of that name on Commit.
func (c *Client) Create(ctx context.Context, bucket, name string) atomicfile.Output {
	ctx, abort := context.WithCancel(ctx)
	// Writing the same content twice does no harm, so the request may be repeated without a precondition.
	handle := c.bucket(bucket).Object(name).Retryer(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(uploadAttempts))
	return upload{url: Scheme + "://" + bucket + "/" + name, writer: handle.NewWriter(ctx), abort: abort}
}

func (u upload) Write(data []byte) (int, error) {
	n, err := u.writer.Write(data)
	return n, u.explain(err)
}

func (u upload) Commit() error { return u.explain(u.writer.Close()) }

func (u upload) Close() error {
	u.abort()
	return nil
}

func (upload) ScratchPath() string { return "" }

// explain does not wrap: a broken connection must not pass for a closed pipe.
func (u upload) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %s", u.url, err.Error())
}

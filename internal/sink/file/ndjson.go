package file

import (
	"context"
	"io"
	"runtime"
	"sync"

	"inventory/internal/atomicfile"
	"inventory/internal/lease"
	"inventory/internal/object"
)

// ndjsonSink encodes on the callers' goroutines, and writes one batch at a time.
type ndjsonSink struct {
	output atomicfile.Output
	// compressor writes to output. It is nil for plain text.
	compressor io.WriteCloser
	// encoders bounds the encoded text that waits for the writer.
	encoders *lease.Pool[*encoder]

	mu     sync.Mutex
	writer io.Writer
}

func newNDJSON(output atomicfile.Output, compressor io.WriteCloser, fields []object.Field) *ndjsonSink {
	s := &ndjsonSink{
		output: output, compressor: compressor, writer: output,
		encoders: lease.NewPool(runtime.GOMAXPROCS(0), func() *encoder { return newEncoder(fields) }),
	}
	if compressor != nil {
		s.writer = compressor
	}
	return s
}

func (s *ndjsonSink) Write(batch *object.Batch) error {
	if len(batch.Records) == 0 {
		return nil
	}
	encoder := s.encoders.Take()
	defer s.encoders.Return(encoder)
	lines := encoder.Value.encode(batch.Records)

	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.writer.Write(lines)
	return err
}

func (s *ndjsonSink) Commit(context.Context) error {
	if s.compressor != nil {
		if err := s.compressor.Close(); err != nil {
			return err
		}
	}
	return s.output.Commit()
}

func (s *ndjsonSink) ScratchPath() string { return s.output.ScratchPath() }

// Close leaves the compressor alone: a stream that was cut short must not end in a valid trailer.
func (s *ndjsonSink) Close() error { return s.output.Close() }

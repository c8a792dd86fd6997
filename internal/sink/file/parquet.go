package file

import (
	"context"

	"inventory/internal/atomicfile"
	"inventory/internal/object"
	"inventory/internal/sink/columnar"
)

type parquetSink struct {
	output atomicfile.Output
	writer *columnar.Writer
}

func newParquet(output atomicfile.Output, fields []object.Field) *parquetSink {
	return &parquetSink{output, columnar.NewWriter(output, fields)}
}

func (s *parquetSink) Write(batch *object.Batch) error { return s.writer.Write(batch.Records) }

func (s *parquetSink) Commit(context.Context) error {
	if err := s.writer.Close(); err != nil {
		return err
	}
	return s.output.Commit()
}

func (s *parquetSink) Close() error { return s.output.Close() }

func (s *parquetSink) ScratchPath() string { return s.output.ScratchPath() }

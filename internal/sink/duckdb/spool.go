package duckdb

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"inventory/internal/tabular"
)

const spoolBatch = 256

// spooledRows reads back a result whose columns are all text, 64-bit integers or doubles.
func spooledRows(spool *os.File, columns []tabular.Column) iter.Seq2[[]tabular.Value, error] {
	return func(yield func([]tabular.Value, error) bool) {
		if err := readSpool(spool, columns, yield); err != nil {
			yield(nil, fmt.Errorf("cannot read the result back: %w", err))
		}
	}
}

func readSpool(spool *os.File, columns []tabular.Column, yield func([]tabular.Value, error) bool) error {
	info, err := spool.Stat()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(spool, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	reader := parquet.NewGenericReader[any](file)
	defer reader.Close()
	batch, row := make([]parquet.Row, spoolBatch), make([]tabular.Value, len(columns))
	for {
		n, err := reader.ReadRows(batch)
		for _, values := range batch[:n] {
			for i := range values {
				row[i] = valueOf(&values[i])
			}
			if !yield(row, nil) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// valueOf lends the text of v, which lasts until the next read.
func valueOf(v *parquet.Value) tabular.Value {
	switch {
	case v.IsNull():
		return tabular.Value{Null: true}
	case v.Kind() == parquet.ByteArray:
		bytes := v.ByteArray()
		return tabular.Value{Text: unsafe.String(unsafe.SliceData(bytes), len(bytes))}
	case v.Kind() == parquet.Double:
		return tabular.Value{Float: v.Double()}
	}
	return tabular.Value{Int: v.Int64()}
}

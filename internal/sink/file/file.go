// Package file writes listings as NDJSON or Parquet, to a stream or to a file
// that appears under its name only when whole.
package file

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"

	"inventory/internal/atomicfile"
	"inventory/internal/object"
	"inventory/internal/sink"
	"inventory/internal/tabular"
)

// Format is a way to write a listing. The zero value is plain NDJSON.
type Format int

// The formats.
const (
	NDJSON Format = iota
	Gzip
	Zstd
	Parquet
)

// FormatOf returns the format that a file's name asks for.
func FormatOf(path string) (Format, error) {
	name := strings.ToLower(path)
	extension, format := filepath.Ext(name), NDJSON
	switch extension {
	case ".parquet":
		return Parquet, nil
	case ".gz":
		format = Gzip
	case ".zst":
		format = Zstd
	}
	if format != NDJSON {
		extension = filepath.Ext(strings.TrimSuffix(name, extension))
	}
	if extension != "" && tabular.FormatOfExtension(extension) != tabular.NDJSON {
		return 0, fmt.Errorf("cannot tell a format from the name %q: end it in .ldjson, .ldjson.gz, .ldjson.zst or .parquet", path)
	}
	return format, nil
}

// New returns a sink that writes the fields of each record to output, and closes output.
func New(output atomicfile.Output, format Format, fields []object.Field) (sink.Sink, error) {
	fields = slices.Concat(object.PlaceFields, fields)
	var compressor io.WriteCloser
	var err error
	switch format {
	case Parquet:
		return newParquet(output, fields), nil
	case Gzip:
		compressor, err = pgzip.NewWriterLevel(output, pgzip.BestSpeed)
	case Zstd:
		compressor, err = zstd.NewWriter(output, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true),
			zstd.WithWindowSize(256<<10), zstd.WithConcurrentBlocks(true))
	case NDJSON:
	}
	if err != nil {
		return nil, err
	}
	return newNDJSON(output, compressor, fields), nil
}

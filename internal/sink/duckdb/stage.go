package duckdb

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"inventory/internal/object"
	"inventory/internal/sink/warehouse"
)

// segmentAge is how long a segment is written to before it is sealed and synced.
const segmentAge = time.Minute

// stage keeps a listing as segments in a directory of its own.
type stage struct {
	*stageDir
	fields []object.Field
	maxAge time.Duration

	// mu is held for reading while the current segment is written to.
	mu      sync.RWMutex
	current *segment // nil before the first write, and after Seal
	count   int
}

// Stage implements warehouse.Engine.
func (e *Engine) Stage(key string, fields []object.Field) (warehouse.Stage, error) {
	dir, err := newStageDir(e.workPath("staging"), key)
	if err != nil {
		return nil, stagingError(err)
	}
	return &stage{stageDir: dir, fields: fields, maxAge: segmentAge}, nil
}

// CountStages implements warehouse.Engine.
func (e *Engine) CountStages() (int, error) { return countLiveStageDirs(e.workPath("staging")) }

// ScratchPath implements warehouse.Engine.
func (e *Engine) ScratchPath() string { return e.workPath("") }

func stagingError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot stage the listing beside the warehouse: %w", err)
}

func (s *stage) Write(batch *object.Batch) error {
	for rotated := false; ; rotated = true {
		s.mu.RLock()
		if s.current != nil && (rotated || !s.isDue()) {
			defer s.mu.RUnlock()
			return stagingError(s.current.write(batch))
		}
		s.mu.RUnlock()
		if err := s.rotate(); err != nil {
			return stagingError(err)
		}
	}
}

func (s *stage) isDue() bool { return s.current == nil || time.Since(s.current.opened) >= s.maxAge }

func (s *stage) rotate() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isDue() {
		return nil
	}
	if err := s.sealCurrent(true); err != nil {
		return err
	}
	s.current, err = newSegment(s.segmentPath(s.count), s.fields)
	s.count++
	return err
}

func (s *stage) sealCurrent(durable bool) error {
	sealing := s.current
	if s.current = nil; sealing == nil {
		return nil
	}
	return sealing.seal(durable)
}

// Seal skips the sync: the last segment is published at once.
func (s *stage) Seal() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return stagingError(s.sealCurrent(false))
}

func (s *stage) Show(ctx context.Context, in warehouse.Session) error {
	// The segments are named one by one, so that a lost one is an error and not deleted files.
	view := func(name, columns, suffix string) string {
		paths := make([]string, s.count)
		for i := range paths {
			paths[i] = literal(globEscaper.Replace(s.segmentPath(i) + suffix))
		}
		return fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s AS SELECT %s FROM read_parquet([%s], hive_partitioning = false)",
			name, columns, strings.Join(paths, ", "))
	}
	columns := make([]string, len(s.fields))
	for i, field := range s.fields {
		if columns[i] = field.Name; len(field.Fields) > 0 { // staged as JSON
			columns[i] = fmt.Sprintf("from_json(%s, %s) AS %[1]s", field.Name, literal(strconv.Quote(columnType(field.Column))))
		}
	}
	return in.(*session).run(ctx, view("staged_rows", strings.Join(columns, ", "), rowsSuffix), view("staged_gaps", "*", gapsSuffix))
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]")

func (s *stage) Close() error {
	if s.current != nil {
		s.current.abandon()
	}
	return s.close()
}

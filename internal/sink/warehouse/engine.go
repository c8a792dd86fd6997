package warehouse

import (
	"context"
	"errors"
	"fmt"

	"inventory/internal/object"
	"inventory/internal/tabular"
	"inventory/schema"
)

// ErrMissing is what an engine returns, wrapped, while its warehouse does not exist.
var ErrMissing = errors.New("there is no warehouse")

// Engine is a database that stages, commits and queries in its own way. Between
// calls it holds nothing that keeps others out, and each call runs CheckFormat.
type Engine interface {
	// String names the warehouse, without any secret.
	fmt.Stringer

	// Create makes an empty warehouse unless there is one.
	Create(context.Context) error
	// Read runs use on one state of the warehouse.
	Read(ctx context.Context, use func(Session) error) error
	// Write runs use as one transaction, with no other writer beside it.
	Write(ctx context.Context, use func(Session) error) error
	// Query runs a user's read-only SQL. However long use takes, it holds up no writer.
	Query(ctx context.Context, sql string, use func(tabular.Result) error) error
	// Stage starts to gather a listing outside the inventory. Key is the same
	// for loads of the same scope and options.
	Stage(key string, fields []object.Field) (Stage, error)
	// CountStages returns how many stages are open, in all processes.
	CountStages() (int, error)
	// ScratchPath is the local directory that the engine works in, if any.
	ScratchPath() string
}

// Session runs the warehouse's own statements.
type Session interface {
	// Exec returns the number of rows changed.
	Exec(context.Context, schema.Statement) (int64, error)
	// Select is for small results.
	Select(context.Context, schema.Statement) ([][]tabular.Value, error)
}

// Stage holds one listing until it is published.
type Stage interface {
	// Write adds records, gaps and marks. It is called from many goroutines at once.
	Write(*object.Batch) error
	// Seal makes all that was written so far ready for Show.
	Seal() error
	// Show makes the listing appear in a session as the relations staged_rows,
	// with a column for each field, and staged_gaps, with those of GapRow.
	Show(context.Context, Session) error
	// Close discards the listing.
	Close() error
}

// GapRow is one range of a gap, as it is staged.
type GapRow struct {
	Low    string `parquet:"low"`
	High   string `parquet:"high"`
	Reason string `parquet:"reason"`
	// URL and Message are set on the first range of an error, and NULL elsewhere.
	URL     string `parquet:"url,optional"`
	Message string `parquet:"message,optional"`
}

// GapRows returns the gaps of a batch as rows.
func GapRows(batch *object.Batch) []GapRow {
	var rows []GapRow
	for _, gap := range batch.Gaps {
		for i, r := range gap.Ranges {
			row := GapRow{Low: r.Low, High: r.High, Reason: string(gap.Reason)}
			if i == 0 && gap.Err != nil {
				row.URL, row.Message = batch.Scope.URL(gap.Name), object.Escape(gap.Err.Error())
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// CheckFormat refuses a warehouse that this release cannot read.
func CheckFormat(ctx context.Context, session Session, name string) error {
	run := newRunner(ctx, session)
	version := run.row("format version").at(0)
	switch {
	case run.err != nil:
		return run.err
	case version.Int > schema.Version:
		return fmt.Errorf("the warehouse %s has format %d, and this release reads up to format %d: upgrade inventory",
			name, version.Int, schema.Version)
	case version.Int != schema.Version:
		return fmt.Errorf("the warehouse %s has no valid format version in its table inventory_format", name)
	}
	return nil
}

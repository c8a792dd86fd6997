package warehouse

import (
	"context"
	"errors"
	"slices"

	"inventory/internal/object"
	"inventory/schema"
)

// Hints returns what the inventory knows of the keys of a bucket's scope. It is empty unless all of the scope was loaded, without errors.
func (w *Warehouse) Hints(ctx context.Context, scope *object.Scope) (hints object.Hints, err error) {
	err = w.read(ctx, func(run runner) error {
		hints = hintsFor(run, scope, currentScans(run))
		return nil
	})
	if errors.Is(err, ErrMissing) {
		err = nil
	}
	return hints, err
}

func hintsFor(run runner, scope *object.Scope, scans []scan) (hints object.Hints) {
	if !scope.IsBucket() { // only the progress line wants it, so it is not worth a pass over the table
		if i := slices.IndexFunc(scans, func(s scan) bool { return *s.scope == *scope }); i >= 0 {
			hints.Objects = scans[i].objects
		}
		return hints
	}
	var loaded []*object.Scope
	for _, s := range scans {
		if s.errors == 0 {
			loaded = append(loaded, s.scope)
		}
	}
	if !scope.IsCoveredBy(loaded...) {
		return hints
	}
	run = run.inScope(scope)
	hints.Objects = run.row("count live rows").at(0).Int
	for _, row := range run.with(schema.Params{"stride": hints.Objects/object.SampleSize + 1}).rows("sample names") {
		hints.Sample = append(hints.Sample, row[0].Text)
	}
	return hints
}

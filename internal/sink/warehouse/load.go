package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"inventory/internal/object"
	"inventory/internal/sink"
	"inventory/internal/tabular"
	"inventory/schema"
)

// LoadRequest describes a load.
type LoadRequest struct {
	Scopes []*object.Scope
	// Fields are the columns that the source fills.
	Fields []object.Field
	// Options are the flags that narrow the listing.
	Options string
	// AllowVanished accepts a dropped mount, an emptied root and another machine's path.
	AllowVanished bool
}

// Published says what a load did to one scope. The counts are those of the table scans.
type Published struct {
	Scope                         *object.Scope
	Objects                       int64
	Bytes                         tabular.Value
	Added, Changed, Deleted, Kept int64
}

// Load is the sink.Sink of a warehouse. It publishes all its scopes in one transaction.
type Load struct {
	warehouse *Warehouse
	request   LoadRequest
	fields    []object.Field
	started   time.Time
	listings  []*listing
	// Published is set by Commit.
	Published []Published
}

var _ sink.Sink = (*Load)(nil)

// listing is what has been received for one scope, beyond what is staged.
type listing struct {
	scope         *object.Scope
	scanID        string
	stage         Stage
	earlierMounts []storedMount
	earlierCount  int64

	mu              sync.Mutex
	unmarked        []object.Range
	mounts          []object.Mount
	errors, skipped int64
	// hasEntries is set if a gap shows that the root is not empty.
	hasEntries bool
}

// BeginLoad makes the warehouse if need be, and starts a load. The listings must begin after it returns.
func (w *Warehouse) BeginLoad(ctx context.Context, request LoadRequest) (*Load, error) {
	if err := w.engine.Create(ctx); err != nil {
		return nil, err
	}
	load := &Load{warehouse: w, request: request, fields: stagedFields(request.Fields)}
	// The stages come first: they tell other loads that this one may have started.
	for _, scope := range request.Scopes {
		stage, err := w.engine.Stage(fmt.Sprintf("%q %q", *scope, request.Options), load.fields)
		if err != nil {
			return nil, errors.Join(err, load.Close())
		}
		load.listings = append(load.listings, &listing{scope: scope, scanID: uuid.NewString(), stage: stage, unmarked: scope.Ranges()})
	}
	err := w.read(ctx, func(run runner) error {
		load.started = now(run)
		scans := currentScans(run)
		for _, l := range load.listings {
			l.earlierMounts = storedMounts(load.runner(run, l))
			if i := slices.IndexFunc(scans, func(s scan) bool { return *s.scope == *l.scope }); i >= 0 {
				l.earlierCount = scans[i].objects
			}
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, load.Close())
	}
	return load, nil
}

// ScratchPath implements sink.Scratcher.
func (l *Load) ScratchPath() string { return l.warehouse.engine.ScratchPath() }

// ordinalColumn numbers the staged rows, so that the later of two can be told.
const ordinalColumn = "ordinal"

// stagedFields adds to the listed columns those that publishing needs.
func stagedFields(listed []object.Field) []object.Field {
	var ordinal atomic.Int64
	computed := func(name string, read func(*object.Record) int64) object.Field {
		return object.Field{
			Column: schema.Column{Name: name, Type: schema.Integer}, Required: true,
			Number: func(r *object.Record) (int64, bool) { return read(r), true },
		}
	}
	fields := slices.Concat(listed, object.NamePartFields, []object.Field{
		computed(ordinalColumn, func(*object.Record) int64 { return ordinal.Add(1) }),
		computed("keyHigh", func(r *object.Record) int64 { return r.Key().High }),
		computed("keyLow", func(r *object.Record) int64 { return r.Key().Low }),
	})
	if hasAttributes(listed) {
		fields = append(fields, computed("fingerprint", (*object.Record).Fingerprint))
	}
	return fields
}

func hasAttributes(fields []object.Field) bool {
	return slices.ContainsFunc(fields, func(f object.Field) bool { return f.Name == "size" })
}

// EarlierCount returns how many objects the last load of a scope found, or zero.
func (l *Load) EarlierCount(scope *object.Scope) int64 { return l.listingOf(scope).earlierCount }

func (l *Load) listingOf(scope *object.Scope) *listing {
	return l.listings[slices.Index(l.request.Scopes, scope)]
}

// Write implements sink.Sink. The batch's scope must be one of the request's.
func (l *Load) Write(batch *object.Batch) error {
	listing := l.listingOf(batch.Scope)
	if len(batch.Gaps)+len(batch.Marks)+len(batch.Mounts) > 0 {
		listing.note(batch)
	}
	// Publishing checks this again. Checking now spares the user a long listing.
	for _, mount := range batch.Mounts {
		if mount.Name == batch.Scope.Root && !l.request.AllowVanished {
			if err := checkRootMount(batch.Scope, listing.earlierMounts, mount); err != nil {
				return err
			}
		}
	}
	return listing.stage.Write(batch)
}

func (l *listing) note(batch *object.Batch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mounts = append(l.mounts, batch.Mounts...)
	l.unmarked = slices.DeleteFunc(l.unmarked, func(r object.Range) bool { return slices.Contains(batch.Marks, r) })
	for _, gap := range batch.Gaps {
		if gap.Err != nil {
			l.errors++
		} else {
			l.skipped++
		}
		l.hasEntries = l.hasEntries || gap.Reason != object.Snapshot
	}
}

// Commit implements sink.Sink.
func (l *Load) Commit(ctx context.Context) error {
	for _, listing := range l.listings {
		if len(listing.unmarked) > 0 {
			return fmt.Errorf("the listing of %s is not finished, so it cannot be published", listing.scope)
		}
		if err := listing.stage.Seal(); err != nil {
			return err
		}
	}
	published := make([]Published, len(l.listings))
	err := l.warehouse.write(ctx, func(run runner) error {
		run = run.with(schema.Params{"finished": now(run)})
		// Inner scopes go first, or an outer one would empty them without their checks.
		innerFirst := func(a, b *listing) int { return cmp.Compare(len(b.scope.Root), len(a.scope.Root)) }
		for _, listing := range slices.SortedStableFunc(slices.Values(l.listings), innerFirst) {
			result, err := l.publish(l.runner(run, listing), listing)
			if err != nil {
				return err
			}
			published[slices.Index(l.listings, listing)] = result
		}
		stages, err := l.warehouse.engine.CountStages()
		if err == nil && stages == len(l.listings) {
			run.exec("drop superseded coverage")
		}
		return err
	})
	if err == nil {
		l.Published = published
	}
	return err
}

// Close implements sink.Sink.
func (l *Load) Close() error {
	var errs []error
	for _, listing := range l.listings {
		errs = append(errs, listing.stage.Close())
	}
	return errors.Join(errs...)
}

// runner returns a runner for the statements that publish one listing.
func (l *Load) runner(run runner, listing *listing) runner {
	run.shape = schema.Shape{Attributes: hasAttributes(l.fields), Gaps: listing.errors+listing.skipped > 0}
	for _, field := range l.fields {
		if field.Name != ordinalColumn {
			run.shape.Columns = append(run.shape.Columns, field.Name)
		}
	}
	return run.inScope(listing.scope).with(schema.Params{
		"scanId": listing.scanID, "started": l.started, "innerLow": "", "innerHigh": "",
	})
}

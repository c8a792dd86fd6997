// Package load runs listings into a sink.
package load

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync/atomic"

	"inventory/internal/console"
	"inventory/internal/object"
	"inventory/internal/sink"
	"inventory/internal/source"
)

// Job lists scopes, one after another, and commits them together.
type Job struct {
	Lister source.Lister
	Scopes []*object.Scope
	// Hints has an entry for each scope that an earlier inventory knows.
	Hints map[*object.Scope]source.Hints
	// LeaveOutNested drops from each scope the records that a scope within it
	// lists too. It is for sinks that do not merge.
	LeaveOutNested bool
	Log            *slog.Logger

	objects, bytes atomic.Int64
	committing     atomic.Bool
}

// Run lists into a sink and commits it. It does not close it.
func (j *Job) Run(ctx context.Context, destination sink.Sink) (*Summary, error) {
	summary := newSummary(j.Log)
	for _, scope := range j.Scopes {
		nested := append(j.nestedIn(scope), scratchIn(scope, destination)...)
		err := j.Lister.List(ctx, scope, j.Hints[scope], func(batch *object.Batch) error {
			if len(nested) > 0 {
				leaveOut(batch, nested)
			}
			j.count(batch.Records)
			summary.add(batch)
			return destination.Write(batch)
		})
		if err != nil {
			return nil, err
		}
	}
	summary.Objects = j.objects.Load()
	j.committing.Store(true)
	return summary, destination.Commit(ctx)
}

// Progress may be called while the job runs.
func (j *Job) Progress() console.Progress {
	progress := console.Progress{Activity: "listing", Counting: true, Objects: j.objects.Load(), Bytes: j.bytes.Load()}
	if j.committing.Load() {
		progress.Activity, progress.Counting = "saving", false
	}
	for _, hints := range j.Hints {
		progress.Expected += hints.Objects
	}
	return progress
}

// count gives each name of a hard-linked file its share of the size, which needs no memory of them.
func (j *Job) count(records []object.Record) {
	var bytes int64
	for i := range records {
		if record := &records[i]; record.IsHardLink() {
			bytes += record.Size / int64(record.Links)
		} else {
			bytes += record.Size
		}
	}
	j.objects.Add(int64(len(records)))
	j.bytes.Add(bytes)
}

func (j *Job) nestedIn(scope *object.Scope) []*object.Scope {
	if !j.LeaveOutNested {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.Scopes), func(other *object.Scope) bool {
		return other == scope || !scope.Contains(other)
	})
}

// scratchIn returns the place where the sink works, if that is in the scope.
func scratchIn(scope *object.Scope, destination sink.Sink) []*object.Scope {
	scratcher, ok := destination.(sink.Scratcher)
	if !ok || scratcher.ScratchPath() == "" {
		return nil
	}
	path, err := filepath.Abs(scratcher.ScratchPath())
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	scratch := &object.Scope{Scheme: object.SchemeFile, Bucket: scope.Bucket, Root: object.Escape(path)}
	if err != nil || !scope.Contains(scratch) {
		return nil
	}
	return []*object.Scope{scratch}
}

func leaveOut(batch *object.Batch, scopes []*object.Scope) {
	isCovered := func(name string) bool {
		return slices.ContainsFunc(scopes, func(s *object.Scope) bool { return object.InSubtree(s.Root, name) })
	}
	batch.Records = slices.DeleteFunc(batch.Records, func(r object.Record) bool { return isCovered(r.Name) })
	batch.Gaps = slices.DeleteFunc(batch.Gaps, func(g object.Gap) bool { return isCovered(g.Name) })
}

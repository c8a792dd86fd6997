package load

import (
	"path/filepath"
	"slices"

	"inventory/internal/object"
	"inventory/internal/sink"
)

func (j *Job) nestedIn(scope *object.Scope) (nested []*object.Scope) {
	for _, other := range j.Targets {
		if j.LeaveOutNested && other.Scope != scope && other.Scope.Bucket == scope.Bucket && scope.Contains(other.Scope) {
			nested = append(nested, other.Scope)
		}
	}
	return nested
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
		return slices.ContainsFunc(scopes, func(s *object.Scope) bool { return s.Has(name) })
	}
	batch.Records = slices.DeleteFunc(batch.Records, func(r object.Record) bool { return isCovered(r.Name) })
	if !batch.Scope.IsBucket() { // where a gap may reach past the place that it is named for
		batch.Gaps = slices.DeleteFunc(batch.Gaps, func(g object.Gap) bool { return isCovered(g.Name) })
	}
}

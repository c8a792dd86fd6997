package warehouse

import (
	"fmt"
	"slices"
	"time"

	"inventory/internal/object"
	"inventory/internal/quote"
	"inventory/schema"
)

// scan is a published scan that no later one has superseded.
type scan struct {
	id                     string
	scope                  *object.Scope
	started                time.Time
	objects, kept, skipped int64
	options                string
}

func currentScans(run runner) []scan {
	var scans []scan
	for _, row := range run.rows("current scans") {
		scans = append(scans, scan{
			id: row[0].Text, scope: &object.Scope{Scheme: row[1].Text, Bucket: row[2].Text, Root: row[3].Text},
			started: cells(row).time(4), objects: row[5].Int, kept: row[6].Int, skipped: row[7].Int, options: row[8].Text,
		})
	}
	return scans
}

// part is a scope with the scan that answers for it.
type part struct {
	scope *object.Scope
	scan  scan
}

// runner returns a runner for the statements about the scan's gaps within the part.
func (p part) runner(run runner) runner {
	inner := object.Below(p.scan.scope.Root)
	return run.inScope(p.scope).with(schema.Params{
		"scanId": p.scan.id, "started": p.scan.started, "innerLow": inner.Low, "innerHigh": inner.High,
		"urlPrefix": int64(len([]rune(p.scope.URL("")))),
	})
}

// partsOf returns scope itself if a scan takes it in, and the scans' scopes that lie within it.
func partsOf(scope *object.Scope, scans []scan) []part {
	var parts []part
	var innermost *scan
	for i, s := range scans { // sorted by root, so outer ones come first
		if s.scope.Contains(scope) {
			innermost = &scans[i]
		} else if scope.Contains(s.scope) {
			parts = append(parts, part{s.scope, s})
		}
	}
	if innermost == nil {
		return parts
	}
	return append([]part{{scope, *innermost}}, parts...)
}

// Place is a scope that a user named, in each spelling that it may have been
// loaded under. The last is the one that a load would use today.
type Place []*object.Scope

func (p Place) resolved() *object.Scope { return p[len(p)-1] }

// find returns the first spelling that the inventory knows, and its parts. So a
// directory that has become a symlink means its own rows, not those of the link's target.
func (p Place) find(run runner, scans []scan) (*object.Scope, []part, error) {
	for _, scope := range p {
		parts := partsOf(scope, scans)
		hasScan := slices.ContainsFunc(parts, func(found part) bool { return scope.Contains(found.scan.scope) })
		if hasScan || len(parts) > 0 && run.inScope(scope).row("has rows").isTrue(0) {
			return scope, parts, nil
		}
	}
	return nil, nil, fmt.Errorf("%s is not in the inventory; run: %s", quote.Shell(p.resolved().String()), loadCommand(p.resolved()))
}

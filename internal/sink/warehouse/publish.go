package warehouse

import (
	"database/sql/driver"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"inventory/internal/object"
	"inventory/internal/quote"
	"inventory/schema"
)

// publish brings one scope up to date, inside the load's transaction.
func (l *Load) publish(run runner, listing *listing) (Published, error) {
	// One bucket must not hold up the others, so this is checked before anything is written.
	if run.shape.Bucket && !listing.hasEntries && !l.request.AllowVanished {
		if live := run.row("count live rows").at(0).Int; live > 0 {
			return Published{Scope: listing.Scope, Refusal: emptiedError(listing.Scope, live)}, nil
		}
	}
	if err := listing.stage.Show(run.ctx, run.session); err != nil {
		return Published{}, err
	}
	run.exec("record coverage", "record errors")
	if err := l.publishMounts(run, listing); err != nil {
		return Published{}, err
	}

	run.exec("find repeats")
	survey := run.row("survey")
	run.shape.Repeats, run.shape.Overtaken = survey.isTrue(0), survey.isTrue(1)
	run.shape.Virgin = !run.shape.Overtaken && !survey.isTrue(2)
	totals := run.row("staged totals")
	published := Published{Scope: listing.Scope, Objects: totals.at(0).Int, Bytes: totals.at(1)}

	if run.shape.Virgin { // every change is an addition
		published.Added = run.exec("insert rows")
	} else {
		counts, tally := findChanges(run)
		if !run.shape.Bucket && published.Objects == 1 && !listing.hasEntries && counts["delete"] > 0 && !l.request.AllowVanished {
			return Published{}, emptiedError(listing.Scope, counts["delete"])
		}
		applyChanges(run, counts)
		published.Added, published.Changed = max(tally["add"]-tally["supplant"], 0), tally["replace"]+tally["supplant"]+tally["fill"]
		published.Deleted, published.Kept = tally["delete"], tally["keep"]
	}
	run.exec("drop repeats")
	recordScan(run, listing, published)
	return published, nil
}

func emptiedError(scope *object.Scope, live int64) error {
	return fmt.Errorf("%s has nothing in it, but the inventory has %s there, and keeps them. "+
		"If they are really gone, load again with --allow-vanished", quote.Shell(scope.String()), english.Plural(int(live), "object", ""))
}

// findChanges makes the table of changes, and counts them by action and by what they mean to a user.
func findChanges(run runner) (counts, tally map[string]int64) {
	run.exec("find changes")
	if run.shape.Gaps || run.shape.Overtaken {
		run.exec("start probes")
		for _, slice := range changedSlices(run) {
			run.with(slice).exec("add probes")
		}
		run.exec("sweep probes", "drop probes", "drop changes", "make allowed the changes")
	}
	counts, tally = map[string]int64{}, map[string]int64{}
	for _, row := range run.rows("count changes") {
		counts[row[0].Text] += row[2].Int
		tally[row[1].Text] += row[2].Int
	}
	return counts, tally
}

func applyChanges(run runner, counts map[string]int64) {
	if counts["fill"] > 0 {
		run.exec("start unfilled")
	}
	for _, slice := range changedSlices(run) {
		if counts["delete"]+counts["replace"]+counts["supplant"] > 0 {
			run.with(slice).exec("end rows")
		}
		if counts["touch"] > 0 {
			run.with(slice).exec("touch rows")
		}
		if counts["fill"] > 0 {
			run.with(slice).exec("remember unfilled rows", "drop unfilled rows")
		}
	}
	if counts["fill"] > 0 {
		run.exec("insert filled rows", "drop unfilled")
	}
	if counts["add"]+counts["replace"] > 0 {
		run.exec("insert rows")
	}
	run.exec("drop changes")
}

// sliceRows bounds the stored rows that one statement changes.
const sliceRows = 500_000

// changedSlices cuts the table into as few stretches as have at most sliceRows changes each.
func changedSlices(run runner) []schema.Params {
	var slices []schema.Params
	var rows int64
	for _, stretch := range run.with(schema.Params{"sliceRows": int64(sliceRows)}).rows("slices") {
		first, last, count := stretch[0].Int, stretch[1].Int, stretch[2].Int
		if rows += count; len(slices) == 0 || rows > sliceRows {
			slices, rows = append(slices, schema.Params{"first": first}), count
		}
		slices[len(slices)-1]["last"] = last
	}
	return slices
}

func recordScan(run runner, listing *listing, p Published) {
	var bytes driver.Value
	if !p.Bytes.Null {
		bytes = p.Bytes.Int
	}
	run.with(schema.Params{
		"url": p.Scope.String(), "root": p.Scope.Root, "startAt": p.Scope.Bounds.Low, "endBefore": p.Scope.Bounds.High,
		"options": listing.Options,
		"objects": p.Objects, "bytes": bytes, "added": p.Added, "changed": p.Changed, "deleted": p.Deleted, "kept": p.Kept,
		"errors": listing.errors, "skipped": listing.skipped,
	}).exec("record scan")
}

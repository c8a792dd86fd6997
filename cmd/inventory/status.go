package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"inventory/internal/object"
	"inventory/internal/open"
	"inventory/internal/quote"
	"inventory/internal/sink/warehouse"
	"inventory/internal/tabular"
)

func (a *app) statusCommand() *cobra.Command {
	var options resultOptions
	var keys open.Keys
	command := &cobra.Command{
		Use:   "status [SCOPE...]",
		Short: "Show each loaded scope with its totals, age and errors",
		Long: `Status prints a row for each scope:

  objects, size  what the inventory holds; hard links add their size once
  loaded, age    when the last load began; age is in seconds unless on a terminal
  errors         places that it could not read; the first are named on standard error
  skipped        places that it left out on purpose
  unseen         objects kept from earlier loads because they lie in either`,
		Example: `  inventory status
  inventory status /data/projects --format ndjson`,
		RunE: a.verb(func(ctx context.Context, args []string) error { return a.runStatus(ctx, args, keys, options) }),
	}
	options.register(command)
	addHostFlag(command)
	addBucketFlags(command, &keys)
	return command
}

func (a *app) runStatus(ctx context.Context, scopes []string, keys open.Keys, options resultOptions) error {
	printResult, err := a.printer(ctx, options)
	if err != nil {
		return err
	}
	store, places, err := a.places(scopes, keys)
	if err != nil {
		return err
	}
	statuses, err := store.Status(ctx, places)
	if err != nil {
		return err
	}
	if err := printResult(statusResult(statuses)); err != nil {
		return err
	}
	for _, status := range statuses {
		for _, scanError := range status.FirstErrors {
			a.log.Warn(quote.Shell(scanError.URL) + ": " + scanError.Message)
		}
		if more := status.Errors - int64(len(status.FirstErrors)); more > 0 {
			a.log.Warn(fmt.Sprintf("and %s more in the table scan_errors", humanize.Comma(more)))
		}
	}
	return nil
}

func (a *app) places(scopes []string, keys open.Keys) (*warehouse.Warehouse, []warehouse.Place, error) {
	places, err := open.Places(scopes, keys, a.config)
	if err != nil {
		return nil, nil, err
	}
	store, err := a.warehouse()
	return store, places, err
}

func statusResult(statuses []warehouse.Status) tabular.Result {
	var rows [][]tabular.Value
	for _, s := range statuses {
		host := s.Scope.Bucket
		if s.Scope.IsBucket() {
			host = ""
		}
		rows = append(rows, []tabular.Value{
			{Text: s.Scope.String()},
			{Text: host},
			{Int: s.Objects},
			s.Bytes,
			{Int: s.Loaded.UnixMicro()},
			{Int: int64(s.Age.Seconds())},
			{Int: s.Errors},
			{Int: s.Skipped},
			{Int: s.Unseen},
			{Text: strings.TrimSpace(s.Options + shardFlags(s.Scope))},
		})
	}
	return tabular.Of([]tabular.Column{
		{Name: "scope"},
		{Name: "host"},
		{Name: "objects", Kind: tabular.Integer},
		{Name: "size", Kind: tabular.Integer},
		{Name: "loaded", Kind: tabular.Timestamp},
		{Name: "age", Kind: tabular.Integer, Seconds: true},
		{Name: "errors", Kind: tabular.Integer},
		{Name: "skipped", Kind: tabular.Integer},
		{Name: "unseen", Kind: tabular.Integer},
		{Name: "options"},
	}, rows)
}

func shardFlags(scope *object.Scope) (flags string) {
	shard := scope.Shard()
	if shard.Low != "" {
		flags += " --start-at " + quote.Shell(shard.Low)
	}
	if shard.High != "" {
		flags += " --end-before " + quote.Shell(shard.High)
	}
	return flags
}

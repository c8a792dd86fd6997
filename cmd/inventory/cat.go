package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"inventory/internal/console"
	"inventory/internal/open"
)

type catOptions struct {
	listingOptions
	output string
}

func (a *app) catCommand() *cobra.Command {
	var options catOptions
	command := &cobra.Command{
		Use:   "cat [SCOPE...]",
		Short: "List file trees and buckets as NDJSON or Parquet",
		Long: `Cat prints one line of JSON for each file, directory or object, in no set order. It uses
no warehouse. A file named with -o appears only once it is whole.

` + scopeHelp,
		Example: `  inventory cat /data | jq -r 'select(.size > 1e9).url'
  inventory cat /data -o data.ldjson.zst
  inventory cat /data --no-stat -o names.parquet
  inventory cat gs://photos -o gs://reports/photos.ldjson`,
		RunE: a.verb(func(ctx context.Context, args []string) error { return a.runCat(ctx, args, &options) }),
	}
	options.register(command)
	command.Flags().StringVarP(&options.output, "output", "o", "", "write to `FILE` or gs://BUCKET/NAME: .ldjson, .ldjson.gz, .ldjson.zst or .parquet")
	return command
}

func (a *app) runCat(ctx context.Context, scopes []string, options *catOptions) error {
	started := time.Now()
	job, err := a.job(ctx, scopes, &options.listingOptions)
	if err != nil {
		return err
	}
	job.LeaveOutNested = true
	destination, err := open.FileSink(ctx, options.output, a.stdout, a.config, job.Fields())
	if err != nil {
		return err
	}
	// A progress line would garble records on the same screen.
	redraw := !open.IsStdout(options.output) || !console.IsTerminal(a.stdout)
	summary, err := a.list(ctx, job, destination, redraw)
	if err != nil {
		return err
	}
	a.log.Info(fmt.Sprintf("listed %s in %s", counted(summary.Objects, "object"), since(started)))
	return a.reportGaps(summary, "All else was listed")
}

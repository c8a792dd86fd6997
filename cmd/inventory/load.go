package main

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"inventory/internal/load"
	"inventory/internal/object"
	"inventory/internal/quote"
	"inventory/internal/sink/warehouse"
	"inventory/internal/source"
)

type loadOptions struct {
	listingOptions
	allowVanished bool
}

func (a *app) loadCommand() *cobra.Command {
	var options loadOptions
	command := &cobra.Command{
		Use:   "load SCOPE...",
		Short: "List file trees into the warehouse",
		Long: `Load lists each scope and brings the warehouse up to date, all at once. Changed
and deleted files keep their old rows as history. Whatever the load did not look
at, or could not read, stays as it was.`,
		Example: `  inventory load /usr
  inventory load /home /srv --exclude '*.tmp' --exclude node_modules/
  inventory load /mnt/filer --rate 2000 --skip-unreadable`,
		Args: needsScope,
		RunE: a.verb(func(ctx context.Context, args []string) error { return a.runLoad(ctx, args, &options) }),
	}
	options.register(command)
	command.Flags().BoolVar(&options.allowVanished, "allow-vanished", false,
		"go on although a mount has gone, a root is empty or the path was loaded from another machine")
	return command
}

func (a *app) runLoad(ctx context.Context, scopes []string, options *loadOptions) error {
	started := time.Now()
	store, err := a.warehouse()
	if err != nil {
		return err
	}
	from, err := a.source(scopes, &options.listingOptions)
	if err != nil {
		return err
	}
	loading, err := store.BeginLoad(ctx, warehouse.LoadRequest{
		Scopes: from.Scopes, Fields: from.Lister.Fields(), Options: from.Options, AllowVanished: options.allowVanished,
	})
	if err != nil {
		return err
	}
	job := &load.Job{Lister: from.Lister, Scopes: from.Scopes, Hints: map[*object.Scope]source.Hints{}, Log: a.log}
	for _, scope := range from.Scopes {
		job.Hints[scope] = source.Hints{Objects: loading.EarlierCount(scope)}
	}
	summary, err := a.list(ctx, job, loading, true)
	if err != nil {
		return err
	}
	for _, published := range loading.Published {
		a.log.Info(describePublished(published))
	}
	a.log.Info(fmt.Sprintf("loaded into %s in %s", store, since(started)))
	return a.reportGaps(summary, "Earlier rows there were kept; the table scan_errors has each cause")
}

func describePublished(p warehouse.Published) string {
	text := quote.Shell(p.Scope.String()) + ": " + counted(p.Objects, "object")
	if !p.Bytes.Null {
		text += ", " + humanize.IBytes(uint64(p.Bytes.Int))
	}
	text += fmt.Sprintf("; %s added, %s changed, %s deleted", humanize.Comma(p.Added), humanize.Comma(p.Changed), humanize.Comma(p.Deleted))
	if p.Kept > 0 {
		text += fmt.Sprintf(", %s kept unseen", humanize.Comma(p.Kept))
	}
	return text
}

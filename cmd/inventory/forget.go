package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"inventory/internal/open"
	"inventory/internal/quote"
)

func (a *app) forgetCommand() *cobra.Command {
	var onlyUnseen bool
	var keys open.Keys
	command := &cobra.Command{
		Use:   "forget SCOPE...",
		Short: "Drop a scope from the warehouse",
		Long: `Forget erases the rows of each scope, their history and its scans. It touches no
file or object, and the scope need not exist any more.`,
		Example: `  inventory forget /mnt/old-filer
  inventory forget /home --unseen`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.verb(func(ctx context.Context, args []string) error { return a.runForget(ctx, args, keys, onlyUnseen) }),
	}
	command.Flags().BoolVar(&onlyUnseen, "unseen", false, "drop only the objects that status counts as unseen")
	addHostFlag(command)
	addBucketFlags(command, &keys)
	return command
}

func (a *app) runForget(ctx context.Context, scopes []string, keys open.Keys, onlyUnseen bool) error {
	store, places, err := a.places(scopes, keys)
	if err != nil {
		return err
	}
	results, err := store.Forget(ctx, places, onlyUnseen)
	if err != nil {
		return err
	}
	for _, result := range results {
		a.log.Info(fmt.Sprintf("forgot %s of %s in %s", counted(result.Rows, "row"), quote.Shell(result.Scope.String()), store))
	}
	return nil
}

package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"inventory/internal/quote"
)

func (a *app) forgetCommand() *cobra.Command {
	var onlyUnseen bool
	command := &cobra.Command{
		Use:   "forget SCOPE...",
		Short: "Drop a scope from the warehouse",
		Long: `Forget erases the rows of each scope, their history and its scans. It touches no
file, and the scope need not exist any more.`,
		Example: `  inventory forget /mnt/old-filer
  inventory forget /home --unseen`,
		Args: needsScope,
		RunE: a.verb(func(ctx context.Context, args []string) error { return a.runForget(ctx, args, onlyUnseen) }),
	}
	command.Flags().BoolVar(&onlyUnseen, "unseen", false, "drop only the objects that status counts as unseen")
	addHostFlag(command)
	return command
}

func (a *app) runForget(ctx context.Context, scopes []string, onlyUnseen bool) error {
	store, places, err := a.places(scopes)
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

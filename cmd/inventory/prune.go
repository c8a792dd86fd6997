package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"inventory/internal/config"
	"inventory/internal/open"
)

func (a *app) pruneCommand() *cobra.Command {
	var olderThan string
	command := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Drop old history from the warehouse",
		Long: `Prune erases the rows of versions that ended longer ago than AGE, and scans that
old which a later one has superseded. Live rows stay, and so does the row of an
object that was deleted in the last 31 days.`,
		Example: `  inventory prune --older-than 90d`,
		Args:    cobra.NoArgs,
		RunE:    a.verb(func(ctx context.Context, _ []string) error { return a.runPrune(ctx, olderThan) }),
	}
	command.Flags().StringVar(&olderThan, "older-than", "", "`AGE` as a whole number of s, min, h, d, w or y")
	cobra.CheckErr(command.MarkFlagRequired("older-than"))
	return command
}

func (a *app) runPrune(ctx context.Context, olderThan string) error {
	age, err := config.ParseAge(olderThan)
	if err != nil {
		return open.Usagef("--older-than: %w", err)
	}
	store, err := a.warehouse()
	if err != nil {
		return err
	}
	pruned, err := store.Prune(ctx, age)
	if err != nil {
		return err
	}
	a.log.Info(fmt.Sprintf("pruned %s and %s in %s", counted(pruned.Rows, "row"), counted(pruned.Scans, "scan"), store))
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"inventory/internal/load"
	"inventory/internal/object"
	"inventory/internal/open"
	"inventory/internal/sink"
)

// listingOptions are the flags that load and cat share. Those that are also
// settings reach the config by name.
type listingOptions struct {
	flags    *pflag.FlagSet
	maxDepth uint16
	noStat   bool
}

func (o *listingOptions) register(command *cobra.Command) {
	o.flags = command.Flags()
	o.flags.StringArray("exclude", nil, "leave out what matches `GLOB`; may be repeated")
	o.flags.BoolP("one-file-system", "x", false, "stay on the filesystem of each root")
	o.flags.Uint16Var(&o.maxDepth, "max-depth", 0, "list at most `N` levels below each root")
	o.flags.BoolVar(&o.noStat, "no-stat", false, "list names, types and inodes only")
	o.flags.String("rate", "", "make at most `N` system calls in a second")
	o.flags.Bool("skip-unreadable", false, "exit with 0 when permissions were the only trouble")
	addHostFlag(command)
}

func addHostFlag(command *cobra.Command) {
	command.Flags().String("host", "", "`LABEL` of the machine that the paths belong to")
}

func needsScope(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("name at least one directory, as in: %s /data", command.CommandPath())
	}
	return nil
}

func (a *app) source(names []string, options *listingOptions) (open.Source, error) {
	listing := open.Listing{NoStat: options.noStat}
	if options.flags.Changed("max-depth") {
		listing.MaxDepth = new(int(options.maxDepth))
	}
	return open.NewSource(names, a.config, listing)
}

// list runs a job and closes its sink. redraw allows a progress line.
func (a *app) list(ctx context.Context, job *load.Job, destination sink.Sink, redraw bool) (*load.Summary, error) {
	// A listing keeps so little that the collector would run every few milliseconds.
	// This raises its threshold; the pages are never touched, so they take no memory.
	defer runtime.KeepAlive(make([]byte, 12<<20))
	stop := a.console.Follow(job.Progress, redraw)
	defer stop()
	summary, err := job.Run(ctx, destination)
	if err := destination.Close(); err != nil {
		a.log.Warn("cannot clean up: " + err.Error())
	}
	return summary, err
}

// reportGaps says what a listing left out. The result is an error if that makes it partial.
func (a *app) reportGaps(summary *load.Summary, nextStep string) error {
	for _, sentence := range summary.Skipped() {
		a.log.Info(sentence)
	}
	unread := summary.Unread()
	switch {
	case unread == "":
		return nil
	case a.config.SkipUnreadable && summary.Count(object.Failed) == 0:
		a.log.Info(unread)
		return nil
	}
	return partialError{errors.New(unread + ". " + nextStep)}
}

// counted returns "1 object" or "1,234 objects".
func counted(count int64, noun string) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), noun, "")
}

func since(start time.Time) time.Duration { return time.Since(start).Round(10 * time.Millisecond) }

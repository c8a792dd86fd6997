package main

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"inventory/internal/object"
	"inventory/internal/open"
	"inventory/internal/textfile"
)

const maxSQLSize = 16 << 20

type queryOptions struct {
	resultOptions
	file string
}

func (a *app) queryCommand() *cobra.Command {
	var options queryOptions
	command := &cobra.Command{
		Use:   "query SQL | -f FILE",
		Short: "Run read-only SQL on the warehouse",
		Long: `Query runs one statement of DuckDB's SQL and prints its result, of any size. Start
from the view objects; inventory schema describes its columns. Times are in UTC.

A table on a terminal shows sizes as KiB, MiB and so on; elsewhere values are exact.`,
		Example: `  inventory query "SELECT ext, sum(size) FROM objects GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
  inventory query "SELECT url FROM objects WHERE ext = 'log'" --format nul | xargs -0 ls -l
  inventory query -f stale.sql -o stale.csv`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.verb(func(ctx context.Context, args []string) error { return a.runQuery(ctx, args, options) }),
	}
	options.register(command)
	command.Flags().StringVarP(&options.file, "file", "f", "", "read the SQL from `FILE`, or from standard input for -")
	return command
}

func (a *app) runQuery(ctx context.Context, args []string, options queryOptions) error {
	printResult, err := a.printer(ctx, options.resultOptions)
	if err != nil {
		return err
	}
	sql, err := a.readSQL(args, options.file)
	if err != nil {
		return err
	}
	store, err := a.warehouse()
	if err != nil {
		return err
	}
	return store.Query(ctx, sql, printResult)
}

func (a *app) readSQL(args []string, file string) (sql string, err error) {
	var text []byte
	switch {
	case len(args) > 1 || (len(args) == 1) == (file != ""):
		return "", open.Usagef(`give the SQL as one argument in quotes, or name a file with -f, as in: inventory query "SELECT count(*) FROM objects"`)
	case file == "":
		text = []byte(args[0])
	case file == "-":
		text, err = textfile.Decode(a.stdin, "standard input", maxSQLSize)
	default:
		text, err = textfile.Read(file, maxSQLSize)
	}
	switch sql = string(text); {
	case err != nil:
		return "", err
	case strings.TrimSpace(sql) == "":
		return "", open.Usagef("the SQL is empty")
	case strings.Contains(sql, "\x00"):
		return "", open.Usagef("the SQL has a NUL byte: save it as UTF-8")
	case !utf8.ValidString(sql): // the shell has pasted in a file's name
		return object.Escape(sql), nil
	}
	return sql, nil
}

// Package open turns what users name into drivers. Nothing else imports a driver.
package open

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"

	"inventory/internal/atomicfile"
	"inventory/internal/config"
	"inventory/internal/object"
	"inventory/internal/sink"
	"inventory/internal/sink/duckdb"
	"inventory/internal/sink/file"
	"inventory/internal/sink/warehouse"
	"inventory/internal/source"
	"inventory/internal/source/local"
)

// UsageError means that what was asked for makes no sense, as opposed to failing.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// Usagef formats a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)

// Warehouse returns the configured warehouse, without touching it.
func Warehouse(settings config.Config, log *slog.Logger) (*warehouse.Warehouse, error) {
	path, err := warehousePath(settings)
	if err != nil {
		return nil, err
	}
	engine, err := duckdb.New(path, settings.MemoryLimit, log)
	if err != nil {
		return nil, err
	}
	return warehouse.New(engine), nil
}

func warehousePath(settings config.Config) (string, error) {
	if scheme := urlScheme.FindString(settings.DB); scheme != "" { // the rest may hold a password
		return "", Usagef("%s warehouses are not supported: give --db the path of a DuckDB file", scheme)
	}
	if settings.DB != "" {
		return settings.DB, nil
	}
	return config.DefaultDB()
}

// Listing holds the options of a listing that only flags can set.
type Listing struct {
	MaxDepth *int
	NoStat   bool
}

// Source is a lister with the scopes that it is to list.
type Source struct {
	Lister source.Lister
	Scopes []*object.Scope
	// Options are the flags that narrow the listing.
	Options string
}

// NewSource resolves the scopes that a user named, each once.
func NewSource(names []string, settings config.Config, listing Listing) (Source, error) {
	lister := local.NewLister(local.Options{
		Exclude: settings.Exclude, OneFileSystem: settings.OneFileSystem, Workers: settings.Workers, Rate: settings.Rate,
		MaxDepth: listing.MaxDepth, NoStat: listing.NoStat,
	})
	opened := Source{Lister: lister, Options: lister.String()}
	for _, name := range names {
		if err := checkIsPath(name); err != nil {
			return Source{}, err
		}
		scope, err := local.Resolve(name, settings.Host)
		if err != nil {
			return Source{}, err
		}
		if !slices.ContainsFunc(opened.Scopes, func(s *object.Scope) bool { return *s == *scope }) {
			opened.Scopes = append(opened.Scopes, scope)
		}
	}
	return opened, nil
}

// Places resolves scopes that are asked about, and need not exist any more.
func Places(names []string, settings config.Config) ([]warehouse.Place, error) {
	var places []warehouse.Place
	for _, name := range names {
		if err := checkIsPath(name); err != nil {
			return nil, err
		}
		spellings, err := local.Spellings(name, settings.Host)
		if err != nil {
			return nil, err
		}
		places = append(places, spellings)
	}
	return places, nil
}

func checkIsPath(name string) error {
	if scheme := urlScheme.FindString(name); scheme != "" {
		return Usagef("%s scopes are not supported: give the path of a directory", scheme)
	}
	return nil
}

// IsStdout reports whether a value of -o means standard output.
func IsStdout(path string) bool { return path == "" || path == "-" || path == "/dev/stdout" }

// Output opens the destination that -o names.
func Output(path string, stdout io.Writer, settings config.Config) (atomicfile.Output, error) {
	if IsStdout(path) {
		return atomicfile.Stream(stdout), nil
	}
	if urlScheme.MatchString(path) {
		return nil, Usagef("-o takes the path of a file, not a URL")
	}
	if db, err := warehousePath(settings); err == nil && isSameFile(path, db) {
		return nil, Usagef("%s is the warehouse: give -o another name", path)
	}
	return atomicfile.Create(path)
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// FileSink opens the destination that -o names, in the format that its name asks for.
func FileSink(path string, stdout io.Writer, settings config.Config, fields []object.Field) (sink.Sink, error) {
	format, err := file.FormatOf(path)
	if err != nil {
		return nil, UsageError{err}
	}
	output, err := Output(path, stdout, settings)
	if err != nil {
		return nil, err
	}
	return file.New(output, format, fields)
}

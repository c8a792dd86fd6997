// Package open turns what users name into drivers. Nothing else imports a driver.
package open

import (
	"fmt"
	"log/slog"
	"regexp"

	"inventory/internal/config"
	"inventory/internal/sink/duckdb"
	"inventory/internal/sink/warehouse"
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
	if settings.BigQueryDataset != "" {
		return "", Usagef("the config names the BigQuery dataset %s, and BigQuery warehouses are not supported: give --db the path of a DuckDB file", settings.BigQueryDataset)
	}
	return config.DefaultDB()
}

package duckdb

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

var readCall = regexp.MustCompile(`(?i)\bread_\w+\s*\(\s*'([^']*)'`)

// copyPipes returns the SQL with each pipe that it reads replaced by a copy in
// dir. A query is bound more than once, and the first time would use the pipe up.
func copyPipes(sql, dir string) (string, error) {
	for _, call := range readCall.FindAllStringSubmatch(sql, -1) {
		path := call[1]
		if info, err := os.Stat(path); err != nil || info.Mode()&os.ModeNamedPipe == 0 || !strings.Contains(sql, literal(path)) {
			continue
		}
		copied, err := copyInto(dir, path)
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", path, err)
		}
		sql = strings.ReplaceAll(sql, literal(path), literal(copied))
	}
	return sql, nil
}

func copyInto(dir, path string) (string, error) {
	pipe, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer pipe.Close()
	file, err := os.CreateTemp(dir, "pipe")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, pipe)
	return file.Name(), errors.Join(err, file.Close())
}

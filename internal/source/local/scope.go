package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"inventory/internal/object"
	"inventory/internal/quote"
)

// Resolve returns the scope of an existing path, with its symlinks resolved.
func Resolve(path, host string) (*object.Scope, error) {
	absolute, err := absolutePath(path)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("cannot list %s: %w", quote.Shell(object.Escape(path)), err)
	}
	return fileScope(absolute, host), nil
}

// Spellings returns the scopes that a path may have been loaded as: as it is
// typed, then with its symlinks resolved. The path need not exist any more.
func Spellings(path, host string) ([]*object.Scope, error) {
	absolute, err := absolutePath(path)
	if err != nil {
		return nil, err
	}
	resolved := fileScope(resolveExisting(absolute), host)
	if slices.Contains(strings.Split(path, "/"), "..") { // without the symlinks it would be some other place
		return []*object.Scope{resolved}, nil
	}
	return []*object.Scope{fileScope(filepath.Clean(absolute), host), resolved}, nil
}

func fileScope(path, host string) *object.Scope {
	return &object.Scope{Scheme: object.SchemeFile, Bucket: object.Escape(host), Root: object.Escape(path)}
}

// absolutePath does not clean, unlike filepath.Abs: link/.. is the parent of the link's target.
func absolutePath(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	cwd, err := os.Getwd()
	return resolveExisting(cwd) + "/" + path, err
}

// resolveExisting resolves the symlinks in as much of an absolute path as exists.
func resolveExisting(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); path == "/" {
		return path
	}
	return filepath.Join(resolveExisting(filepath.Dir(path)), filepath.Base(path))
}

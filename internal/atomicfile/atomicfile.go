// Package atomicfile writes a file that appears under its name only when whole.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Output is a destination for data.
type Output interface {
	io.Writer
	// Commit makes what was written durable and visible.
	Commit() error
	// Close discards whatever can still be discarded. It may follow Commit.
	Close() error
}

// Create starts a file that replaces path on Commit and keeps its permissions.
// A symlink is followed. A device or a pipe cannot be replaced, so it is
// written to directly.
func Create(path string) (Output, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		return special{file}, nil
	case err == nil:
		path, err = filepath.EvalSymlinks(path)
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	}
	if err != nil {
		return nil, err
	}
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, fmt.Errorf("cannot create %s: %w", path, err)
	}
	return pending{file, filepath.Dir(path)}, nil
}

// Stream adapts a writer, such as stdout, where all is visible as it is written.
func Stream(w io.Writer) Output { return stream{w} }

// SyncDir makes the names in a directory durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

type pending struct {
	file *renameio.PendingFile
	dir  string
}

func (p pending) Write(data []byte) (int, error) { return p.file.Write(data) }
func (p pending) Close() error                   { return p.file.Cleanup() }

func (p pending) Commit() error {
	if err := p.file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	// A drop folder may be written to but not opened.
	if err := SyncDir(p.dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

type special struct{ *os.File }

func (special) Commit() error { return nil }

type stream struct{ io.Writer }

func (stream) Commit() error { return nil }
func (stream) Close() error  { return nil }

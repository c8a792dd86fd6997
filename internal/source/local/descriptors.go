package local

import (
	"errors"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"inventory/internal/object"
)

// descriptors holds the descriptors that outlive a task, within a budget.
type descriptors struct {
	budget int
	mu     sync.Mutex
	open   map[int]struct{}
}

// keep takes fd in, unless the budget is spent.
func (d *descriptors) keep(fd int) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.open) >= d.budget {
		return false
	}
	d.open[fd] = struct{}{}
	return true
}

// close closes fd, whether or not it was kept.
func (d *descriptors) close(fd int) {
	d.mu.Lock()
	delete(d.open, fd)
	d.mu.Unlock()
	closeDir(fd)
}

// release ends n uses of a directory's shared descriptor.
func (d *descriptors) release(dir *directory, n int) {
	if dir.users.Add(int64(-n)) == 0 && dir.fd != noDescriptor {
		d.close(dir.fd)
	}
}

// closeAll closes what an interrupted walk left open. No worker may be running.
func (d *descriptors) closeAll() {
	for fd := range d.open {
		closeDir(fd)
	}
}

// errMoved stands in for ENOENT, which would read as proof that an entry is gone.
var errMoved = errors.New("its directory was moved or unmounted during the listing")

// reopen opens a directory by its path, a piece at a time if that is too long
// for one call, and checks that it is the same directory.
func (w *worker) reopen(dir *directory) (int, error) {
	fd := unix.AT_FDCWD
	for rest := object.Unescape(dir.prefix()); rest != ""; {
		piece := rest
		if len(rest) >= unix.PathMax {
			piece = rest[:strings.LastIndexByte(rest[:unix.PathMax-1], '/')+1]
		}
		rest = rest[len(piece):]

		w.pace()
		next, err := openDir(fd, piece, 0)
		if fd != unix.AT_FDCWD {
			closeDir(fd)
		}
		if isGone(err) {
			err = errMoved
		}
		if err != nil {
			return noDescriptor, err
		}
		fd = next
	}
	if id, err := identify(fd); err != nil || id != dir.id {
		closeDir(fd)
		return noDescriptor, errMoved
	}
	return fd, nil
}

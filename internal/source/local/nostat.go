package local

import (
	"math"
	"sync/atomic"

	"inventory/internal/object"
)

// trustAfter is how many files must have the inode that their directory gives
// before --no-stat takes a filesystem's word for the rest.
const trustAfter = 16

// inodeTrust counts those files on one filesystem. It is negative after one that differed.
type inodeTrust struct{ agreeing atomic.Int32 }

// isListedWrong reports whether --no-stat must stat an entry after all, because
// the directory may not give its true type and inode.
func (w *worker) isListedWrong(dir *directory, r *object.Record) bool {
	return r.Type == object.Dir || r.Type == object.Unknown || dir.holdsMounts && w.mounts.at(r.Name) != nil ||
		r.Known&object.KnownInode != 0 && dir.trust.agreeing.Load() < trustAfter
}

// dropAttributes makes a record that was statted like those that were not.
func (w *worker) dropAttributes(dir *directory, r *object.Record, listed entry) {
	if r.Type != object.Dir && isRealInode(listed.inode) && w.mounts.at(r.Name) == nil {
		if r.Inode != listed.inode {
			dir.trust.agreeing.Store(math.MinInt32)
		} else if dir.trust.agreeing.Load() >= 0 {
			dir.trust.agreeing.Add(1)
		}
	}
	*r = object.Record{
		Scope: r.Scope, Name: r.Name, Type: r.Type, Known: r.Known & object.KnownInode,
		FileAttributes: object.FileAttributes{Inode: r.Inode},
	}
}

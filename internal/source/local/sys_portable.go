//go:build !linux || portable

package local

import (
	"io"

	"golang.org/x/sys/unix"

	"inventory/internal/object"
)

// This file needs only POSIX calls. It knows no birth times, and stats every
// entry to learn its type.

const keepAtime = 0

func readDir(fd int, buffer []byte) (listing, error) {
	n, err := unix.ReadDirent(fd, buffer)
	switch {
	case err != nil:
		return listing{}, err
	case n == 0:
		return listing{}, io.EOF
	}
	_, _, names := unix.ParseDirent(buffer[:n], -1, nil)
	return listingOf(names...), nil
}

//nolint:unconvert // the fields' types differ between systems
func statAt(dir int, name cName, r *object.Record) error {
	var s unix.Stat_t
	if err := unix.Fstatat(dir, name.String(), &s, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	instant := func(t unix.Timespec) object.Time { return object.Unix(int64(t.Sec), uint32(t.Nsec)) }
	r.Known = ^object.Known(0)
	r.Type, r.Mode = typeOfMode(uint32(s.Mode)), uint32(s.Mode&^unix.S_IFMT)
	r.Size, r.Allocated = s.Size, s.Blocks*512
	r.Inode, r.Device = uint64(s.Ino), uint64(s.Dev)
	r.Links, r.UID, r.GID = uint32(s.Nlink), s.Uid, s.Gid
	r.Accessed, r.Updated, r.Changed = instant(s.Atim), instant(s.Mtim), instant(s.Ctim)
	return nil
}

//nolint:unconvert // as above
func identify(fd int) (fileID, error) {
	var s unix.Stat_t
	err := unix.Fstat(fd, &s)
	return fileID{uint64(s.Dev), uint64(s.Ino)}, err
}

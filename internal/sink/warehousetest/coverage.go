package warehousetest

import (
	"os"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/object"
)

// The tests of promise 2: not seen is not deleted.

func denied(dir string) object.Gap {
	return object.Gap{Name: dir, Ranges: []object.Range{object.Below(dir)}, Reason: object.Denied, Err: os.ErrPermission}
}

func gapsKeepRows(s *Store) {
	s.Load(Files("/r", "/r/x/1", "/r/x/2", "/r/x/y/3", "/r/x-old", "/r/x0", "/r/skip", "/r/stays"))
	s.Load(Files("/r-old", "/r-old/a"))
	published := s.Load(Listing{Root: "/r", Records: []object.Record{File("/r/x/1", 2), File("/r/x/new", 1), File("/r/stays", 1)}}.
		with(denied("/r/x"), excluded("/r/x/y"), excluded("/r/skip"), excluded("/r/skip")))

	assert.Equal(s.t, []string{"/r-old/a", "/r/skip", "/r/stays", "/r/x/1", "/r/x/2", "/r/x/new", "/r/x/y/3"}, s.Live())
	assert.Equal(s.t, [4]int64{1, 1, 2, 3}, [4]int64{published.Added, published.Changed, published.Deleted, published.Kept})
	assert.Equal(s.t, []string{"/r/x denied permission denied"}, s.Rows("SELECT url, reason, message FROM scan_errors"))

	for range 3 {
		s.Load(Files("/r", "/r/stays").with(excluded("/r/x")))
	}
	assert.Equal(s.t, []string{"2"}, s.Rows("SELECT count(gap) FROM scan_coverage"), "gaps must not pile up")
}

func loadsWithoutStat(s *Store) {
	const state = "SELECT name, inode, size, endReason FROM object_metadata WHERE type = 'file' ORDER BY name, timeRecorded"
	s.Load(Files("/r", "/r/goes", "/r/other", "/r/same"))
	names := Files("/r", "/r/new", "/r/other", "/r/same")
	names.Records[1].Inode, names.Detail = 2, object.NamesOnly
	assert.True(s.t, s.Load(names).Bytes.Null)
	assert.Equal(s.t, []string{"/r/goes 1 1 deleted", "/r/new 1  ", "/r/other 1 1 replaced", "/r/other 2  ", "/r/same 1 1 "}, s.Rows(state))

	const since = "SELECT timeRecorded FROM objects ORDER BY name"
	before := s.Rows(since)
	names.Detail = object.Full
	s.Load(names)
	assert.Equal(s.t, []string{"/r/goes 1 1 deleted", "/r/new 1 1 ", "/r/other 1 1 replaced", "/r/other 2 1 ", "/r/same 1 1 "}, s.Rows(state))
	assert.Equal(s.t, before, s.Rows(since))
}

func onDisk(name string) object.Mount {
	return object.Mount{Name: name, MountPoint: "/", Filesystem: "ext4", Machine: "one"}
}

var onShare = object.Mount{Name: "/r/share", MountPoint: "/r/share", Filesystem: "nfs", Share: "filer:/export", Machine: "one"}

func (l Listing) on(mounts ...object.Mount) Listing {
	l.Mounts = mounts
	return l
}

func (s *Store) refuses(listing Listing, advice string) {
	before := s.dump()
	_, err := s.Begin(listing)()
	require.ErrorContains(s.t, err, advice)
	assert.Equal(s.t, before, s.dump())
}

func vanishedPlaces(s *Store) {
	s.Load(Files("/r/share", "/r/share/stray").on(onDisk("/r/share")))
	mounted := Files("/r", "/r/a", "/r/share/b").on(onDisk("/r"), onShare)
	s.Load(mounted)
	dropped := Files("/r", "/r/a", "/r/share/stray").on(onDisk("/r"))
	otherExport := onShare
	otherExport.Share = "filer:/other"

	s.Load(Files("/r", "/r/a").on(onDisk("/r")).with(excluded("/r/share"))) // does not look, and does not forget
	for _, listing := range []Listing{
		dropped,
		Files("/r/share", "/r/share/stray").on(onDisk("/r/share")),
		Files("/r/share/sub", "/r/share/sub/stray").on(onDisk("/r/share/sub")),
		Files("/", "/r/a").on(onDisk("/")),
		Files("/r/share", "/r/share/c").on(otherExport),
		Files("/r/share").on(onShare),
		Files("/r/share").on(onShare).with(object.Gap{Ranges: object.Subtree("/r/share/.snapshot"), Reason: object.Snapshot}),
	} {
		s.refuses(listing, "--allow-vanished")
	}

	dropped.AllowVanished = true
	s.Load(dropped)
	dropped.AllowVanished = false
	s.Load(dropped)
	assert.Equal(s.t, []string{"/r/a", "/r/share/stray"}, s.Live())
	s.Load(Listing{Root: "/r", AllowVanished: true})
	assert.Empty(s.t, s.Live())
}

func otherMachines(s *Store) {
	s.Load(Files("/r", "/r/a/1", "/r/share/b").on(onDisk("/r"), onShare))
	elsewhere := func(root string) Listing {
		mount := onDisk(root)
		mount.Machine = "two"
		return Files(root, "/r/a/2").on(mount)
	}
	for _, root := range []string{"/", "/r", "/r/a"} {
		s.refuses(elsewhere(root), "Nothing was changed")
	}
	s.refuses(elsewhere("/r"), "--host")

	sameShare := onShare
	sameShare.Machine = "two"
	s.Load(Files("/r/share", "/r/share/b").on(sameShare))
	sameShare.Name, sameShare.MountPoint = "/r/a", "/r/a"
	s.refuses(Files("/r/a", "/r/a/2").on(sameShare), "--host")

	labelled := elsewhere("/r")
	labelled.Host = "two"
	s.Load(labelled)
	assert.Equal(s.t, []string{" /r/a/1", "two /r/a/2", " /r/share/b"}, s.Rows("SELECT bucket, name FROM objects WHERE type = 'file' ORDER BY name"))
}

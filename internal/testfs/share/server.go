package share

import (
	"cmp"
	"path"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// cacheTime is how long the kernel may keep names and attributes; NFS's least is the same.
const cacheTime = 3 * time.Second

type server struct {
	fuse.RawFileSystem
	*Share
}

// serve plays the network's part in a request.
func (s *server) serve(call Call, path string, offset int) fuse.Status {
	now := s.inFlight.Add(1)
	defer s.inFlight.Add(-1)
	for peak := s.peak.Load(); now > peak && !s.peak.CompareAndSwap(peak, now); {
		peak = s.peak.Load()
	}
	time.Sleep(s.Latency)
	if s.Fault == nil {
		return fuse.OK
	}
	return fuse.Status(s.Fault(call, path, offset))
}

func (s *server) node(header *fuse.InHeader) *Node { return s.nodes[header.NodeId-1] }

func (s *server) Lookup(_ <-chan struct{}, header *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	wanted := path.Join(s.node(header).path, name)
	if status := s.serve(Lookup, wanted, 0); status != fuse.OK {
		return status
	}
	node := s.byPath[wanted]
	if node == nil {
		return fuse.ENOENT
	}
	describe(node, out)
	return fuse.OK
}

func describe(node *Node, out *fuse.EntryOut) {
	out.NodeId, out.Attr = node.id, node.Attr
	out.SetEntryTimeout(cacheTime)
	out.SetAttrTimeout(cacheTime)
}

func (s *server) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	node := s.node(&in.InHeader)
	out.Attr = node.Attr
	out.SetTimeout(cacheTime)
	return s.serve(GetAttr, node.path, 0)
}

func (s *server) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, _ *fuse.OpenOut) fuse.Status {
	return s.serve(OpenDir, s.node(&in.InHeader).path, 0)
}

func (s *server) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return s.readDir(in, func(_ *Node, entry fuse.DirEntry) bool { return out.AddDirEntry(entry) })
}

func (s *server) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return s.readDir(in, func(node *Node, entry fuse.DirEntry) bool {
		attributes := out.AddDirLookupEntry(entry)
		if attributes != nil {
			describe(node, attributes)
		}
		return attributes != nil
	})
}

func (s *server) readDir(in *fuse.ReadIn, add func(*Node, fuse.DirEntry) bool) fuse.Status {
	dir := s.node(&in.InHeader)
	if status := s.serve(ReadDir, dir.path, int(in.Offset)); status != fuse.OK {
		return status
	}
	for i := in.Offset; i < uint64(len(dir.children)); i++ {
		child := dir.children[i]
		entry := fuse.DirEntry{Name: child.name, Ino: cmp.Or(child.ListedIno, child.Ino), Mode: child.Mode, Off: i + 1}
		if child.Untyped {
			entry.Mode = 0
		}
		if !add(child, entry) {
			break
		}
	}
	return fuse.OK
}

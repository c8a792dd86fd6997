package local

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/moby/sys/mountinfo"

	"inventory/internal/object"
)

// mountTable holds the machine's mounts by mount point, in stored form.
type mountTable struct {
	byPoint atomic.Pointer[map[string]*object.Mount]
	// parents holds the directories that have a mount point in them.
	parents atomic.Pointer[map[string]bool]
	machine string

	mu          sync.Mutex
	seenDevices map[uint64]bool
}

func newMountTable() (*mountTable, error) {
	table := &mountTable{machine: machineIdentity(), seenDevices: map[uint64]bool{}}
	return table, table.load()
}

func (t *mountTable) load() error {
	infos, err := mountinfo.GetMounts(nil)
	if err != nil {
		return fmt.Errorf("cannot read the table of mounts: %w", err)
	}
	// Inside a chroot the table has no line for the root.
	byPoint := map[string]*object.Mount{"/": {MountPoint: "/", Machine: t.machine}}
	for _, info := range infos { // a later mount hides an earlier one
		mount := &object.Mount{MountPoint: object.Escape(info.Mountpoint), Filesystem: object.Escape(info.FSType), Machine: t.machine}
		switch kind := strings.TrimPrefix(info.FSType, "fuse."); {
		case strings.HasPrefix(kind, "nfs"):
			mount.Filesystem = "nfs" // nfs4 shows the same files
			fallthrough
		case networkFilesystems[kind]:
			mount.Share = object.Escape(withoutCredentials(info.Source))
		}
		byPoint[mount.MountPoint] = mount
	}
	parents := map[string]bool{}
	for point := range byPoint {
		parents[object.DirOf(point)] = true
	}
	t.parents.Store(&parents)
	t.byPoint.Store(&byPoint)
	return nil
}

// networkFilesystems show the same files to every machine that mounts the same source.
var networkFilesystems = map[string]bool{
	"cifs": true, "smb3": true, "smbfs": true, "ceph": true, "lustre": true, "gpfs": true, "afs": true,
	"glusterfs": true, "sshfs": true, "wekafs": true, "panfs": true, "gcsfuse": true, "juicefs": true,
}

// withoutCredentials drops the user:password@ of a source such as //user:password@server/share.
// Lustre's 10.0.0.1@tcp:/export is left alone.
func withoutCredentials(source string) string {
	if at := strings.LastIndexByte(source, '@'); at >= 0 && strings.HasPrefix(source, "//") {
		return "//" + source[at+1:]
	}
	return source
}

// notice reloads the table on first sight of a device, which an automounter may just have added.
func (t *mountTable) notice(device uint64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seenDevices[device] {
		return nil
	}
	t.seenDevices[device] = true
	return t.load()
}

// at returns the mount whose mount point is name, or nil.
func (t *mountTable) at(name string) *object.Mount { return (*t.byPoint.Load())[name] }

func (t *mountTable) hasMountIn(dir string) bool { return (*t.parents.Load())[dir] }

// holding returns the mount that name lies on.
func (t *mountTable) holding(name string) *object.Mount {
	for t.at(name) == nil {
		name = object.DirOf(name)
	}
	return t.at(name)
}

func isKernelFilesystem(mount *object.Mount) bool {
	return mount != nil && (mount.Filesystem == "proc" || mount.Filesystem == "sysfs")
}

// machineIdentity joins the host name and a digest of the machine id, since
// either alone may be shared by clones. The id itself is confidential.
func machineIdentity() string {
	hostname, _ := os.Hostname()
	id, _ := os.ReadFile("/etc/machine-id")
	digest := sha256.Sum256(append([]byte("inventory "), bytes.TrimSpace(id)...))
	return fmt.Sprintf("%s (%x)", object.Escape(hostname), digest[:4])
}

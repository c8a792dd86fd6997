//go:build linux && !portable

package local

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"inventory/internal/object"
	"inventory/internal/source/sourcetest"
	"inventory/internal/testfs"
)

func dirent(inode uint64, kind byte, name string) []byte {
	raw := make([]byte, (direntName+len(name)+8)&^7)
	binary.NativeEndian.PutUint64(raw, inode)
	binary.NativeEndian.PutUint16(raw[direntLength:], uint16(len(raw)))
	raw[direntType] = kind
	copy(raw[direntName:], name)
	return raw
}

func TestEntriesWithInodeZeroAreKept(t *testing.T) {
	parsed, err := parseDirents(slices.Concat(dirent(1, unix.DT_DIR, "."), dirent(2, unix.DT_DIR, ".."),
		dirent(0, unix.DT_REG, "zero"), dirent(1<<63, unix.DT_UNKNOWN, "...")))
	require.NoError(t, err)
	var got []string
	for _, e := range parsed.entries {
		got = append(got, fmt.Sprint(parsed.name(e), " ", e.kind, " ", e.inode))
	}
	assert.Equal(t, []string{"zero file 0", "... unknown 9223372036854775808"}, got)
}

func FuzzParseDirents(f *testing.F) {
	whole := dirent(1, unix.DT_REG, "name")
	for _, seed := range [][]byte{whole, whole[:10], whole[:22], make([]byte, 24), dirent(1, unix.DT_REG, "")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		parsed, _ := parseDirents(raw)
		for _, e := range parsed.entries {
			name := string(parsed.name(e))
			require.Equal(t, len(name)-1, strings.IndexByte(name, 0))
		}
	})
}

func TestBirthTimeIsThatOfStat(t *testing.T) {
	root := newTree(t, "file")
	output, err := exec.Command("stat", "--printf", "%.9W", root+"/file").Output()
	require.NoError(t, err)
	nanos, known := list(t, root, Options{}).Records[root+"/file"].Created.Nanos()
	if !known {
		nanos = 0
	}
	assert.Equal(t, string(output), fmt.Sprintf("%d.%09d", nanos/1e9, nanos%1e9))
}

func TestListingLeavesTheAtimeOfDirectoriesAlone(t *testing.T) {
	root := newTree(t, "dir/file")
	require.NoError(t, os.Chtimes(root+"/dir", time.Unix(1e9, 0), time.Now()))
	list(t, root, Options{})
	assert.Equal(t, object.Unix(1e9, 0), list(t, root, Options{}).Records[root+"/dir"].Accessed)
}

func TestKernelFilesystemsAreSkippedUnlessNamed(t *testing.T) {
	reasons := list(t, "/", Options{MaxDepth: new(1)}).Reasons()
	assert.Equal(t, object.Kernel, reasons["proc"])
	assert.Equal(t, object.Kernel, reasons["sys"])
	assert.Contains(t, list(t, "/proc", Options{MaxDepth: new(1)}).Records, "/proc/version")
}

func TestMountsAreReportedOrSkipped(t *testing.T) {
	root := newTree(t, "a")
	testfs.Mount(t, root+"/other disk", "-t", "tmpfs", "none")
	testfs.Create(t, root, "other disk/b")

	listing := list(t, root, Options{})
	assert.Equal(t, []string{"a", "other disk/b"}, listing.Names())
	require.Len(t, listing.Mounts, 2)
	assert.Contains(t, listing.Mounts, object.Mount{
		Name: root + "/other disk", MountPoint: root + "/other disk", Filesystem: "tmpfs", Machine: machineIdentity(),
	})

	listing = list(t, root, Options{OneFileSystem: true})
	assert.Equal(t, []string{"a"}, listing.Names())
	assert.Contains(t, listing.Records, root+"/other disk")
	assert.Equal(t, map[string]object.Reason{"other disk": object.OtherMount}, listing.Reasons())
}

func TestNoStatGivesTheInodeOfAMountedFile(t *testing.T) {
	root := newTree(t, append(sourcetest.Numbered("", 2*trustAfter), "dir/covered")...)
	testfs.Mount(t, root+"/dir/covered", "--bind", root+"/000000")
	records := list(t, root, Options{NoStat: true, Workers: 1}).Records
	assert.Equal(t, records[root+"/000000"].Inode, records[root+"/dir/covered"].Inode)
}

func TestABindMountInsideItselfIsListedOnce(t *testing.T) {
	root := newTree(t, "dir/file")
	testfs.Mount(t, root+"/dir/loop", "--bind", root)
	for _, options := range []Options{{}, {NoStat: true}} {
		listing := list(t, root, options)
		assert.Len(t, listing.Records, 3)
		assert.Equal(t, map[string]object.Reason{"dir/loop": object.Loop}, listing.Reasons())
	}
}

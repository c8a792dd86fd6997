//go:build linux

package local

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"inventory/internal/object"
	"inventory/internal/testfs"
)

// requireEqualsFind compares every field that find has.
func requireEqualsFind(t *testing.T, root string) {
	t.Helper()
	list(t, root, Options{}) // reading a symlink may set its atime, once
	listing := list(t, root, Options{})
	require.Empty(t, listing.Gaps)
	output, err := exec.Command("find", root, "-printf", `%p\0%y %s %b %i %D %n %m %U %G %u %g %T@ %C@ %l\0%A@\0`).Output()
	require.NoError(t, err)

	seconds := func(instant object.Time) string {
		nanos, _ := instant.Nanos()
		at := time.Unix(0, nanos)
		return fmt.Sprintf("%d.%09d0", at.Unix(), at.Nanosecond())
	}
	fields := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
	require.Len(t, listing.Records, len(fields)/3)
	for ; len(fields) > 0; fields = fields[3:] {
		r, listed := listing.Records[object.Escape(fields[0])]
		require.True(t, listed, "%q", fields[0])
		kind := map[byte]object.Type{'f': object.File, 'd': object.Dir, 'l': object.Symlink}[fields[1][0]]
		require.Equal(t, cmp.Or(kind, object.Other), r.Type)
		require.Equal(t, fields[1][2:], fmt.Sprintf("%d %d %d %d %d %o %d %d %s %s %s %s %s",
			r.Size, r.Allocated/512, r.Inode, r.Device, r.Links, r.Mode, r.UID, r.GID,
			cmp.Or(r.UserName, strconv.Itoa(int(r.UID))), cmp.Or(r.GroupName, strconv.Itoa(int(r.GID))),
			seconds(r.Updated), seconds(r.Changed), object.Unescape(r.LinkTarget)), "%q", fields[0])
		if r.Type != object.Dir { // find itself sets a directory's
			require.Equal(t, fields[2], seconds(r.Accessed), "%q", fields[0])
		}
	}
}

func TestListingEqualsFindsOnOddFiles(t *testing.T) {
	root := newTree(t, append([]string{"empty/", "dir/setuid", "dir/old", "dir/sparse", "dir/foreign"}, testfs.AwkwardNames...)...)
	t.Chdir(root + "/dir")
	for _, err := range []error{
		unix.Chmod("setuid", 0o4751), os.Link("setuid", "hard"), os.Truncate("sparse", 1<<40), unix.Mkfifo("fifo", 0o600),
		os.Chtimes("old", time.Unix(-1e9, 0), time.Unix(-86400, 123456789)),
		os.Symlink("loop", "loop"), os.Symlink("..", "up"), os.Symlink("/nowhere/\xff\n", "dangling"), os.Symlink(strings.Repeat("x", 1000), "long"),
	} {
		require.NoError(t, err)
	}
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown("foreign", 4_000_000_000, 1))
	}
	requireEqualsFind(t, root)
}

func TestListingEqualsFindsOnARealTree(t *testing.T) {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	_, scope := open(t, strings.TrimSpace(string(goRoot))+"/src/cmd", Options{})
	requireEqualsFind(t, scope.Root)
}

func openDescriptors(t *testing.T) int {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return len(entries)
}

// Each level has siblings that wait while the walk goes deeper, and so wants a descriptor.
func TestMoreDepthThanDescriptorsAndLongerThanPathMax(t *testing.T) {
	const depth = 300
	root := testfs.TempDir(t)
	t.Chdir(root)
	for level := range depth {
		next := fmt.Sprintf("%030d", level)
		testfs.Create(t, ".", "a/file", next+"/", "z/file")
		require.NoError(t, unix.Chdir(next)) // t.Chdir would hold a descriptor for each level
	}
	require.NoError(t, unix.Chdir(root))
	requireEqualsFind(t, root)

	var limit unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 40, Max: limit.Max}))
	defer func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) }()
	before := openDescriptors(t)
	listing := list(t, root, Options{})
	assert.Empty(t, listing.Gaps)
	assert.Len(t, listing.Records, 1+5*depth)
	assert.LessOrEqual(t, openDescriptors(t), before)

	lister, scope := open(t, root, Options{})
	require.Error(t, lister.List(t.Context(), scope, object.Hints{}, func(*object.Batch) error { return os.ErrClosed }))
	assert.Eventually(t, func() bool { return openDescriptors(t) <= before }, 5*time.Second, 10*time.Millisecond)
}

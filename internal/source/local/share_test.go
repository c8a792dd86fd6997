//go:build linux

package local

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/object"
	"inventory/internal/source/sourcetest"
	"inventory/internal/testfs"
	"inventory/internal/testfs/share"
)

func shareOf(paths ...string) *share.Share {
	s := share.New()
	for _, path := range paths {
		s.AddFile(path)
	}
	return s
}

func mounted(t *testing.T, s *share.Share) string {
	t.Helper()
	root := testfs.TempDir(t)
	testfs.MountShare(t, root, s)
	return root
}

// failing fails the first `times` requests that match.
func failing(errno syscall.Errno, times int32, matches func(share.Call, string, int) bool) func(share.Call, string, int) syscall.Errno {
	var count atomic.Int32
	return func(call share.Call, path string, offset int) syscall.Errno {
		if matches(call, path, offset) && count.Add(1) <= times {
			return errno
		}
		return 0
	}
}

func TestEntriesOfUnknownTypeAreListed(t *testing.T) {
	for _, typed := range []int{0, 10_000} {
		names := sourcetest.Numbered("", typed+10)
		s := shareOf(names...)
		s.Plus = typed > 0
		for _, name := range names[typed:] {
			s.AddFile(name).Untyped = true
		}
		s.AddFile("z/file").Untyped = true
		s.AddDir("z").Untyped = true
		s.AddDir(".zfs").Untyped = true
		root := mounted(t, s)
		for _, options := range []Options{{}, {NoStat: true}} {
			listing := list(t, root, options)
			assert.Equal(t, append(names, "z/file"), listing.Names())
			assert.Equal(t, map[string]object.Reason{".zfs": object.Snapshot}, listing.Reasons())
		}
	}
}

func TestOddInodesAndTimes(t *testing.T) {
	s := shareOf("zero/zero/file")
	s.AddDir("zero").Ino, s.AddDir("zero/zero").Ino, s.AddFile("zero/zero/file").Ino = 0, 0, 0
	odd := s.AddFile("odd")
	odd.Ino, odd.Mtime, odd.Atime = math.MaxUint64-1, 300_000_000_000, math.MaxUint64 // atime is -1
	root := mounted(t, s)

	listing := list(t, root, Options{})
	assert.Equal(t, []string{"odd", "zero/zero/file"}, listing.Names())
	record := listing.Records[root+"/odd"]
	assert.Equal(t, odd.Ino, record.Inode)
	assert.Equal(t, object.Unix(-1, 0), record.Accessed)
	_, storable := record.Updated.Micros()
	assert.False(t, storable)
}

func TestNoStatDoesNotTrustInodesThatStatContradicts(t *testing.T) {
	s, names := share.New(), sourcetest.Numbered("", 5*trustAfter)
	for _, name := range names {
		s.AddFile(name).ListedIno = 7777
	}
	root := mounted(t, s)
	listing := list(t, root, Options{NoStat: true})
	for _, name := range names {
		assert.Equal(t, s.AddFile(name).Ino, listing.Records[root+"/"+name].Inode)
	}
}

func TestFaultsPartWayThroughADirectory(t *testing.T) {
	names := sourcetest.Numbered("dir/", 3000)
	sites := map[string]struct {
		matches func(share.Call, string, int) bool
		gap     string
	}{
		"read": {func(call share.Call, path string, offset int) bool {
			return call == share.ReadDir && path == "dir" && offset > 0
		}, "dir"},
		"open": {func(call share.Call, path string, _ int) bool { return call == share.OpenDir && path == "dir" }, "dir"},
		"stat": {func(_ share.Call, path string, _ int) bool { return path == names[2000] }, names[2000]},
	}
	for siteName, site := range sites {
		for _, errno := range []syscall.Errno{syscall.EINTR, syscall.ESTALE, syscall.EIO, syscall.EACCES} {
			t.Run(siteName+" "+errno.Error(), func(t *testing.T) {
				run := func(times int32) *sourcetest.Listing {
					s := shareOf(append(slices.Clone(names), "other")...)
					s.Fault = failing(errno, times, site.matches)
					return list(t, mounted(t, s), Options{})
				}
				reason := object.Denied
				if errno != syscall.EACCES {
					reason = object.Failed
					passing := run(2)
					assert.Empty(t, passing.Gaps)
					assert.Len(t, passing.Names(), len(names)+1)
				}
				lasting := run(math.MaxInt32)
				require.Equal(t, map[string]object.Reason{site.gap: reason}, lasting.Reasons())
				require.ErrorIs(t, lasting.Gaps[0].Err, errno)
				assert.Contains(t, lasting.Names(), "other")
			})
		}
	}
}

func TestWhatIsRemovedDuringTheWalkIsLeftOutWithoutAnError(t *testing.T) {
	s := shareOf("gone", "gone dir/file", "stays")
	s.Fault = failing(syscall.ENOENT, math.MaxInt32, func(call share.Call, path string, _ int) bool {
		return path == "gone" || path == "gone dir" && call == share.OpenDir
	})
	listing := list(t, mounted(t, s), Options{})
	assert.Equal(t, []string{"stays"}, listing.Names())
	assert.Empty(t, listing.Gaps)
}

func TestAReadThatFailsAsIfRemovedIsAGapWhileTheDirectoryIsThere(t *testing.T) {
	s := shareOf("dir/file")
	s.Fault = failing(syscall.ENOENT, math.MaxInt32, func(call share.Call, path string, _ int) bool { return call == share.ReadDir && path == "dir" })
	assert.Equal(t, map[string]object.Reason{"dir": object.Failed}, list(t, mounted(t, s), Options{}).Reasons())
}

func TestEndlessDirectoriesAreRefused(t *testing.T) {
	s := shareOf(strings.Repeat(strings.Repeat("d", 250)+"/", 600)+"file", "a/same/file")
	s.AddDir("a/same").Ino = s.AddDir("a").Ino
	var errs []error
	for _, gap := range list(t, mounted(t, s), Options{}).Gaps {
		errs = append(errs, gap.Err)
	}
	assert.ElementsMatch(t, []string{"open: " + errLoop.Error(), "open: " + errPathTooLong.Error()}, []string{errs[0].Error(), errs[1].Error()})
}

func TestASlowShareGetsManyCallsInFlightUpToTheCap(t *testing.T) {
	peak := func(files, workers int) int {
		s := shareOf(sourcetest.Numbered("", files)...)
		s.Latency = 50 * time.Millisecond
		assert.Len(t, list(t, mounted(t, s), Options{Workers: workers}).Names(), files)
		return s.PeakInFlight()
	}
	assert.Greater(t, peak(2000, 0), 100)
	assert.Equal(t, 5, peak(50, 5))
}

func TestAHungShareDoesNotHoldUpCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	s := shareOf("hangs")
	s.Fault = func(_ share.Call, path string, _ int) syscall.Errno {
		if path == "hangs" {
			cancel()
			<-release
		}
		return 0
	}
	lister, scope := open(t, mounted(t, s), Options{})
	before := openDescriptors(t)
	require.ErrorIs(t, lister.List(ctx, scope, object.Hints{}, func(*object.Batch) error { return nil }), context.Canceled)
	close(release)
	assert.Eventually(t, func() bool { return openDescriptors(t) <= before }, 5*time.Second, 10*time.Millisecond)
}

func TestABlockedSinkStopsTheReading(t *testing.T) {
	const files = 4 * maxBacklog
	var furthest atomic.Int64
	s := shareOf(sourcetest.Numbered("", files)...)
	s.Fault = func(_ share.Call, _ string, offset int) syscall.Errno {
		if offset > 0 {
			furthest.Store(int64(offset))
		}
		return 0
	}
	lister, scope := open(t, mounted(t, s), Options{NoStat: true})
	var blocked atomic.Bool
	var emitted atomic.Int64
	gate := make(chan struct{})
	require.NoError(t, lister.List(t.Context(), scope, object.Hints{}, func(batch *object.Batch) error {
		if emitted.Add(int64(len(batch.Records))) < 100 {
			return nil
		}
		if blocked.CompareAndSwap(false, true) {
			time.Sleep(time.Second)
			assert.Less(t, furthest.Load(), int64(3*maxBacklog))
			close(gate)
		}
		<-gate
		return nil
	}))
	assert.EqualValues(t, files+1, emitted.Load())
}

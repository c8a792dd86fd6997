package object

import (
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"inventory/internal/proptest"
)

func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return strings.Join(parts, "") })
}

func TestEveryNameSurvivesItsStoredForm(t *testing.T) {
	names := joined("a", "é", "\xff", "\xee", "\xbe", "\xbf", "\x80", "\uef7f", "\uef80", "\uefff", "\uf000", "\ufffd")
	proptest.Check(t, 2000, func(t *rapid.T) {
		name := names.Draw(t, "name")
		require.True(t, utf8.ValidString(Escape(name)))
		require.Equal(t, name, Unescape(Escape(name)))
	})
	assert.Equal(t, "é\uefff", Escape("é\xff"))
	assert.Equal(t, "\uefee\uefbe\uef80", Escape("\uef80"))
}

func TestRangesHoldASubtreeAndNoNeighbour(t *testing.T) {
	paths := rapid.Map(joined("a", "/a", "-", ".", "0", "\x01"), func(path string) string { return "/" + strings.TrimLeft(path, "/") })
	proptest.Check(t, 2000, func(t *rapid.T) {
		root := paths.Draw(t, "root")
		name := rapid.OneOf(paths, rapid.Map(joined("/a", "-", "0", "\x01"), func(rest string) string { return root + rest })).Draw(t, "name")
		want := name == root || strings.HasPrefix(name, strings.TrimSuffix(root, "/")+"/")
		require.Equal(t, want, InSubtree(root, name))
		require.Equal(t, want, slices.ContainsFunc(Subtree(root), func(r Range) bool { return r.Low <= name && name < r.High }))
	})
}

func TestNameParts(t *testing.T) {
	for name, want := range map[string][2]string{
		"/": {"", ""}, "/usr": {"/", ""}, "/a.d/b": {"/a.d", ""}, "/a/b.TAR.GZ": {"/a", "gz"},
		"/a/.profile": {"/a", ""}, "/a/.b.swp": {"/a", "swp"}, "/a/b.": {"/a", ""}, "key.É": {"", "é"},
	} {
		assert.Equal(t, want, [2]string{DirOf(name), ExtOf(name)}, name)
	}
}

func TestTimesThatCannotBeStoredAreAbsent(t *testing.T) {
	micros, ok := Unix(-1, 999_999_999).Micros()
	assert.True(t, ok)
	assert.EqualValues(t, -1, micros)
	for _, absent := range []Time{{}, Unix(endStorableSecond, 0), Unix(firstStorableSecond-1, 0), Unix(math.MinInt64, 0), Unix(0, 1e9)} {
		_, hasMicros := absent.Micros()
		_, hasNanos := absent.Nanos()
		assert.False(t, hasMicros || hasNanos, absent)
	}
	_, hasMicros := Unix(1e10, 0).Micros()
	_, hasNanos := Unix(1e10, 0).Nanos()
	assert.True(t, hasMicros && !hasNanos, "the year 2286")
}

func TestStoredHashesNeverChange(t *testing.T) {
	record := Record{
		Scope: &Scope{Scheme: SchemeFile, Bucket: "nas"}, Name: "/a/b", Type: Symlink, Size: 1, Updated: Unix(2, 3), Created: Unix(4, 5),
		FileAttributes: FileAttributes{Allocated: 6, Inode: 7, Links: 8, Mode: 9, UID: 10, GID: 11, LinkTarget: "c", Changed: Unix(12, 13)},
	}
	key := record.Key()
	assert.Equal(t, [2]uint64{0x6ca97d896ff822ff, 0xa8078b88215269c8}, [2]uint64{uint64(key.High), uint64(key.Low)}) // sha256sum of file://nas//a/b
	assert.EqualValues(t, -5743332024919878246, record.Fingerprint())
}

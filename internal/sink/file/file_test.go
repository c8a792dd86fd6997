package file

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/atomicfile"
	"inventory/internal/object"
	"inventory/internal/sink"
	"inventory/internal/testfs"
	"inventory/schema"
)

var (
	scope     = &object.Scope{Scheme: object.SchemeFile, Bucket: "nas", Root: "/"}
	fileNames = []string{"out.ldjson", "out.ldjson.gz", "out.NDJSON.zst", "out.parquet"}
)

func create(t *testing.T, path string) sink.Sink {
	t.Helper()
	format, err := FormatOf(path)
	require.NoError(t, err)
	output, err := atomicfile.Create(path)
	require.NoError(t, err)
	created, err := New(output, format, object.FileFields(object.Full))
	require.NoError(t, err)
	return created
}

func TestALineHasWhatTheBigQuerySchemaDescribes(t *testing.T) {
	full := object.Record{
		Scope: scope, Name: "/a", Type: object.Symlink, Known: ^object.Known(0), Size: 1,
		Updated: object.Unix(-1, 5_001), Created: object.Unix(253402300799, 0),
		FileAttributes: object.FileAttributes{
			Inode: math.MaxUint64, Device: 2, Links: 3, Mode: 0o644, UID: 4, GID: 5, UserName: strings.Repeat("u", 40), GroupName: "g",
			LinkTarget: "/a", Accessed: object.Unix(0, 0), Changed: object.Unix(86400, 0),
		},
	}
	const fullLine = `{"url":"/a","scheme":"file","bucket":"nas","name":"/a","type":"symlink","inode":"18446744073709551615","size":1,` +
		`"allocated":0,"device":2,"links":3,"mode":420,"uid":4,"gid":5,"userName":"uuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuuu","groupName":"g",` +
		`"linkTarget":"/a","updated":"1969-12-31T23:59:59.000005Z","timeCreated":"9999-12-31T23:59:59.000000Z",` +
		`"timeAccessed":"1970-01-01T00:00:00.000000Z","timeChanged":"1970-01-02T00:00:00.000000Z",` +
		`"updatedNs":"-999994999","changedNs":"86400000000000"}` + "\n"
	bare := object.Record{Scope: scope, Name: "/b", Type: object.File, Updated: object.Unix(1e12, 0)}

	var output bytes.Buffer
	lines, err := New(atomicfile.Stream(&output), NDJSON, object.FileFields(object.Full))
	require.NoError(t, err)
	require.NoError(t, lines.Write(&object.Batch{Records: []object.Record{full, bare, full}}))
	assert.Equal(t, fullLine+`{"url":"/b","scheme":"file","bucket":"nas","name":"/b","type":"file"}`+"\n"+fullLine, output.String())

	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(fullLine), &members))
	for name := range members {
		assert.True(t, slices.ContainsFunc(schema.ListingColumns(), func(c schema.Column) bool { return c.Name == name }), name)
	}
}

func TestEveryFormatKeepsAwkwardNamesFromManyWriters(t *testing.T) {
	const writers, batches = 8, 400 // enough for several row groups
	var want []string
	for _, name := range testfs.AwkwardNames {
		want = append(want, fmt.Sprintf("%s|%d|%d", hex.EncodeToString([]byte(object.Escape("/"+name))), writers*batches, uint64(math.MaxUint64)))
	}
	slices.Sort(want)
	for _, name := range fileNames {
		path := filepath.Join(t.TempDir(), name)
		destination := create(t, path)
		var writing sync.WaitGroup
		for writer := range writers {
			writing.Go(func() {
				for n := range batches {
					var batch object.Batch
					for _, name := range testfs.AwkwardNames {
						batch.Records = append(batch.Records, object.Record{
							Scope: scope, Name: object.Escape("/" + name), Known: ^object.Known(0), Size: int64(writer*batches + n),
							FileAttributes: object.FileAttributes{Inode: math.MaxUint64},
						})
					}
					assert.NoError(t, destination.Write(&batch))
				}
			})
		}
		writing.Wait()
		assert.NoFileExists(t, path)
		require.NoError(t, destination.Commit(t.Context()))
		require.NoError(t, destination.Close())

		reader := "read_json"
		if filepath.Ext(name) == ".parquet" {
			reader = "read_parquet"
		}
		assert.Equal(t, strings.Join(want, "\n"), testfs.DuckDB(t, ":memory:",
			fmt.Sprintf("SELECT lower(hex(name)), count(DISTINCT size), max(inode) FROM %s('%s') GROUP BY 1 ORDER BY 1", reader, path)), name)
	}
}

func TestClosingWithoutACommitLeavesNothing(t *testing.T) {
	for _, name := range fileNames {
		dir := t.TempDir()
		destination := create(t, filepath.Join(dir, name))
		require.NoError(t, destination.Write(&object.Batch{Records: []object.Record{{Scope: scope, Name: "/a"}}}))
		require.NoError(t, destination.Close())
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, entries, name)
	}
}

func TestANameOfAnotherFormatIsRefused(t *testing.T) {
	for _, name := range []string{"out.csv", "out.parquet.gz", "out.ldjson.xz"} {
		_, err := FormatOf(name)
		assert.ErrorContains(t, err, name)
	}
}

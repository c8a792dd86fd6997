package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/testfs"
	"inventory/internal/testfs/fakegcs"
	"inventory/internal/testfs/layouts"
)

func (c cli) urls() []string { return strings.Fields(c.value("SELECT url FROM objects ORDER BY url")) }

// loaderConfig is a file as gcs-inventory-loader's users have it.
const loaderConfig = `[GCP]
PROJECT=my-project
# GCS_PROJECT=CONFIGURE_ME
[RUNTIME]
WORKERS=64
WORK_QUEUE_SIZE=1000
[BIGQUERY]
DATASET_NAME=CONFIGURE_ME
INVENTORY_TABLE=object_metadata
BATCH_WRITE_SIZE=500
[PUBSUB]
TOPIC_SHORT_NAME=gcs_updates
SUBSCRIPTION_SHORT_NAME=gcs_updates_sub_01
`

func TestTheLoadersCommandsWorkOnTheEmulator(t *testing.T) {
	emulator, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1"})
	require.NoError(t, err)
	defer emulator.Stop()
	t.Setenv("STORAGE_EMULATOR_HOST", emulator.URL())
	put := func(bucket, name, content string) {
		emulator.CreateObject(fakestorage.Object{
			ObjectAttrs: fakestorage.ObjectAttrs{BucketName: bucket, Name: name, Metadata: map[string]string{"k": "v"}}, Content: []byte(content),
		})
	}
	emulator.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "bucket1", VersioningEnabled: true})
	emulator.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "empty"})
	for _, name := range []string{"stuff/a", "stuff-old/b"} {
		put("bucket1", name, "1")
		put("bucket2", name, "2")
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("default.cfg", []byte(loaderConfig), 0o600))

	c := newCLI(t)
	c.do("load", "gs://bucket1/stuff")
	assert.Equal(t, []string{"gs://bucket1/stuff/a"}, c.urls())
	c.do("--log_level", "WARNING", "load", "bucket1", "bucket2", "-p", "stuff/")
	assert.Equal(t, []string{"gs://bucket1/stuff/a", "gs://bucket2/stuff/a"}, c.urls())
	_, messages := c.exits(exitDone, "load")
	assert.Contains(t, messages, "gs://empty/: 0 objects")
	assert.Contains(t, messages, "made 4 requests, which cost about $0.000020")
	assert.Len(t, c.urls(), 4)
	assert.Equal(t, 4, strings.Count(c.do("cat"), `"metadata":[{"key":"k","value":"v"}]`))

	put("bucket1", "stuff/a", "longer")
	c.do("load", "bucket1", "--versions")
	assert.Equal(t, "1\tnoncurrent\n6", c.value("SELECT size, endReason FROM object_metadata WHERE bucket = 'bucket1' AND name = 'stuff/a' ORDER BY size"))

	c.do("cat", "bucket2", "-o", "gs://empty/reports/inventory.ldjson")
	written, err := emulator.GetObject("empty", "reports/inventory.ldjson")
	require.NoError(t, err)
	assert.Equal(t, c.do("cat", "bucket2"), string(written.Content))
	c.exits(exitFailed, "cat", "missing", "-o", "gs://empty/failed.ldjson")
	_, err = emulator.GetObject("empty", "failed.ldjson")
	assert.Error(t, err)
}

func TestEveryColumnReachesEverySink(t *testing.T) {
	fakegcs.Start(t).Put("bucket", fakegcs.Object{
		Name: "a/\uef80.TXT", Generation: 1<<53 + 1, Size: 5,
		Members: `,"cacheControl":"cc","contentDisposition":"cd","contentEncoding":"ce","contentLanguage":"cl","customTime":"2020-01-01T00:00:00Z",` +
			`"kmsKeyName":"key","componentCount":2,"eventBasedHold":true,"temporaryHold":false,"retentionExpirationTime":"2030-01-01T01:00:00+01:00",` +
			`"metadata":{"z":"'; \u0000\"\ud83d\ude00","a":""},"customerEncryption":{"encryptionAlgorithm":"AES256","keySha256":"s","new":1},` +
			`"addedLater":{"name":["x",null]}`,
		ACL: `,"owner":{"entity":"user-o"},"acl":[{"entity":"e","role":"OWNER","generation":"7","addedLater":[],` +
			`"projectTeam":{"projectNumber":"1","team":"owners"}},{"entity":"allUsers"}]`,
	})
	c, file := newCLI(t), filepath.Join(t.TempDir(), "out.parquet")
	var line map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(c.do("cat", "gs://bucket", "--acls")), &line))
	for name, want := range map[string]string{
		"generation": `"9007199254740993"`, "size": "5", "temporaryHold": "false", "retentionExpirationTime": `"2030-01-01T00:00:00.000000Z"`,
		"metadata": `[{"key":"a","value":""},{"key":"z","value":"'; \u0000\"😀"}]`, "customerEncryption": `{"encryptionAlgorithm":"AES256","keySha256":"s"}`,
		"acl": `[{"generation":"7","entity":"e","role":"OWNER","projectTeam":{"projectNumber":"1","team":"owners"}},{"entity":"allUsers"}]`,
	} {
		assert.Equal(t, want, string(line[name]), name)
	}
	assert.Len(t, line, 32+3, "the loader's columns but timeDeleted, and url, scheme and type")

	c.do("load", "gs://bucket", "--acls")
	c.do("cat", "gs://bucket", "--acls", "-o", file)
	for _, relation := range []string{"objects", "'" + file + "'"} {
		var row map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(c.do("query", "--format", "ndjson", "FROM "+relation)), &row))
		for name, want := range line {
			if want[0] == '[' || want[0] == '{' {
				assert.NotEmpty(t, row[name], name)
			} else {
				assert.Equal(t, string(want), string(row[name]), name)
			}
		}
	}
	assert.Equal(t, "'; \x00\"😀\t7\towners\tallUsers\ts\ttxt",
		c.value("SELECT metadata[2].value, acl[1].generation, acl[1].projectTeam.team, acl[2].entity, customerEncryption.keySha256, ext FROM objects"))
	assert.Equal(t, "a/\uef80.TXT", c.value("SELECT name FROM objects"))
	assert.Equal(t, "gs://bucket/a/\uef80.TXT\t\uef80.TXT", c.value("SELECT url, base FROM objects"))
}

func TestTroubleWithOneBucketOrRangeStopsNothingElse(t *testing.T) {
	server, c, root := fakegcs.Start(t), newCLI(t), testfs.TempDir(t)
	keys := layouts.All[0].Keys(3000)
	server.Put("good", fakegcs.Named("a")...)
	server.Put("flaky", fakegcs.Named(keys...)...)
	c.do("load", "gs://flaky")

	server.Put("flaky", fakegcs.Named(keys[1:]...)...)
	server.Fault = func(_ int64, bucket string, query url.Values) int {
		if bucket == "forbidden" || query.Has("pageToken") {
			return http.StatusForbidden
		}
		return 0
	}
	_, messages := c.exits(exitPartial, "load", "gs://missing", "gs://forbidden", "gs://flaky", "gs://good", root)
	assert.Contains(t, messages, "gs://missing/: the bucket does not exist")
	assert.Contains(t, messages, "gs://forbidden/: 403 Forbidden")
	assert.Contains(t, messages, fmt.Sprintf("list from %q ", keys[1000]))
	assert.Equal(t, "1\nflaky\t2999\ngood\t1", c.value("SELECT bucket, count(*) FROM objects GROUP BY 1 ORDER BY 1"))

	assert.Contains(t, c.do("status", "gs://flaky", "--format", "ndjson"), `"unseen":1999`)

	both := c.do("cat", "gs://good", "gs://good/", root)
	assert.Equal(t, 2, strings.Count(both, "\n"))
	assert.Equal(t, 1, strings.Count(both, "updatedNs"))
	c.exits(exitFailed, "load", "gs://missing")
}

func TestAKnownBucketThatIsLostOrEmptiedKeepsItsRows(t *testing.T) {
	server, c := fakegcs.Start(t), newCLI(t)
	var forbidden atomic.Bool
	server.Fault = func(int64, string, url.Values) int { return map[bool]int{true: http.StatusForbidden}[forbidden.Load()] }
	server.Put("large", fakegcs.Named(layouts.All[1].Keys(17_000)...)...)
	server.Put("other", fakegcs.Named("a")...)
	c.do("load", "gs://large")

	forbidden.Store(true)
	_, messages := c.exits(exitFailed, "load", "gs://large", "--skip-unreadable")
	assert.Equal(t, 1, strings.Count(messages, "403"))
	forbidden.Store(false)
	server.Put("large")
	c.exits(exitFailed, "load", "gs://large")
	_, messages = c.exits(exitPartial, "load", "gs://large", "gs://other")
	assert.Contains(t, messages, "gs://large/ has nothing in it, but the inventory has 17,000 objects there")
	assert.Equal(t, "17001", c.value("SELECT count(*) FROM objects"))
}

func TestShardsLoadTheWholeBucketSideBySide(t *testing.T) {
	server, c := fakegcs.Start(t), newCLI(t)
	keys := layouts.All[4].Keys(6000)
	server.Put("bucket", fakegcs.Named(keys...)...)
	for _, source := range []string{"the bucket", "the warehouse"} {
		server.Requests.Store(0)
		shards := strings.Split(strings.TrimSpace(c.do("split", "gs://bucket", "-n", "3", "--format", "lines")), "\n")
		require.Len(t, shards, 3)
		assert.Equal(t, source == "the bucket", server.Requests.Load() > 0)

		var loads sync.WaitGroup
		for _, shard := range shards {
			cells := strings.Split(shard, "\t")
			loads.Go(func() {
				output, err := c.process("load", "gs://bucket", "--start-at", cells[1], "--end-before", cells[2]).CombinedOutput()
				assert.NoError(t, err, "%s", output)
			})
		}
		loads.Wait()
		assert.True(t, slices.Equal(keys, strings.Split(c.value("SELECT name FROM object_metadata ORDER BY name"), "\n")), source)
		assert.Equal(t, "3\ttrue", c.value("SELECT count(*), bool_and(objects BETWEEN 1900 AND 2100) FROM scans WHERE NOT superseded"), source)
	}
	server.Put("tiny", fakegcs.Named("a", "b\uef80")...)
	assert.Equal(t, "0\t\tb\uef80\t1\n1\tb\uef80\t\t1\n", c.do("split", "gs://tiny", "-n", "2", "--format", "lines"))
	_, messages := c.exits(exitFailed, "split", "gs://tiny", "-n", "3")
	assert.Contains(t, messages, "too few keys for 3 shards; try -n 2")
}

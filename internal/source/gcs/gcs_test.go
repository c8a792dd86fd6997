package gcs

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/object"
	"inventory/internal/source"
	"inventory/internal/source/sourcetest"
	"inventory/internal/testfs/fakegcs"
	"inventory/internal/testfs/layouts"
)

func connect(t *testing.T, billingProject string) *Lister {
	t.Helper()
	client, err := Connect(t.Context(), billingProject)
	require.NoError(t, err)
	return NewLister(client, Options{RetryPause: time.Microsecond})
}

func scopeOf(bucket, prefix string) *object.Scope {
	return object.BucketScope(Scheme, bucket, prefix, object.Range{})
}

func TestContract(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T, names []string) (source.Lister, func(string) *object.Scope) {
		var keys []string
		for _, name := range names {
			keys = append(keys, "root/"+name)
		}
		server := fakegcs.Start(t)
		server.Put("bucket", fakegcs.Named(keys...)...)
		server.PageSize = func(int64) int { return 70 }
		return connect(t, ""), func(folder string) *object.Scope { return scopeOf("bucket", "root"+folder+"/") }
	}, func(name string) bool { return utf8.ValidString(name) && !strings.ContainsAny(name, "\r\n") })
}

func TestOddKeysAreExact(t *testing.T) {
	keys := []string{"a//b", "/a", "./a", "a/../b", "bar/", "\x01\x1f", "\x7f", "é", "\U0010ffff", "\uef80", "a+b %41#?&", strings.Repeat("k", 1024)}
	server := fakegcs.Start(t)
	server.Put("bucket", append(fakegcs.Named(keys...), fakegcs.Object{Name: "placeholder/"})...)
	server.PageSize = func(int64) int { return 2 }
	records := sourcetest.Collect(t, connect(t, ""), scopeOf("bucket", "")).Records
	require.Len(t, records, len(keys)+1)
	assert.Equal(t, object.Dir, records["placeholder/"].Type)
	for _, key := range keys {
		assert.Equal(t, object.File, records[key].Type, "%q", key)
		assert.Contains(t, sourcetest.Collect(t, connect(t, ""), scopeOf("bucket", key)).Records, key)
	}
}

func TestNothingIsLostOrDoubledByBadPagesAndFaults(t *testing.T) {
	keys := layouts.All[3].Keys(20_000)
	server := fakegcs.Start(t)
	server.Put("bucket", fakegcs.Named(keys...)...)
	server.PageSize = func(request int64) int { return []int{300, 0, 1, 1000}[request%4] }
	var mu sync.Mutex
	tries := map[string]int{}
	server.Fault = func(request int64, _ string, query url.Values) int {
		mu.Lock()
		defer mu.Unlock()
		if tries[query.Encode()]++; tries[query.Encode()] > 4 {
			return 0
		}
		return []int{0, fakegcs.CutOff, 429, 0, 503, 0, 500, 408, 0}[request%9]
	}
	listing := sourcetest.Collect(t, connect(t, ""), scopeOf("bucket", ""))
	assert.Empty(t, listing.Gaps)
	assert.Equal(t, keys, listing.Names())
}

func TestRefusalsAreGapsThatNameTheCause(t *testing.T) {
	server := fakegcs.Start(t)
	server.Put("paying", fakegcs.Named("a")...).RequesterPays = true
	server.Fault = func(_ int64, bucket string, _ url.Values) int {
		return map[string]int{"forbidden": http.StatusForbidden, "broken": http.StatusBadGateway}[bucket]
	}
	for bucket, want := range map[string]string{
		"missing": "failed: the bucket does not exist", "forbidden": "denied: 403 Forbidden: Injected.",
		"broken": "failed: 502 Bad Gateway: Injected. (tried 8 times)", "paying": "provided. Name the project that pays with --billing-project",
	} {
		gaps := sourcetest.Collect(t, connect(t, ""), scopeOf(bucket, "")).Gaps
		require.Len(t, gaps, 1)
		assert.Contains(t, string(gaps[0].Reason)+": "+gaps[0].Err.Error(), want)
	}
	assert.Len(t, sourcetest.Collect(t, connect(t, "payer"), scopeOf("paying", "")).Records, 1)
}

func TestOnlyAListingPassesForOne(t *testing.T) {
	for _, body := range []string{
		"", "<html>", `[]`, `{"error":{}}`, `{"kind":"storage#bucket"}`, `{"items":{}}`, `{"items":[{"name":"a"}`,
		`{"items":[{}]}`, `{"items":[7]}`, "{\"items\":[{\"name\":\"\xff\"}]}", `{"items":[{"name":"a","size":"big"}]}`,
		`{"items":[{"name":"a","metadata":[]}]}`, `{"items":[{"name":"a","updated":"today"}]}`,
	} {
		_, err := new(decoder).decode([]byte(body), nil, false)
		assert.Error(t, err, body)
	}
	_, err := new(decoder).decode([]byte("{}"), nil, true)
	assert.Error(t, err)
}

func TestCostFollowsTheKindOfBucket(t *testing.T) {
	server := fakegcs.Start(t)
	server.Put("cold", fakegcs.Named("a")...).Members = `,"storageClass":"COLDLINE","locationType":"multi-region","hierarchicalNamespace":{"enabled":true}`
	server.Put("plain")
	lister := connect(t, "")
	names, err := lister.Buckets(t.Context(), fakegcs.Project)
	require.NoError(t, err)
	require.Equal(t, []string{"cold", "plain"}, names)
	for _, name := range names {
		sourcetest.Collect(t, lister, scopeOf(name, ""))
	}
	requests, dollars := lister.Usage()
	assert.EqualValues(t, 3, requests)
	assert.InEpsilon(t, (0.005+0.005+0.02*2*1.3)/1000, dollars, 1e-9)
}

func TestRequestsCarryTheTokenOfTheDefaultCredentials(t *testing.T) {
	t.Setenv("STORAGE_EMULATOR_HOST", "")
	t.Setenv("GCE_METADATA_HOST", "127.0.0.1:1")
	path := filepath.Join(t.TempDir(), "credentials.json")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	_, err := Connect(t.Context(), "")
	require.ErrorContains(t, err, "found no working Google credentials: run `gcloud auth application-default login`")

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			_, _ = io.WriteString(w, `{"access_token":"dummy","token_type":"Bearer","expires_in":3600}`)
		} else {
			_, _ = fmt.Fprintf(w, `{"items":[{"name":%q}]}`, r.Header.Get("Authorization"))
		}
	}))
	defer server.Close()
	subject := filepath.Join(t.TempDir(), "subject")
	require.NoError(t, os.WriteFile(subject, []byte("dummy"), 0o600))
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `{"type":"external_account","audience":"test","token_url":"%s/token",
		"subject_token_type":"urn:ietf:params:oauth:token-type:jwt","credential_source":{"file":%q}}`, server.URL, subject), 0o600))
	lister := connect(t, "")
	lister.client.endpoint = server.URL + "/"
	assert.Equal(t, []string{"Bearer dummy"}, slices.Collect(maps.Keys(sourcetest.Collect(t, lister, scopeOf("bucket", "")).Records)))
}

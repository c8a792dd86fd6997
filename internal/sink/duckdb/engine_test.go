package duckdb

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/sink/warehouse"
	"inventory/internal/sink/warehousetest"
	"inventory/internal/tabular"
	"inventory/internal/testfs"
	"inventory/schema"
)

func engineAt(t testing.TB, path string) *Engine {
	t.Helper()
	engine, err := New(path, 0, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return engine
}

// loaded returns a warehouse that holds /r and /r/a.
func loaded(t *testing.T) (*Engine, *warehousetest.Store) {
	t.Helper()
	engine := engineAt(t, filepath.Join(t.TempDir(), "test.duckdb"))
	store := warehousetest.NewStore(t, engine)
	store.Load(warehousetest.Files("/r", "/r/a"))
	return engine, store
}

func TestPromises(t *testing.T) {
	warehousetest.Run(t, func(t testing.TB) warehouse.Engine {
		return engineAt(t, filepath.Join(t.TempDir(), `it's [a*] %20 @root é`, "size=7", "test.duckdb"))
	})
}

func TestTheStockCLIOpensTheStore(t *testing.T) {
	engine, store := loaded(t)
	store.Load(warehousetest.Files("/r", "/r/b.TXT"))
	assert.Equal(t, "/r/b.TXT|b|txt|2", testfs.DuckDB(t, engine.path, "SELECT url, stem, ext, depth FROM objects WHERE type = 'file'"))
	assert.Equal(t, "v1.4.0+", testfs.DuckDB(t, engine.path, "SELECT tags['storage_version'] FROM duckdb_databases() WHERE path IS NOT NULL"))
}

func TestTheStoreAndItsLogArePrivate(t *testing.T) {
	engine, _ := loaded(t)
	require.NoError(t, engine.Write(t.Context(), func(s warehouse.Session) error {
		require.NoError(t, s.(*session).run(t.Context(), "DELETE FROM scans", "COMMIT", "BEGIN"))
		for _, suffix := range []string{"", ".wal", ".work"} {
			info, err := os.Stat(engine.path + suffix)
			require.NoError(t, err)
			assert.Positive(t, info.Size())
			assert.Zero(t, info.Mode().Perm()&0o077, suffix)
		}
		return nil
	}))
}

func TestWhatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	foreign := func(statements ...string) func(string) {
		return func(path string) {
			s, err := connect(t.Context(), path, settings{memory: defaultWriteMemory, spill: t.TempDir()})
			require.NoError(t, err)
			defer s.close()
			require.NoError(t, s.run(t.Context(), statements...))
		}
	}
	content := func(text string) func(string) {
		return func(path string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	}
	for want, create := range map[string]func(string){
		"it is not a DuckDB file":          content("SQLite format 3\x00"),
		"is not an inventory warehouse":    content("a,b\n"),
		"cannot open the warehouse":        content("12345678DUCK, cut short"),
		"it has no table inventory_format": foreign("CREATE TABLE objects (name TEXT)"),
		"has format 2, and this release":   foreign("CREATE TABLE inventory_format AS SELECT 2::BIGINT AS version"),
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "theirs.csv")
		create(path)
		before, err := os.ReadFile(path)
		require.NoError(t, err)

		engine := engineAt(t, path)
		require.ErrorContains(t, engine.Create(t.Context()), want)
		require.ErrorContains(t, engine.Write(t.Context(), nil), want)
		require.ErrorContains(t, engine.Query(t.Context(), "SELECT 1", nil), want)

		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, before, after)
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, entries, 1)
	}
	assert.Equal(t, 1, schema.Version, "the test's newer format must stay newer")
}

func TestQueryOnlyReads(t *testing.T) {
	engine, store := loaded(t)
	target := filepath.Join(t.TempDir(), "written")
	for _, sql := range []string{
		"DELETE FROM object_metadata", "DROP VIEW objects", "SELECT 1; DELETE FROM scans", "CREATE TEMP TABLE t AS SELECT 1",
		"COPY objects TO '" + target + "'", "COPY objects TO '" + target + "'; SELECT 1", "EXPLAIN ANALYZE COPY objects TO '" + target + "'",
		"ATTACH '" + target + "'", "INSTALL httpfs", "SET threads = 1", "-- nothing",
	} {
		require.ErrorIs(t, engine.Query(t.Context(), sql, nil), errNotReadOnly, sql)
	}
	assert.NoFileExists(t, target)
	assert.Equal(t, []string{"/r/a"}, store.Live())
}

func TestQueryGivesExactValuesOfEveryType(t *testing.T) {
	_, store := loaded(t)
	assert.Equal(t, `{"huge":170141183460469231731687303715884105727,"decimal":-0.05,"float":0.5,"small":1,"ok":true,`+
		`"zoned":"2020-01-01T00:00:00.000000Z","plain":"2020-01-01T01:00:00.000000Z","nanos":"2020-01-01 00:00:00.123456789","day":"1969-12-31",`+
		`"span":"01:00:00","list":[{"key":"'?"}],"blob":"\\xFF","a":1,"a_1":2}`+"\n",
		store.Text(tabular.NDJSON, `SELECT 170141183460469231731687303715884105727 AS huge, -0.05::DECIMAL(2, 2) AS "decimal", 0.5::FLOAT AS "float",
			1::UTINYINT AS small, true AS ok, TIMESTAMPTZ '2020-01-01 01:00+01' AS zoned, TIMESTAMP '2020-01-01 01:00' AS plain,
			'2020-01-01 00:00:00.123456789'::TIMESTAMP_NS AS nanos, DATE '1969-12-31' AS "day", INTERVAL 1 HOUR AS span,
			[{key: '''?'}] AS list, '\xFF'::BLOB AS "blob", NULL AS nothing, 1 AS a, 2 AS a; -- it's over`))
	assert.Contains(t, store.Rows("DESCRIBE objects")[0], "url VARCHAR")
	assert.Empty(t, store.Rows("SELECT * FROM objects WHERE false"))
}

func TestALargeResultKeepsItsOrderAndItsText(t *testing.T) {
	engine, _ := loaded(t)
	next := int64(300_000)
	require.NoError(t, engine.Query(t.Context(), "SELECT n, 'row ' || n FROM range(300000) AS t(n) ORDER BY n DESC", func(result tabular.Result) error {
		for row, err := range result.Rows {
			if next--; err != nil || row[0].Int != next || row[1].Text != "row "+strconv.FormatInt(next, 10) {
				t.Fatalf("row %d is %v, %v", next, row, err)
			}
		}
		return nil
	}))
	assert.Zero(t, next)
}

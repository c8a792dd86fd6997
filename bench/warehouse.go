package main

import (
	"fmt"
	"os"
	"path/filepath"
)

const findIntoDuckDB = `find "$1" -printf "$2" |
	duckdb "$3" "CREATE TABLE files AS FROM read_csv('/dev/stdin', delim = '\t', header = false, quote = '')"`

func (b *bench) load() {
	header("load", "Tree", "First `load`", "Memory", "`find -printf \\| duckdb`", "`load` again", "Memory", "Database", "After ten more")
	scratch := filepath.Join(b.dir, "databases")
	defer os.RemoveAll(scratch)
	db, peerDB := filepath.Join(scratch, "ours.duckdb"), filepath.Join(scratch, "peer.duckdb")
	for _, t := range b.trees {
		first, again := command(b.inventory, "--db", db, "load", t.path), command(b.inventory, "--db", db, "load", t.path)
		peer := pipeline(findIntoDuckDB, t.path, findFormat, peerDB)
		first.prepare = removing(scratch)
		again.prepare = func() func() { b.changeOnePercent(t); return nil }
		m := b.race(first, peer, again)

		first.run()
		size := megabytesOf(db)
		for range 10 {
			again.run()
		}
		row(t.name, m[0].String(), m[0].megabytes(), m[1].over(m[0]), m[2].over(m[0]), m[2].megabytes(), size, megabytesOf(db))
	}
}

func (b *bench) query() {
	header("query on the bushy tree, whole process", "Command", "Time", "Memory")
	scratch := filepath.Join(b.dir, "databases")
	defer os.RemoveAll(scratch)
	db := filepath.Join(scratch, "ours.duckdb")
	command(b.inventory, "--db", db, "load", b.trees[0].path).run()
	measure := func(label string, args ...string) {
		m := b.race(command(append([]string{b.inventory, "--db", db}, args...)...))[0]
		row(label, m.String(), m.megabytes())
	}
	for _, sql := range []string{"SELECT count(*) FROM objects", "SELECT ext, sum(size) FROM objects GROUP BY 1 ORDER BY 2 DESC LIMIT 10"} {
		measure("`"+sql+"`", "query", sql)
	}
	for _, format := range []string{"nul", "csv", "ndjson", "table", "parquet"} {
		const sql = "SELECT url, size, updated FROM objects"
		measure("`"+sql+"` as "+format, "query", sql, "--format", format)
	}
	measure("`SELECT * FROM objects` as ndjson", "query", "SELECT * FROM objects", "--format", "ndjson")
	measure("`status`", "status")
}

func megabytesOf(path string) string {
	info, err := os.Stat(path)
	check(err)
	return fmt.Sprintf("%.0f MB", float64(info.Size())/1e6)
}

package tabular

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/object"
	"inventory/internal/testfs"
)

var everyKind = Of(
	[]Column{
		{Name: "base"},
		{Name: "size", Kind: Integer},
		{Name: "inode", Kind: Unsigned},
		{Name: "updatedNs", Kind: Integer},
		{Name: "sum", Kind: Decimal, Scale: 2},
		{Name: "sum", Kind: Float},
		{Name: "ok", Kind: Boolean},
		{Name: "at", Kind: Timestamp},
		{Name: "on", Kind: Date},
		{Name: "list", Kind: JSON},
	},
	[][]Value{
		{{Text: object.Escape("=a,\"b\n\xff")}, {Int: 1536}, {Int: -1}, {Int: 7}, {Text: "-0.50"}, {Float: 1e15}, {Int: 1}, {Int: -1}, {Int: 1}, {Text: "[1]"}},
		{{Text: "日本"}, {Null: true}, {Int: 2}, {Null: true}, {Text: "10.00"}, {Float: math.Inf(1)}, {}, {Null: true}, {Null: true}, {Null: true}},
	})

func written(t *testing.T, result Result, options Options) string {
	t.Helper()
	var output bytes.Buffer
	require.NoError(t, Write(t.Context(), &output, result, options))
	return output.String()
}

func TestTextFormats(t *testing.T) {
	const rest = "1536|18446744073709551615|7|-0.50|1000000000000000|true|1969-12-31T23:59:59.999999Z|1970-01-02|[1]"
	const second = "日本||2||10.00|+Inf|false|||"
	with := func(separator, row string) string { return strings.ReplaceAll(row, "|", separator) }
	for format, want := range map[Format]string{
		CSV:   "base,size,inode,updatedNs,sum,sum,ok,at,on,list\n\"'=a,\"\"b\n\uefff\"," + with(",", rest+"\n"+second+"\n"),
		Lines: "=a,\"b\n\xff\t" + with("\t", rest+"\n"+second+"\n"),
		Nul:   "=a,\"b\n\xff\x00" + with("\x00", rest+"|"+second+"|"),
		NDJSON: `{"base":"=a,\"b\n` + "\uefff" + `","size":1536,"inode":"18446744073709551615","updatedNs":"7","sum":-0.50,` +
			`"sum_1":1000000000000000,"ok":true,"at":"1969-12-31T23:59:59.999999Z","on":"1970-01-02","list":[1]}` + "\n" +
			`{"base":"日本","inode":"2","sum":10.00,"sum_1":"+Inf","ok":false}` + "\n",
	} {
		assert.Equal(t, want, written(t, everyKind, Options{Format: format}), format)
	}
}

func TestTableIsAlignedAndReadableOnATerminalOnly(t *testing.T) {
	result := Of(
		[]Column{{Name: "base"}, {Name: "sum(size)", Kind: Decimal}, {Name: "count(size)", Kind: Integer}, {Name: "age", Kind: Integer, Seconds: true}},
		[][]Value{{{Text: "日本"}, {Text: "1536"}, {Int: 2048}, {Int: 7200}}, {{Text: "\x1b[2J"}, {Null: true}, {Int: 1}, {Int: 90}}})
	assert.Equal(t, `base     sum(size)  count(size)       age
日本       1.5 KiB         2048   2 hours
\x1b[2J       NULL            1  1 minute
`, written(t, result, Options{Format: Table, Terminal: true}))
	assert.Equal(t, `base     sum(size)  count(size)   age
日本          1536         2048  7200
\x1b[2J       NULL            1    90
`, written(t, result, Options{Format: Table}))
}

func TestNoFormatSendsEscapesToATerminal(t *testing.T) {
	result := Of([]Column{{Name: "\x1b]0;"}}, [][]Value{{{Text: object.Escape("\x1b[2J\x9b\u009b")}}})
	for _, format := range []Format{Table, CSV, NDJSON, Lines, Nul} {
		assert.NotRegexp(t, "\x1b|\u009b", written(t, result, Options{Format: format, Terminal: true}), format)
	}
	assert.Error(t, Write(t.Context(), &bytes.Buffer{}, result, Options{Format: Parquet, Terminal: true}))
}

func TestCSVKeepsARowOfOneEmptyCell(t *testing.T) {
	assert.Equal(t, "ext\na\n\"\"\n", written(t, Of([]Column{{Name: "ext"}}, [][]Value{{{Text: "a"}}, {{}}}), Options{Format: CSV}))
}

func TestParquetKeepsOrderAndTypes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "result.parquet")
	require.NoError(t, os.WriteFile(path, []byte(written(t, everyKind, Options{Format: Parquet})), 0o600))
	assert.Equal(t, "base VARCHAR, size BIGINT, inode UBIGINT, updatedNs BIGINT, sum DECIMAL(38,2), sum_1 DOUBLE, ok BOOLEAN, "+
		"at TIMESTAMP WITH TIME ZONE, on DATE, list JSON",
		testfs.DuckDB(t, ":memory:", "SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE FROM '"+path+"')"))
	assert.Equal(t, "18446744073709551615|-0.50|true|-1|1970-01-02\n2|10.00|false|NULL|NULL",
		testfs.DuckDB(t, ":memory:", `SELECT inode, sum, ok, epoch_us("at"), "on" FROM '`+path+"'"))
}

func TestRowsAreWrittenAsTheyComeUntilOneFails(t *testing.T) {
	broken := errors.New("broken")
	for _, format := range []Format{Table, CSV, NDJSON, Lines, Nul} {
		var output bytes.Buffer
		endless := Result{Columns: []Column{{Name: "n", Kind: Integer}}, Rows: func(yield func([]Value, error) bool) {
			for n := int64(0); output.Len() == 0 && n < 1e6 && yield([]Value{{Int: n}}, nil); n++ {
				continue
			}
			yield(nil, broken)
		}}
		require.ErrorIs(t, Write(context.Background(), &output, endless, Options{Format: format}), broken)
		assert.Positive(t, output.Len(), format)
	}
}

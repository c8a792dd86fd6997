package duckdb

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"inventory/internal/console"
	"inventory/internal/sink/warehouse"
	"inventory/internal/sink/warehousetest"
	"inventory/internal/tabular"
	"inventory/internal/testfs"
)

// listen makes the engine's messages readable one by one. It blocks until each is read.
func listen(t *testing.T, engine *Engine) (next func() string) {
	t.Helper()
	reader, writer := io.Pipe()
	t.Cleanup(func() { _ = reader.Close() })
	engine.log = slog.New(console.New(writer))
	lines := bufio.NewScanner(reader)
	return func() string {
		lines.Scan()
		return lines.Text()
	}
}

func TestAResultThatIsBeingReadHoldsNoLock(t *testing.T) {
	engine, store := loaded(t)
	require.NoError(t, engine.Query(t.Context(), "SELECT name FROM objects WHERE type = 'file'", func(result tabular.Result) error {
		store.Load(warehousetest.Files("/r", "/r/b"))
		for row, err := range result.Rows {
			require.NoError(t, err)
			assert.Equal(t, "/r/a", row[0].Text)
		}
		return nil
	}))
}

func TestAWaitingWriterSaysSoAndHoldsBackNewReaders(t *testing.T) {
	engine, store := loaded(t)
	nextMessage := listen(t, engine)
	var commands sync.WaitGroup
	require.NoError(t, engine.Read(t.Context(), func(warehouse.Session) error {
		commands.Go(func() { store.Exec("DELETE FROM object_metadata") })
		assert.Contains(t, nextMessage(), "is busy: waiting for another command that is using it")
		commands.Go(func() { assert.Empty(t, store.Live()) })
		assert.Contains(t, nextMessage(), "is busy: waiting for a command that is writing to it")

		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, engine.Read(ctx, nil), context.DeadlineExceeded)
		return nil
	}))
	commands.Wait()
}

func TestAnotherProgramsLockIsWaitedFor(t *testing.T) {
	engine, store := loaded(t)
	testfs.DuckDB(t, ":memory:", "SELECT 1")
	cli := exec.Command("duckdb", "-list", engine.path)
	input, err := cli.StdinPipe()
	require.NoError(t, err)
	output, err := cli.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cli.Start())
	_, err = io.WriteString(input, "SELECT 1;\n")
	require.NoError(t, err)
	require.True(t, bufio.NewScanner(output).Scan())

	nextMessage := listen(t, engine)
	var reading sync.WaitGroup
	reading.Go(func() { assert.Equal(t, []string{"/r/a"}, store.Live()) })
	assert.Regexp(t, `waiting for .*duckdb \(PID \d+\) to close it`, nextMessage())
	require.NoError(t, input.Close())
	require.NoError(t, cli.Wait())
	reading.Wait()
}

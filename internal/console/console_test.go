package console

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestMessagesAreInertAndFollowTheLevel(t *testing.T) {
	var output bytes.Buffer
	log := slog.New(New(&output))
	log.Debug("hidden")
	log.Warn("two\nlines \x1b[2J")
	assert.Equal(t, "warning: two\nlines \\x1b[2J\n", output.String())
}

func TestProgressGivesTimeLeftOnlyWithATotal(t *testing.T) {
	progress := Progress{Activity: "listing", Objects: 10_000, Bytes: 1 << 30, Counting: true}
	assert.Equal(t, "listing: 10,000 objects, 1.0 GiB, 1,000/s", progress.describe(10*time.Second))
	progress.Expected = 99_500
	assert.Equal(t, "listing: 10,000 objects, 1.0 GiB, 1,000/s, about 1m30s left", progress.describe(10*time.Second))
}

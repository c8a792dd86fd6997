// Package proptest runs property tests that are seeded and quick.
package proptest

import (
	"cmp"
	"flag"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Check tries a property on the same cases every time. RAPID_SEED and
// RAPID_CHECKS ask for others and for more. The test must not be parallel.
func Check(t *testing.T, trials int, property func(*rapid.T)) {
	t.Helper()
	require.NoError(t, flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")))
	require.NoError(t, flag.Set("rapid.checks", cmp.Or(os.Getenv("RAPID_CHECKS"), strconv.Itoa(trials))))
	rapid.Check(t, property)
}

package quote_test

import (
	"encoding/json"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"inventory/internal/object"
	"inventory/internal/proptest"
	"inventory/internal/quote"
	"inventory/internal/testfs"
)

func isActive(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func TestJSONIsExactAndInert(t *testing.T) {
	runes := rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune("aaaaaaaaaaaaaaaa\"\\\x7f\x1f ~\u009b\u202e")))
	proptest.Check(t, 2000, func(t *rapid.T) {
		text := strings.Repeat("a", rapid.IntRange(0, 16).Draw(t, "offset")) + rapid.StringOf(runes).Draw(t, "text") + "12345678"
		encoded := quote.AppendJSON(nil, text)
		var decoded string
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		require.Equal(t, text, decoded)
		require.False(t, strings.ContainsFunc(string(encoded), isActive))
	})
	assert.JSONEq(t, "[\"\u009b\"]", string(quote.AppendJSONDocument(nil, "[\"\u009b\"]")))
	assert.NotContains(t, string(quote.AppendJSONDocument(nil, "[\"\u009b\"]")), "\u009b")
}

func TestNumbersEqualTheStandardLibrarys(t *testing.T) {
	for n := range uint64(10_000) { // every value of either half of eight digits
		require.Equal(t, strconv.FormatUint(n*10_001, 10), string(quote.AppendUint(nil, n*10_001)))
	}
	proptest.Check(t, 2000, func(t *rapid.T) {
		n := rapid.Int64().Draw(t, "n")
		require.Equal(t, "x"+strconv.FormatInt(n, 10), string(quote.AppendInt([]byte("x"), n)))
		require.Equal(t, strconv.FormatUint(uint64(n), 10), string(quote.AppendUint(nil, uint64(n))))
	})
}

func TestTimesEqualTheStandardLibrarys(t *testing.T) {
	var times quote.Times
	proptest.Check(t, 2000, func(t *rapid.T) {
		micros := rapid.Int64Range(-62135596800e6, 253402300799e6).Draw(t, "micros")
		for _, instant := range []int64{micros, micros + rapid.Int64Range(0, 1e6-1).Draw(t, "later")} {
			require.Equal(t, time.UnixMicro(instant).UTC().Format("2006-01-02T15:04:05.000000Z"), string(times.Append(nil, instant)))
		}
	})
}

func TestNamesAreInertOnATerminalAndExactInAShell(t *testing.T) {
	script, want := "printf '%s\\0'", ""
	for _, name := range testfs.AwkwardNames {
		word := quote.Shell(object.Escape(name))
		assert.False(t, strings.ContainsFunc(quote.Terminal(name)+quote.Terminal(object.Escape(name))+word, isActive), "%q", name)
		script, want = script+" "+word, want+name+"\x00"
	}
	output, err := exec.Command("bash", "-c", script).Output()
	require.NoError(t, err)
	assert.Equal(t, want, string(output))
	assert.Equal(t, `é\n\x1b\xff`, quote.Terminal(object.Escape("é\n\x1b\xff")))
}

func TestFormulasAreInertInASpreadsheet(t *testing.T) {
	for text, want := range map[string]string{"=1": "'=1", "-x": "'-x", "\t=1": "'\t=1", "'=1": "''=1", "'a": "'a", "a=1": "a=1", "": ""} {
		assert.Equal(t, want, quote.Spreadsheet(text))
	}
}

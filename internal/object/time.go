package object

import "math"

// Time is an instant as a filesystem gives it. The zero value is absent.
type Time struct {
	seconds     int64
	nanoseconds uint32
	known       bool
}

// The seconds of 0001-01-01 and 10000-01-01: what every engine can store.
const (
	firstStorableSecond = -62135596800
	endStorableSecond   = 253402300800
)

// Unix makes a Time from seconds since 1970 and the nanoseconds that follow.
func Unix(seconds int64, nanoseconds uint32) Time {
	return Time{seconds: seconds, nanoseconds: nanoseconds, known: nanoseconds < 1e9}
}

// Micros returns microseconds since 1970, if the year is from 1 to 9999.
func (t Time) Micros() (int64, bool) {
	return t.seconds*1e6 + int64(t.nanoseconds/1e3),
		t.known && t.seconds >= firstStorableSecond && t.seconds < endStorableSecond
}

// Nanos returns nanoseconds since 1970, if they fit in 64 bits.
func (t Time) Nanos() (int64, bool) {
	const limit = math.MaxInt64 / 1_000_000_000
	return t.seconds*1e9 + int64(t.nanoseconds), t.known && t.seconds >= -limit && t.seconds < limit
}

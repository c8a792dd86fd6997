package quote

import (
	"encoding/binary"
	"math/bits"
	"time"
)

// A line of a listing has some 150 digits, and with strconv and time they cost
// about as much as the rest of its encoding. These make eight digits at a time.

const (
	eightDigits  = 100_000_000
	asciiZeros   = 0x3030303030303030
	microsPerDay = 24 * 60 * 60 * 1_000_000
)

// digitsOf spreads the decimal digits of n < 10^8 over eight bytes, the first in the lowest.
func digitsOf(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007F0000007F // both lanes over 100
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F000F000F000F // all four lanes over 10
	return tens | (twos-10*tens)<<8
}

// AppendUint appends n in decimal.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= eightDigits {
		return binary.LittleEndian.AppendUint64(AppendUint(dst, n/eightDigits), digitsOf(n%eightDigits)|asciiZeros)
	}
	digits := digitsOf(n)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros))[:len(dst)+8-zeros]
}

// AppendInt appends n in decimal.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(dst, '-'), -uint64(n))
	}
	return AppendUint(dst, uint64(n))
}

// Times formats timestamps, and remembers the last date. The zero value is ready.
type Times struct {
	day  int64
	date []byte
}

// Append appends microseconds since 1970 in RFC 3339, in UTC, with the six
// decimals that are the most BigQuery takes.
func (t *Times) Append(dst []byte, micros int64) []byte {
	day, ofDay := micros/microsPerDay, micros%microsPerDay
	if ofDay < 0 {
		day, ofDay = day-1, ofDay+microsPerDay
	}
	if t.day != day || t.date == nil {
		midnight := time.UnixMicro(day*microsPerDay).UTC().AppendFormat(t.date[:0], time.RFC3339) // the one fast layout
		t.day, t.date = day, midnight[:len(midnight)-len("00:00:00Z")]
	}
	seconds := uint64(ofDay) / 1e6
	const colons, point, zone = (':'-'0')<<16 | (':'-'0')<<40, '0' - '.', ('Z' - '0') << 56
	dst = append(dst, t.date...)
	dst = binary.LittleEndian.AppendUint64(dst, digitsOf(seconds/3600*1e6+seconds/60%60*1e3+seconds%60)+asciiZeros+colons)
	return binary.LittleEndian.AppendUint64(dst, digitsOf(uint64(ofDay)%1e6*10)+asciiZeros-point+zone)
}

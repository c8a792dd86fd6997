package keyrange

import (
	"math"
	"math/big"
)

// rulerDepth is how many places past a page's shared prefix a ruler tells apart.
const rulerDepth = 4

// ruler measures the key space ahead of a page, in keys at that page's density.
// It reads a key as a number with one digit for each place, in that place's alphabet.
type ruler struct {
	places []alphabet
	origin *big.Int
	// perKey is the distance between two keys.
	perKey float64
}

// newRuler returns a ruler that starts at the last of count keys.
func newRuler(m *model, first, last string, count int, doubt bool) ruler {
	r := ruler{places: m.alphabets([]rune(last), sharedRunes(first, last)+rulerDepth, doubt)}
	r.origin = r.position(last)
	width, _ := new(big.Int).Sub(r.origin, r.position(first)).Float64()
	r.perKey = max(width, 1) / float64(count)
	return r
}

func (r ruler) position(key string) *big.Int {
	position, runes, exact := new(big.Int), []rune(key), true
	for i, place := range r.places {
		var digit int64
		if exact && i < len(runes) {
			digit, exact = place.rank(runes[i])
		}
		position.Mul(position, big.NewInt(place.size())).Add(position, big.NewInt(digit))
	}
	return position
}

// keysUpTo estimates the keys between the origin and end.
func (r ruler) keysUpTo(end string) float64 {
	distance, _ := new(big.Int).Sub(r.position(end), r.origin).Float64()
	return max(distance, 0) / r.perKey
}

// keyAfter returns the string that lies a number of keys ahead, or "" if that is past all it can spell.
func (r ruler) keyAfter(keys float64) string {
	position, _ := big.NewFloat(min(keys*r.perKey, math.MaxFloat64)).Int(nil)
	position.Add(position, r.origin)
	runes, digit := make([]rune, len(r.places)), new(big.Int)
	for i := len(r.places) - 1; i >= 0; i-- {
		position.DivMod(position, big.NewInt(r.places[i].size()), digit)
		runes[i] = r.places[i].at(digit.Int64())
	}
	if position.Sign() > 0 {
		return ""
	}
	return string(runes)
}

// end returns the first string past all that the ruler can spell.
func (r ruler) end() string { return string(r.places[0].last() + 1) }

package keyrange

import (
	"cmp"
	"slices"
	"unicode"
)

// alphabet is a set of characters, as sorted intervals that do not overlap.
type alphabet []interval

type interval struct{ first, last rune }

func (i interval) size() int64 { return int64(i.last-i.first) + 1 }

// alphabetOf returns the alphabet that sorted characters are a sample of.
func alphabetOf(seen []rune) alphabet {
	if len(seen) >= maxSymbols {
		return alphabet{{seen[0], seen[len(seen)-1]}}
	}
	a := make(alphabet, len(seen))
	for i, r := range seen {
		a[i] = interval{r, r}
	}
	return a
}

// classOf returns the characters that tend to stand where r does. Outside ASCII
// they follow r for as far as those seen so far are spread.
func classOf(r, spread rune) alphabet {
	for _, class := range []interval{{'0', '9'}, {'a', 'z'}, {'A', 'Z'}} {
		if class.first <= r && r <= class.last {
			return alphabet{class}
		}
	}
	if r > unicode.MaxASCII {
		return alphabet{{r, min(r+max(spread, 32), unicode.MaxRune)}}
	}
	return nil
}

func (a alphabet) last() rune { return a[len(a)-1].last }

func (a alphabet) size() (size int64) {
	for _, i := range a {
		size += i.size()
	}
	return size
}

// spans reports whether r is in the alphabet or, outside ASCII, near it.
func (a alphabet) spans(r rune) bool {
	const near = 256
	_, found := a.rank(r)
	return found || r > unicode.MaxASCII && len(a) > 0 && r >= a[0].first-near && r <= a.last()
}

// rank returns how many characters are below r, and whether r is one.
func (a alphabet) rank(r rune) (rank int64, found bool) {
	for _, i := range a {
		if r <= i.last {
			return rank + max(int64(r-i.first), 0), r >= i.first
		}
		rank += i.size()
	}
	return rank, false
}

// at returns the character of a rank below size.
func (a alphabet) at(rank int64) rune {
	for rank >= a[0].size() {
		rank, a = rank-a[0].size(), a[1:]
	}
	return a[0].first + rune(rank)
}

func (a alphabet) union(b alphabet) alphabet {
	var merged alphabet
	for _, i := range slices.SortedFunc(slices.Values(slices.Concat(a, b)), func(x, y interval) int { return cmp.Compare(x.first, y.first) }) {
		if last := len(merged) - 1; last >= 0 && i.first <= merged[last].last+1 {
			merged[last].last = max(merged[last].last, i.last)
		} else {
			merged = append(merged, i)
		}
	}
	return merged
}

func (a alphabet) within(first, last rune) alphabet {
	var kept alphabet
	for _, i := range a {
		if i = (interval{max(i.first, first), min(i.last, last)}); i.first <= i.last {
			kept = append(kept, i)
		}
	}
	return kept
}

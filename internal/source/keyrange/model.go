package keyrange

import (
	"slices"
	"sort"
	"unicode"
	"unicode/utf8"
)

const (
	// learnedKeys is how many keys of each page the model looks at.
	learnedKeys = 64
	// learnedDepth is how far past their shared prefix it looks.
	learnedDepth = 6
	// maxSymbols is the size from which an alphabet is taken to be a whole interval of characters.
	maxSymbols = 128
	// richSlot is the number of characters from which those seen are taken to be all.
	richSlot = 10
	// maxSlots bounds the model's memory. It starts afresh beyond that.
	maxSlots = 100_000
	noLimit  = unicode.MaxRune + 1
)

// model learns which characters occur where in a store's keys. It only guides
// the choice of cuts: a wrong guess costs requests, and loses nothing.
type model struct{ slots map[shape]*slot }

// shape is a hash of a key's prefix with all letters and digits made alike, so
// that what is learned under 2024/01/ holds under 2025/07/ too.
type shape uint64

func (s shape) then(r rune) shape {
	if isWordRune(r) {
		r = 'a'
	}
	return (s ^ shape(r) + 1) * 1099511628211
}

func isWordRune(r rune) bool {
	return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// slot describes the character that follows a shape.
type slot struct {
	// seen is sorted. Once it is full, only its ends still move.
	seen []rune
	// limit is the lowest character after which some prefix was seen to end.
	// While there is none, characters that were not seen yet are expected.
	limit rune
}

func (s *slot) add(r rune) {
	at, found := slices.BinarySearch(s.seen, r)
	if at == len(s.seen) && r > s.limit { // that prefix was not typical
		s.limit = noLimit
	}
	switch {
	case found:
	case len(s.seen) < maxSymbols:
		s.seen = slices.Insert(s.seen, at, r)
	case at == 0:
		s.seen[0] = r
	case at == len(s.seen):
		s.seen[at-1] = r
	}
}

func (m *model) slot(after shape) *slot {
	s := m.slots[after]
	if s == nil {
		if m.slots == nil || len(m.slots) >= maxSlots {
			m.slots = map[shape]*slot{}
		}
		s = &slot{limit: noLimit}
		m.slots[after] = s
	}
	return s
}

// learnPage learns from keys that follow one another in the store.
func (m *model) learnPage(count int, key func(int) string) {
	first, last := key(0), key(count-1)
	shared := sharedRunes(first, last)
	for i := 0; i < count; i += count/learnedKeys + 1 {
		m.learnKey(key(i), shared+learnedDepth)
	}
	m.learnKey(last, shared+learnedDepth)

	// The first place where the character after the shared prefix changes.
	if change := sort.Search(count, func(i int) bool { return sharedRunes(first, key(i)) == shared }); change > 0 && change < count {
		m.learnKey(key(change-1), shared+learnedDepth)
		m.learnHole(key(change-1), key(change))
	}
}

func (m *model) learnKey(key string, depth int) {
	var prefix shape
	for _, r := range key {
		if depth--; depth < 0 {
			return
		}
		m.slot(prefix).add(r)
		prefix = prefix.then(r)
	}
}

// learnHole learns that no key lies between two strings: each prefix of the
// first, past what they share, has no higher character.
func (m *model) learnHole(from, to string) {
	shared := sharedRunes(from, to)
	var prefix shape
	for i, r := range []rune(from) {
		s := m.slots[prefix]
		if s == nil {
			return
		}
		if i > shared {
			s.limit = min(s.limit, r)
			if len(s.seen) > 0 && r > s.seen[len(s.seen)-1] {
				return // a made-up prefix tells nothing of what follows it
			}
		}
		prefix = prefix.then(r)
	}
}

// alphabets returns the likely characters at each of the first depth places of
// keys like this one. With doubt, it ignores the limits that it has learned.
func (m *model) alphabets(key []rune, depth int, doubt bool) []alphabet {
	key = key[:min(len(key), depth)]
	slots := make([]*slot, len(key))
	var prefix shape
	for i, r := range key {
		slots[i] = m.slot(prefix)
		slots[i].add(r)
		prefix = prefix.then(r)
	}

	alphabets := make([]alphabet, len(key))
	// The places to the right have gone through all their values, and hint at those of the same word.
	var varied alphabet
	for i := len(key) - 1; i >= 0; i-- {
		s := slots[i]
		seen, top := alphabetOf(s.seen), s.seen[len(s.seen)-1]
		rich, closed := len(s.seen) >= richSlot, s.limit != noLimit && !doubt
		switch {
		case !isWordRune(key[i]) && len(s.seen) == 1:
			alphabets[i], varied = seen, nil
		case rich && (closed || key[i] < top && !doubt):
			alphabets[i] = seen
		case varied.spans(key[i]):
			alphabets[i] = seen.union(varied)
		default:
			alphabets[i] = seen.union(classOf(key[i], top-s.seen[0]))
		}
		if closed {
			alphabets[i] = alphabets[i].within(s.seen[0], max(s.limit, top))
		}
		if rich && s.limit != noLimit {
			varied = seen
		}
	}
	return alphabets
}

func sharedRunes(a, b string) int {
	shared := 0
	for i, r := range a {
		end := i + utf8.RuneLen(r)
		if end > len(a) || end > len(b) || a[i:end] != b[i:end] {
			break
		}
		shared++
	}
	return shared
}

package object

import "strings"

const textBlockSize = 16 << 10

// Texts makes records' strings by cutting them from blocks, which takes one
// allocation for hundreds. The zero value is ready.
type Texts struct{ block strings.Builder }

// Join returns a + b.
func (t *Texts) Join(a, b string) string {
	start := t.reserve(len(a) + len(b))
	t.block.WriteString(a)
	t.block.WriteString(b)
	return t.block.String()[start:]
}

// Copy returns text as a string.
func (t *Texts) Copy(text []byte) string {
	start := t.reserve(len(text))
	t.block.Write(text)
	return t.block.String()[start:]
}

func (t *Texts) reserve(length int) (start int) {
	if t.block.Cap()-t.block.Len() < length {
		t.block = strings.Builder{}
		t.block.Grow(max(textBlockSize, length))
	}
	return t.block.Len()
}

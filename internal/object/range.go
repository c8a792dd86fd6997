package object

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Range is the stored names from Low up to but not including High, in byte order.
type Range struct{ Low, High string }

// EndOfKeys sorts after every key, since a key has at most 1,024 bytes.
var EndOfKeys = strings.Repeat(string(unicode.MaxRune), 257)

// IsEmpty reports whether no name lies in the range.
func (r Range) IsEmpty() bool { return r.Low >= r.High }

// Intersect returns what two ranges share.
func (r Range) Intersect(other Range) Range {
	return Range{max(r.Low, other.Low), min(r.High, other.High)}
}

func (r Range) String() string {
	if r.High == EndOfKeys {
		return fmt.Sprintf("from %q on", r.Low)
	}
	return fmt.Sprintf("from %q to before %q", r.Low, r.High)
}

// WithPrefix returns the range of the keys that start with prefix. Its end is valid UTF-8 too.
func WithPrefix(prefix string) Range {
	stem := strings.TrimRight(prefix, string(unicode.MaxRune))
	if stem == "" {
		return Range{prefix, EndOfKeys}
	}
	last, size := utf8.DecodeLastRuneInString(stem)
	for last++; !utf8.ValidRune(last); {
		last++
	}
	return Range{prefix, stem[:len(stem)-size] + string(last)}
}

// Only returns the range of one file's name. Those hold no NUL, so nothing sorts
// between a name and the name followed by byte 1.
func Only(name string) Range { return Range{name, name + "\x01"} }

// Below returns the range of all that is below a directory. '0' is the byte after '/'.
func Below(dir string) Range {
	if dir == "/" {
		return Range{"/\x01", "0"}
	}
	return Range{dir + "/", dir + "0"}
}

// Subtree returns the ranges of a name and all below it. They are not adjacent:
// "logs-old" sorts between "logs" and "logs/".
func Subtree(root string) []Range { return []Range{Only(root), Below(root)} }

// InSubtree reports whether name is root or lies below it.
func InSubtree(root, name string) bool {
	rest, ok := strings.CutPrefix(name, root)
	return ok && (rest == "" || rest[0] == '/' || root == "/")
}

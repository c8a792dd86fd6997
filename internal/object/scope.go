package object

import "strings"

// SchemeFile is the scheme of local and network filesystems.
const SchemeFile = "file"

// Scope is a part of a store that is listed as a whole: Root and all below it.
type Scope struct {
	Scheme string
	Bucket string
	// Root is a name in stored form, with no trailing slash unless it is "/".
	Root string
}

// URL returns the url column of a name in the scope's store.
func (s *Scope) URL(name string) string {
	if s.Scheme == SchemeFile {
		return name
	}
	return s.Scheme + "://" + s.Bucket + "/" + name
}

func (s *Scope) String() string { return s.URL(s.Root) }

// Ranges returns the names that the scope takes in.
func (s *Scope) Ranges() []Range { return Subtree(s.Root) }

// Contains reports whether all of other lies in s.
func (s *Scope) Contains(other *Scope) bool {
	return s.Scheme == other.Scheme && s.Bucket == other.Bucket && InSubtree(s.Root, other.Root)
}

// Range is the stored names from Low up to but not including High, in byte order.
type Range struct{ Low, High string }

// Only returns the range of one name. Names hold no NUL, so nothing sorts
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

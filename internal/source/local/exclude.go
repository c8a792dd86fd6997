package local

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"inventory/internal/object"
)

// subject is the part of a name that a pattern is matched against.
type subject int

const (
	baseName subject = iota
	relativeName
	absoluteName
)

type exclusion struct {
	pattern  string
	subject  subject
	dirsOnly bool
}

type exclusions []exclusion

func parseExclusions(patterns []string) (exclusions, error) {
	var parsed exclusions
	for _, typed := range patterns {
		pattern := strings.TrimRight(typed, "/")
		if pattern == "" || !doublestar.ValidatePattern(object.Escape(pattern)) {
			return nil, fmt.Errorf("%q is not a valid exclude pattern; write a literal [, { or \\ with a \\ before it", typed)
		}
		add := func(pattern string, subject subject) {
			parsed = append(parsed, exclusion{object.Escape(pattern), subject, strings.HasSuffix(typed, "/")})
		}
		switch {
		case strings.HasPrefix(pattern, "/"):
			add(pattern, absoluteName)
			// Names have their root's symlinks resolved, and the pattern may go through one.
			literal, rest := doublestar.SplitPattern(pattern)
			if resolved := resolveExisting(literal); resolved != literal {
				add(strings.TrimSuffix(globEscaper.Replace(resolved), "/")+"/"+rest, absoluteName)
			}
		case strings.HasPrefix(pattern, "./"):
			add(pattern[len("./"):], relativeName)
		case strings.Contains(pattern, "/"):
			add("**/"+pattern, relativeName)
		default:
			add(pattern, baseName)
		}
	}
	return parsed, nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// match reports whether a name strictly below root is excluded.
func (all exclusions) match(root, name string, kind object.Type) bool {
	for _, e := range all {
		if e.dirsOnly && kind != object.Dir {
			continue
		}
		text := name
		switch e.subject {
		case baseName:
			text = name[strings.LastIndexByte(name, '/')+1:]
		case relativeName:
			text = strings.TrimPrefix(name[len(root):], "/")
		case absoluteName:
		}
		if doublestar.MatchUnvalidated(e.pattern, text) {
			return true
		}
	}
	return false
}

// isSnapshotDir recognises the directories in which filers show whole past copies of a tree.
func isSnapshotDir(base string) bool {
	return base == ".snapshot" || base == "~snapshot" || base == ".zfs"
}

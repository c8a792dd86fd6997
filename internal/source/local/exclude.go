package local

import (
	"os"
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

func parseExclusions(patterns []string) exclusions {
	var parsed exclusions
	for _, typed := range patterns {
		pattern := strings.TrimRight(typed, "/")
		add := func(pattern string, subject subject) {
			parsed = append(parsed, exclusion{object.Escape(pattern), subject, strings.HasSuffix(typed, "/")})
		}
		if !strings.Contains(pattern, "/") {
			add(pattern, baseName)
			continue
		}
		if anchored, found := strings.CutPrefix(pattern, "./"); found {
			add(anchored, relativeName)
		} else if !strings.HasPrefix(pattern, "/") {
			add("**/"+pattern, relativeName)
		}
		// It may also be a path as the shell would take it, perhaps through a symlink to the root.
		literal, rest := doublestar.SplitPattern(pattern)
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(pattern, "~/") {
			literal = home + literal[1:]
		}
		if absolute, err := absolutePath(literal); err == nil {
			add(strings.TrimSuffix(globEscaper.Replace(resolveExisting(absolute)), "/")+"/"+rest, absoluteName)
		}
	}
	return parsed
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

package object

import (
	"strings"
	"unicode/utf8"
)

// A byte b that is not UTF-8 is stored as the private-use character escapeBase+b.
const (
	escapeBase  = 0xEF00
	firstEscape = escapeBase + 0x80
	lastEscape  = escapeBase + 0xFF
	escapeLead  = 0xEE // the first byte of each of those characters in UTF-8
)

// EscapedByte returns the byte that r stands for in a stored name, if any.
func EscapedByte(r rune) (byte, bool) {
	return byte(r - escapeBase), r >= firstEscape && r <= lastEscape
}

// Escape turns the bytes of a file name into their stored form, which is valid
// UTF-8. A character that could be taken for an escape is escaped byte by
// byte, so no two names share a stored form.
func Escape(name string) string {
	if utf8.ValidString(name) && strings.IndexByte(name, escapeLead) < 0 {
		return name
	}
	var stored strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if _, looksEscaped := EscapedByte(r); looksEscaped || r == utf8.RuneError && size == 1 {
			for i := range size {
				stored.WriteRune(escapeBase + rune(name[i]))
			}
		} else {
			stored.WriteString(name[:size])
		}
		name = name[size:]
	}
	return stored.String()
}

// Unescape returns the real bytes of a stored name.
func Unescape(stored string) string {
	if strings.IndexByte(stored, escapeLead) < 0 {
		return stored
	}
	name := make([]byte, 0, len(stored))
	for len(stored) > 0 {
		r, size := utf8.DecodeRuneInString(stored)
		if b, ok := EscapedByte(r); ok {
			name = append(name, b)
		} else {
			name = append(name, stored[:size]...)
		}
		stored = stored[size:]
	}
	return string(name)
}

// DirOf returns the dir column of a name.
func DirOf(name string) string {
	slash := strings.LastIndexByte(name, '/')
	switch {
	case slash < 0 || name == "/":
		return ""
	case slash == 0:
		return "/"
	}
	return name[:slash]
}

// ExtOf returns the ext column of a name.
func ExtOf(name string) string {
	for i := len(name) - 1; i > 0 && name[i] != '/'; i-- {
		if name[i] == '.' && name[i-1] != '/' {
			return strings.ToLower(name[i+1:])
		}
	}
	return ""
}

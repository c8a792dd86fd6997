// Package quote keeps names inert wherever they are written: in JSON, on a
// terminal, in a shell command and in a spreadsheet.
package quote

import "unicode/utf8"

const hexDigits = "0123456789abcdef"

// AppendJSON appends valid UTF-8 text as a JSON string. Unlike encoding/json it
// allocates nothing, and it escapes all that a terminal would act on.
func AppendJSON(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for {
		plain := plainPrefix(text)
		dst = append(dst, text[:plain]...)
		if plain == len(text) {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRuneInString(text[plain:])
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case isControl(r):
			dst = appendEscape(dst, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
		text = text[plain+size:]
	}
}

// AppendJSONDocument appends compact JSON, escaping the control characters that
// JSON allows in strings but a terminal would act on.
func AppendJSONDocument(dst []byte, document string) []byte {
	for _, r := range document {
		if isControl(r) {
			dst = appendEscape(dst, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

func appendEscape(dst []byte, r rune) []byte {
	return append(dst, '\\', 'u', hexDigits[r>>12], hexDigits[r>>8&15], hexDigits[r>>4&15], hexDigits[r&15])
}

// plainPrefix counts the leading bytes that are printable ASCII other than the
// quote and the backslash. It tests eight at a time.
func plainPrefix(text string) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	rest := text
	for len(rest) >= 8 {
		word := uint64(rest[0]) | uint64(rest[1])<<8 | uint64(rest[2])<<16 | uint64(rest[3])<<24 |
			uint64(rest[4])<<32 | uint64(rest[5])<<40 | uint64(rest[6])<<48 | uint64(rest[7])<<56
		if (word|(word+ones)|(word-ones*' ')|((word^ones*'"')-ones)|((word^ones*'\\')-ones))&highBits != 0 {
			break
		}
		rest = rest[8:]
	}
	for len(rest) > 0 && rest[0] >= ' ' && rest[0] <= '~' && rest[0] != '"' && rest[0] != '\\' {
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

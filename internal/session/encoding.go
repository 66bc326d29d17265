package session

import "strings"

// EncodingName returns an encoding's name in capitals, without the separators that the server ignores.
// A pooler may report the name as the client spelled it.
func EncodingName(name string) string {
	name = strings.ReplaceAll(name, "_", "")
	name = strings.ReplaceAll(name, "-", "")
	return strings.ToUpper(name)
}

// IsUnsafeEncoding reports whether the later bytes of a character in this encoding can look like ASCII. Code that
// goes byte by byte would take such a byte for a delimiter or a backslash, and break the character.
func IsUnsafeEncoding(name string) bool {
	switch EncodingName(name) {
	case "SJIS", "SHIFTJIS", "SHIFTJIS2004", "MSKANJI", "BIG5", "GBK", "UHC", "GB18030", "JOHAB",
		"WIN932", "WIN936", "WIN949", "WIN950", "WINDOWS932", "WINDOWS936", "WINDOWS949", "WINDOWS950":
		return true
	}
	return false
}

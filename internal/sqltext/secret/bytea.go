package secret

import (
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"
)

// byteaPrefix starts a bytea's text. Arrays, composites and JSON double the backslash, which leaves this in place.
const byteaPrefix = `\x`

// Readings returns text, followed by the bytes of each bytea that stands in it in hex, at any depth.
// Each depth is at most half as long as the one above, so together they are at most twice as long as text.
func Readings(text string) []string {
	readings := []string{text}
	for i := 0; i < len(readings); i++ {
		_, rest, found := strings.Cut(readings[i], byteaPrefix)
		for found {
			if decoded := decodeHex(rest); decoded != "" {
				readings = append(readings, decoded)
			}
			_, rest, found = strings.Cut(rest, byteaPrefix)
		}
	}
	return readings
}

// decodeHex returns the bytes for the pairs of hex digits that s starts with.
func decodeHex(s string) string {
	digits := len(s) - len(strings.TrimLeft(s, "0123456789abcdefABCDEF"))
	decoded, _ := hex.DecodeString(s[:digits-digits%2]) // whole pairs of digits cannot fail
	return string(decoded)
}

// inBytes reports whether a bytea holds a secret. Each stretch of text in it is searched by itself, since most
// images and archives have a colon, and some way after it an @, by chance.
func (r Rules) inBytes(bytes string) bool {
	isBinary := func(c rune) bool { return c == utf8.RuneError || unicode.IsControl(c) && !unicode.IsSpace(c) }
	for text := range strings.FieldsFuncSeq(bytes, isBinary) {
		if r.In(text) {
			return true
		}
	}
	return false
}

package querylog

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// notText stands for bytes that a log, which is UTF-8, cannot show.
const notText = "{unrenderable bytes}"

func isText(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

// cutMark follows the start of a value that has length bytes in all.
func cutMark(length int) string { return "{cut from " + strconv.Itoa(length) + " bytes}" }

// wholeCharacters drops the part of a character that a cut has left at the end of s.
func wholeCharacters(s string) string {
	for i := len(s) - 1; i >= max(0, len(s)-utf8.UTFMax); i-- {
		if utf8.RuneStart(s[i]) {
			if !utf8.FullRuneInString(s[i:]) {
				return s[:i]
			}
			break
		}
	}
	return s
}

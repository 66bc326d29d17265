package xlsx

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// maxName is the longest name of a sheet, in UTF-16.
const maxName = 31

// nextName returns the name for the result's next sheet. Names must differ in more than their case.
func (b *workbook) nextName() string {
	if b.name == "" {
		return fmt.Sprint("Sheet", len(b.sheets)+1)
	}
	name := legalName(b.name, "")
	for n := 2; b.names[strings.ToUpper(name)]; n++ {
		name = legalName(b.name, fmt.Sprintf(" (%d)", n))
	}
	b.names[strings.ToUpper(name)] = true
	return name
}

// legalName cuts name to leave room for suffix, and puts a hyphen for each character that Excel refuses.
func legalName(name, suffix string) string {
	var runes []rune
	length := len(suffix)
	for i, r := range name {
		length += utf16.RuneLen(r)
		if length > maxName {
			break
		}
		if strings.ContainsRune(`\/?*[]:`, r) || unicode.IsControl(r) || needsEscape(r) || r == '_' && looksEscaped([]byte(name[i+1:])) {
			r = '-'
		}
		runes = append(runes, r)
	}
	for _, end := range []int{0, len(runes) - 1} {
		if runes[end] == '\'' {
			runes[end] = '-'
		}
	}
	return string(runes) + suffix
}

package feed

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// tableFileNames returns what stands for {table} for each name, which is spelled as in SQL. The results differ even on
// a file system that ignores case: among names that differ only in case, all but plain lower case is escaped.
func tableFileNames(tables []string) ([]string, error) {
	fold := func(s string) string { return strings.ToLower(strings.ToUpper(s)) }
	names := make([]string, len(tables))
	uses := map[string]int{}
	for i, table := range tables {
		// Some file systems take e and a combining accent for é. The accent is no letter, so escaping keeps them apart.
		names[i] = escapeTable(table, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		uses[fold(names[i])]++
	}
	seen := map[string]bool{}
	for i, table := range tables {
		if uses[fold(names[i])] > 1 {
			names[i] = escapeTable(table, func(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' })
		}
		if seen[names[i]] {
			return nil, fmt.Errorf("export: table %s is named twice, and would overwrite its own files", table)
		}
		seen[names[i]] = true
	}
	return names, nil
}

// Windows takes a name that starts like this for a device, whatever its extension.
var deviceName = regexp.MustCompile(`^(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// escapeTable drops SQL's quotes, and escapes each byte as a URL would, except those of the characters to keep,
// underscores, hyphens and the dot after the schema.
func escapeTable(table string, keep func(rune) bool) string {
	var b strings.Builder
	quoted := false
	previous := ""
	for char := range strings.SplitSeq(table, "") { // an invalid byte is a character of its own
		r := []rune(char)[0]
		switch {
		case r == '"':
			quoted = !quoted
			if quoted && previous == `"` { // a doubled quote is part of the name
				b.WriteString("%22")
			}
		case keep(r) || r == '_' || b.Len() > 0 && (r == '-' || r == '.' && !quoted):
			b.WriteString(char)
		default:
			for _, c := range []byte(char) {
				fmt.Fprintf(&b, "%%%02X", c)
			}
		}
		previous = char
	}
	name := b.String()
	if deviceName.MatchString(name) {
		name = fmt.Sprintf("%%%02X%s", name[0], name[1:])
	}
	const longest = 160 // leaves room for the rest of the pattern within the usual limit of 255 bytes
	if len(name) > longest {
		sum := sha256.Sum256([]byte(table))
		name = fmt.Sprintf("%s~%x", strings.ToValidUTF8(name[:longest-17], ""), sum[:8])
	}
	return name
}

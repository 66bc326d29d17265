package tablescan

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// plainName matches a pattern without wildcards or a regular expression.
var plainName = regexp.MustCompile(`^("[^"]*"|\[\]|[^"*?|+()[{^\\])*$`)

// CheckPatterns returns the error for a Spec whose Schema or Exclude is not a pattern, or for such a one among columns.
func CheckPatterns(spec Spec, columns []string) error {
	for i, patterns := range [][]string{{cmp.Or(spec.Schema, "*")}, spec.Exclude, columns} {
		for _, text := range patterns {
			if _, err := parsePattern(text, i+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// mustParse is parsePattern for a pattern that has been checked.
func mustParse(text string, most int) []string {
	parts, _ := parsePattern(text, most)
	return parts
}

// parsePattern reads a pattern as pg_dump does, and returns one of the server's regular expressions for each of its
// dotted parts. Leading parts that it lacks are empty, and so match any name. Outside double quotes, * and ? are
// wildcards, capitals fold to lower case, and what is special in a regular expression stays so, except $ and [].
func parsePattern(text string, most int) ([]string, error) {
	parts, quoted := []string{""}, false
	for i := 0; i < len(text); i++ {
		c, add := text[i], text[i:i+1]
		switch {
		case quoted && strings.HasPrefix(text[i:], `""`):
			i++
		case c == '"':
			quoted, add = !quoted, ""
		case c == '$', strings.HasPrefix(text[i:], "[]"), quoted && strings.Contains(`|*+?()[]{}.^\`, add):
			add = `\` + add
		case quoted:
		case c == '.':
			parts, add = append(parts, ""), ""
		case c == '*':
			add = ".*"
		case c == '?':
			add = "."
		case 'A' <= c && c <= 'Z':
			add = strings.ToLower(add)
		}
		parts[len(parts)-1] += add
	}
	switch {
	case quoted:
		return nil, fmt.Errorf("export: the pattern %s has a double quote that is not closed", text)
	case len(parts) > most:
		return nil, fmt.Errorf("export: the pattern %s has too many dotted names: put a dot in double quotes, and write * for .*", text)
	}
	for i, part := range parts {
		if part == "" {
			return nil, fmt.Errorf("export: the pattern %q has an empty name", text)
		}
		parts[i] = "^(" + part + ")$"
	}
	return append(make([]string, most-len(parts)), parts...), nil
}

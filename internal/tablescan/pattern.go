package tablescan

import (
	"regexp"
	"strings"
)

// These are how many dotted parts a pattern may have: schema, schema.table and schema.table.column.
const (
	schemaParts = 1
	tableParts  = 2
	columnParts = 3
)

// plainName matches a pattern without wildcards or a regular expression.
var plainName = regexp.MustCompile(`^("[^"]*"|\[\]|[^"*?|+()[{^\\])*$`)

// CheckPatterns returns an error if the spec's Schema, one of its Exclude or one of the columns is not a pattern.
func CheckPatterns(spec Spec, columns []string) error {
	if spec.Schema != "" {
		if _, err := parsePattern(spec.Schema, schemaParts); err != nil {
			return err
		}
	}
	for _, text := range spec.Exclude {
		if _, err := parsePattern(text, tableParts); err != nil {
			return err
		}
	}
	for _, text := range columns {
		if _, err := parsePattern(text, columnParts); err != nil {
			return err
		}
	}
	return nil
}

// expressionsOf returns a list for each dotted part, with each pattern's regular expression for that part.
// The patterns must have been checked.
func expressionsOf(patterns []string, most int) [][]string {
	lists := make([][]string, most)
	for _, text := range patterns {
		parts, _ := parsePattern(text, most)
		for i, part := range parts {
			lists[i] = append(lists[i], part)
		}
	}
	return lists
}

// parsePattern reads a pattern as pg_dump does, and returns one of the server's regular expressions for each of its
// dotted parts. Leading parts that it lacks are empty, and so match any name. Outside double quotes, * and ? are
// wildcards, capitals fold to lower case, and what is special in a regular expression stays so, except $ and [].
func parsePattern(text string, most int) ([]string, error) {
	var parts []string
	var part strings.Builder
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && strings.HasPrefix(text[i:], `""`):
			part.WriteByte('"')
			i++
		case c == '"':
			quoted = !quoted
		case c == '$', strings.HasPrefix(text[i:], "[]"), quoted && strings.IndexByte(`|*+?()[]{}.^\`, c) >= 0:
			part.WriteByte('\\')
			part.WriteByte(c)
		case quoted:
			part.WriteByte(c)
		case c == '.':
			parts = append(parts, part.String())
			part.Reset()
		case c == '*':
			part.WriteString(".*")
		case c == '?':
			part.WriteByte('.')
		case 'A' <= c && c <= 'Z':
			part.WriteByte(c - 'A' + 'a')
		default:
			part.WriteByte(c)
		}
	}
	parts = append(parts, part.String())

	if quoted {
		return nil, refusef("the pattern %s has a double quote that is not closed", text)
	}
	if len(parts) > most {
		return nil, refusef("the pattern %s has too many dotted names: put a dot in double quotes, and write * for .*", text)
	}
	expressions := make([]string, most-len(parts), most)
	for _, part := range parts {
		if part == "" {
			return nil, refusef("the pattern %q has an empty name", text)
		}
		expressions = append(expressions, "^("+part+")$")
	}
	return expressions, nil
}

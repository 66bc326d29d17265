package tablescan

import (
	"fmt"
	"strings"
)

// A pattern matches names as pg_dump's patterns do. It has one of the server's regular expressions for each part.
type pattern struct{ schema, table string }

// CheckPatterns returns the error for a Spec whose Schema or Exclude is not a pattern.
func CheckPatterns(spec Spec) error {
	if spec.Schema != "" {
		if _, err := parseSchemaPattern(spec.Schema); err != nil {
			return err
		}
	}
	for _, text := range spec.Exclude {
		if _, err := parseTablePattern(text); err != nil {
			return err
		}
	}
	return nil
}

func parseSchemaPattern(text string) (pattern, error) {
	parts, err := splitPattern(text, 1)
	if err != nil {
		return pattern{}, err
	}
	return pattern{schema: parts[0]}, nil
}

// parseTablePattern gives a pattern without a schema the empty expression, which matches every schema.
func parseTablePattern(text string) (pattern, error) {
	parts, err := splitPattern(text, 2)
	switch {
	case err != nil:
		return pattern{}, err
	case len(parts) == 1:
		return pattern{table: parts[0]}, nil
	}
	return pattern{parts[0], parts[1]}, nil
}

// splitPattern returns a regular expression for each dotted part of text. Outside double quotes, * and ? are
// wildcards, capitals fold to lower case, and what is special in a regular expression stays so, except $ and [].
func splitPattern(text string, most int) ([]string, error) {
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
	return parts, nil
}

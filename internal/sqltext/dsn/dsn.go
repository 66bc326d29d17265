// Package dsn edits connection strings: it takes keys out, adds a key, and tells which keys are there.
// Judging a connection string is left to the driver.
package dsn

import (
	"net/url"
	"strings"
)

// Prefix starts each of pgtext's keys.
const Prefix = "pgtext_"

const space = " \t\n\r\v\f"

// A Setting is a key and its value.
type Setting struct{ Key, Value string }

// Split returns the connection string for the driver, and pgtext's settings in their order.
// What it cannot read it leaves for the driver to judge.
func Split(dsn string) (rest string, settings []Setting) {
	if !strings.Contains(dsn, "pgtext") {
		return dsn, nil
	}
	return Take(dsn, func(key string) bool { return strings.HasPrefix(key, Prefix) })
}

// Take is [Split] for the keys that wanted accepts. In a URL it looks only at the query.
func Take(dsn string, wanted func(key string) bool) (rest string, settings []Setting) {
	if scheme, _, ok := strings.Cut(dsn, "://"); ok && !strings.ContainsAny(scheme, "="+space) {
		return splitURL(dsn, len(scheme)+len("://"), wanted)
	}
	return splitKeywords(dsn, wanted)
}

func splitURL(dsn string, start int, wanted func(key string) bool) (rest string, settings []Setting) {
	// As in libpq, a password may hold a question mark.
	if i := strings.IndexAny(dsn[start:], "@/"); i >= 0 && dsn[start+i] == '@' && strings.ContainsAny(dsn[start+i:], "/?") {
		start += i
	}
	_, query, _ := strings.Cut(dsn[start:], "?")
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		key = unescape(key)
		if wanted(key) {
			settings = append(settings, Setting{key, unescape(value)})
		} else {
			kept = append(kept, pair)
		}
	}
	if len(kept) == 0 {
		return dsn[:len(dsn)-len(query)-1], settings
	}
	return dsn[:len(dsn)-len(query)] + strings.Join(kept, "&"), settings
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

func splitKeywords(dsn string, wanted func(key string) bool) (rest string, settings []Setting) {
	var kept strings.Builder
	for {
		key, after, found := strings.Cut(dsn, "=")
		key = strings.Trim(key, space)
		value, after, ok := cutValue(strings.TrimLeft(after, space))
		if !found || !ok || strings.ContainsAny(key, space) {
			return kept.String() + dsn, settings
		}
		if wanted(key) {
			settings = append(settings, Setting{key, value})
			if kept.Len() == 0 {
				after = strings.TrimLeft(after, space)
			} else if after != "" && !strings.Contains(space, after[:1]) {
				after = " " + after // a quoted value needs no space after it, but the value before may
			}
		} else {
			kept.WriteString(dsn[:len(dsn)-len(after)])
		}
		dsn = after
	}
}

// cutValue reads a value in single quotes, or up to a space. A backslash escapes the next byte in either.
func cutValue(s string) (value, after string, ok bool) {
	s, quoted := strings.CutPrefix(s, "'")
	var b []byte
	for i := 0; i < len(s); i++ {
		switch {
		case quoted && s[i] == '\'':
			return string(b), s[i+1:], true
		case !quoted && strings.IndexByte(space, s[i]) >= 0:
			return string(b), s[i:], true
		case s[i] == '\\' && i+1 < len(s):
			i++
		}
		b = append(b, s[i])
	}
	return string(b), "", !quoted
}

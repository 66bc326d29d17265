package dsn

import (
	"net/url"
	"slices"
	"strings"
)

// IsURL reports whether libpq would read the connection string as a URL.
func IsURL(dsn string) bool {
	return strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://")
}

// With returns the connection string, in either form, with one more key. It wins over an earlier one of that name.
func With(dsn, key, value string) string {
	if IsURL(dsn) {
		_, afterUser := cutUser(dsn)
		switch {
		case !strings.Contains(afterUser, "?"):
			dsn += "?"
		case !strings.HasSuffix(dsn, "?") && !strings.HasSuffix(dsn, "&"):
			dsn += "&"
		}
		return dsn + key + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	}
	// A last value that is empty, or that ends in a backslash, would swallow the new key unless it is quoted.
	if pairs, last := keywordPairs(dsn); len(pairs) > 0 {
		if p := pairs[len(pairs)-1]; p.Value == "" || strings.HasSuffix(p.Value, `\`) {
			dsn = dsn[:last] + quote(p.Value)
		}
	}
	return strings.TrimLeft(dsn+" ", space) + key + "=" + quote(value)
}

func quote(value string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
}

// Keys returns the keys that the connection string itself gives, which a driver's parser does not tell apart from
// defaults. They have libpq's names.
func Keys(dsn string) map[string]string {
	keys := map[string]string{}
	if !IsURL(dsn) {
		pairs, _ := keywordPairs(dsn)
		for _, p := range pairs {
			keys[libpqName(p.Key)] = p.Value
		}
		return keys
	}
	userInfo, rest := cutUser(dsn)
	user, password, _ := strings.Cut(userInfo, ":")
	rest, query, _ := strings.Cut(rest, "?")
	rest, database, _ := strings.Cut(rest, "/")
	var hosts, ports []string
	for host := range strings.SplitSeq(rest, ",") {
		port := ""
		if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
			host, port = host[:i], host[i+1:]
		}
		hosts = append(hosts, strings.Trim(host, "[]"))
		ports = append(ports, port)
	}
	for key, value := range map[string]string{
		"user": user, "password": password, "host": strings.Join(hosts, ","), "port": strings.Join(ports, ","), "dbname": database,
	} {
		if value != "" {
			keys[key] = unescape(value)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "ssl=true" {
			keys["sslmode"] = "require"
		} else if key, value, ok := strings.Cut(pair, "="); ok {
			keys[libpqName(unescape(strings.Trim(key, " ")))] = unescape(strings.Trim(value, " "))
		}
	}
	return keys
}

// Blanks returns, in order, the keys that the connection string has a place for but gives no value. In a URL, a colon
// after the host is a place for the port, and a slash is one for dbname.
func Blanks(dsn string) (blanks []string) {
	keys := Keys(dsn)
	if IsURL(dsn) {
		_, rest := cutUser(dsn)
		rest, _, _ = strings.Cut(rest, "?")
		hosts, _, hasSlash := strings.Cut(rest, "/")
		if keys["port"] == "" && strings.HasSuffix(hosts, ":") {
			keys["port"] = ""
		}
		if keys["dbname"] == "" && hasSlash && hosts != "" { // postgres:/// is a way to write no host
			keys["dbname"] = ""
		}
	}
	for key, value := range keys {
		if value == "" {
			blanks = append(blanks, key)
		}
	}
	slices.Sort(blanks)
	return blanks
}

func libpqName(key string) string {
	if key == "database" { // pgx takes both
		return "dbname"
	}
	return key
}

// cutUser returns a URL's user:password, and what follows it.
func cutUser(dsn string) (userInfo, rest string) {
	_, rest, _ = strings.Cut(dsn, "://")
	if i := strings.IndexAny(rest, "@/"); i >= 0 && rest[i] == '@' {
		return rest[:i], rest[i+1:]
	}
	return "", rest
}

// keywordPairs returns the pairs of a key=value string, and the offset of the last value.
// It returns none if the string is malformed.
func keywordPairs(dsn string) (pairs []Setting, last int) {
	for rest := dsn; strings.Trim(rest, space) != ""; {
		key, after, found := strings.Cut(rest, "=")
		after = strings.TrimLeft(after, space)
		last = len(dsn) - len(after)
		value, after, ok := cutValue(after)
		if !found || !ok {
			return nil, 0
		}
		pairs = append(pairs, Setting{strings.Trim(key, space), value})
		rest = after
	}
	return pairs, last
}

package sqlscan

import "strings"

// MentionsSetConfig reports whether sql may call set_config, and so change how its own rows are printed.
// It runs for every query, so it does not split sql into tokens: the word counts in a string or a comment too.
func MentionsSetConfig(sql string) bool {
	for at := 0; ; at++ {
		i := strings.IndexByte(sql[at:], '_')
		if i < 0 {
			return false
		}
		at += i
		start, end := at-len("set"), at+len("_config")
		if start >= 0 && end <= len(sql) && strings.EqualFold(sql[start:end], "set_config") {
			return true
		}
	}
}

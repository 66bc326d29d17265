package main

import (
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// parseNameLists reads the lists of a flag that may be repeated. As in SQL, names are lower case unless in double quotes.
func parseNameLists(flag string, lists []string) (names []string, _ error) {
	for _, list := range lists {
		wantName := true // and otherwise a comma
		valid := true
		for t := range sqlscan.Tokens(list) {
			isClosed := strings.Count(t.Text, `"`)%2 == 0
			switch {
			case t.Kind == sqlscan.Blank:
				continue
			case wantName && t.Kind == sqlscan.Word:
				names = append(names, sqlscan.Fold(t.Text))
			case wantName && t.Kind == sqlscan.Name && isClosed && len(t.Text) > 2:
				names = append(names, sqlscan.UnquoteName(t.Text))
			case wantName || !t.Is(","):
				valid = false
			}
			wantName = !wantName
		}
		if wantName || !valid {
			return nil, fmt.Errorf(`--%s must be column names with commas between, such as id,"Full Name", not %q`, flag, list)
		}
	}
	return names, nil
}

package main

import (
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// parseNameLists joins the lists of a flag that may be repeated.
func parseNameLists(flag string, lists []string) (names []string, _ error) {
	for _, list := range lists {
		more, err := parseNames(flag, list)
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	return names, nil
}

// parseNames reads a list of names as SQL does: folded to lower case, unless in double quotes.
func parseNames(flag, list string) (names []string, _ error) {
	wantName := true
	for t := range sqlscan.Tokens(list) {
		switch quotes := strings.Count(t.Text, `"`); {
		case t.Kind == sqlscan.Blank:
			continue
		case wantName && t.Kind == sqlscan.Word:
			names = append(names, sqlscan.Fold(t.Text))
		case wantName && t.Kind == sqlscan.Name && quotes%2 == 0 && len(t.Text) > 2:
			names = append(names, strings.ReplaceAll(t.Text[1:len(t.Text)-1], `""`, `"`))
		case wantName || !t.Is(","):
			return nil, namesError(flag, list)
		}
		wantName = !wantName
	}
	if wantName {
		return nil, namesError(flag, list)
	}
	return names, nil
}

func namesError(flag, list string) error {
	return fmt.Errorf(`--%s must be column names with commas between, such as id,"Full Name", not %q`, flag, list)
}

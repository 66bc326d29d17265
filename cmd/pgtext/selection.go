package main

import (
	"errors"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A selection is one -t, --schema or --query. They share a list, since their order is that of a workbook's sheets.
type selection struct {
	name, schema string
	query        *sqlSource
}

func (f *exportFlags) addTable(name string) error {
	f.selected = append(f.selected, selection{name: name})
	return nil
}

func (f *exportFlags) addSchema(pattern string) error {
	if pattern == "" {
		return errors.New("it needs a pattern")
	}
	f.selected = append(f.selected, selection{schema: pattern})
	return nil
}

// addQuery reads NAME=SQL or NAME=@file. A quoted name may have an equals sign in it.
func (f *exportFlags) addQuery(text string) error {
	end := 0 // of the tokens that have been read
	wantName := true
	for t := range sqlscan.Tokens(text) {
		switch {
		case t.Kind == sqlscan.Blank:
		case wantName && (t.Kind == sqlscan.Word || t.Kind == sqlscan.Name), !wantName && t.Is("."):
			wantName = !wantName
		case !wantName && t.Is("="):
			name := strings.TrimSpace(text[:end])
			sql, isFile := strings.CutPrefix(text[end+1:], "@")
			f.selected = append(f.selected, selection{name: name, query: &sqlSource{"--query " + name, isFile, sql}})
			return nil
		default:
			return errQueryFlag
		}
		end += len(t.Text)
	}
	return errQueryFlag
}

var errQueryFlag = errors.New(`want NAME=SQL or NAME=@file, with a name such as totals, shop.customers or "By region"`)

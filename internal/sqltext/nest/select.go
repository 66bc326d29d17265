package nest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Changed is in the error of a SELECT whose statement does not have the columns that it was described with.
const Changed = "the columns changed while the export was starting: run it again"

// A Column is one that the statement was described with.
type Column struct {
	Name   string
	OID    uint32
	ToJSON bool // the SELECT is to give its JSON
	Twice  bool // the SELECT is to give it once more, as it is, after all the statement's columns
}

// Select returns SQL for the statement's rows, in their order.
//
// The SQL fails unless the statement has just these columns when it runs, as it may not if two schemas have been
// swapped. The type of a column without ToJSON shows in the result, and is the caller's to check.
func (s Statement) Select(columns []Column) string {
	rows := s.unusedName()
	names, renamed := namesOf(columns)
	alias := rows
	if renamed {
		alias += "(" + strings.Join(names, ", ") + ")"
	}
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = rows + "." + names[i]
		if c.Twice {
			list = append(list, list[i])
		}
		if c.ToJSON {
			list[i] = "pg_catalog.to_json(" + list[i] + ")"
		}
	}

	with := ""
	from := "(" + s.with + s.main + ") AS " + alias
	if s.Writes {
		with = "WITH "
		if s.with != "" {
			with = s.with + ", "
		}
		with += alias + " AS (" + s.main + ") "
		from = rows
	}
	return s.leading + with + "SELECT " + strings.Join(list, ", ") + " FROM " + from +
		" WHERE " + unchanged(rows, names, columns) + s.trailing
}

// unusedName returns what to call the statement's rows. In a WITH RECURSIVE it would hide a table of the same name.
func (s Statement) unusedName() string {
	const prefix = "pgtext_rows"
	longest := -1 // run of underscores after the prefix
	for _, rest := range strings.Split(sqlscan.Fold(s.with+s.main), prefix)[1:] {
		longest = max(longest, len(rest)-len(strings.TrimLeft(rest, "_")))
	}
	return prefix + strings.Repeat("_", longest+1)
}

// namesOf returns the SQL by which to refer to each column. If two have the same name, all must be renamed.
func namesOf(columns []Column) (names []string, renamed bool) {
	distinct := map[string]bool{}
	for _, c := range columns {
		distinct[c.Name] = true
	}
	renamed = len(distinct) < len(columns)
	for i, c := range columns {
		if renamed {
			names = append(names, "c"+strconv.Itoa(i))
		} else {
			names = append(names, sqlscan.QuoteName(c.Name))
		}
	}
	return names, renamed
}

// unchanged returns a condition that is true, and is an error if the columns' number or a converted type has changed.
// The server works it out once, and not for each row.
func unchanged(rows string, names []string, columns []Column) string {
	var types, oids []string
	for i, c := range columns {
		if c.ToJSON {
			types = append(types, "pg_catalog.pg_typeof(CASE WHEN false THEN "+names[i]+" END)")
			oids = append(oids, fmt.Sprint(c.OID))
		}
	}
	// The parser refuses VALUES of two lengths, and reading a setting that does not exist is a way to raise an error.
	return fmt.Sprintf("CASE WHEN false THEN EXISTS (VALUES (%s.*), (%s)) "+
		"WHEN ARRAY[%s]::pg_catalog.oid[] OPERATOR(pg_catalog.=) '{%s}' THEN true "+
		"ELSE pg_catalog.current_setting('%s') IS NULL END",
		rows, strings.Join(names, ", "), strings.Join(types, ", "), strings.Join(oids, ","), Changed)
}

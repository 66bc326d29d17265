package pqtext

import (
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// nameTypes fills in the result's Types and Settings, once its rows have been read.
// lib/pq tells no OIDs, and has names for the built-in types only.
func (r *exportRows) nameTypes() (err error) {
	if r.result.Settings, err = source.AskSettings(r.ctx, r.session.Ask); err != nil || len(r.cells) == 0 {
		return err
	}
	described, first := r.inner, len(r.row)-len(r.cells)
	var call backend.Call
	canAsk := r.canNest && !r.statement.Writes
	if canAsk {
		// The rows that were read may have been converted, so the statement is run again, for no rows.
		call = backend.Call{SQL: r.statement.Select("*", len(r.cells)) + " LIMIT 0", Args: r.call.Args}
		if described, err = backend.Query(r.ctx, r.session.conn, call); err != nil {
			return err
		}
		if err := described.Close(); err != nil {
			return err
		}
		call.SQL = " FROM (SELECT) AS one LEFT JOIN (" + call.SQL + ") AS none ON true"
	}
	list := make([]string, len(r.cells))
	for i := range list {
		switch name := strings.ToLower(typeName(described, first+i)); {
		case name != "":
			list[i] = fmt.Sprintf("pg_catalog.format_type(%s::pg_catalog.regtype, %d)",
				sqlscan.QuoteLiteral("pg_catalog."+sqlscan.QuoteName(name)), typeModifier(described, first+i, name))
		case canAsk:
			list[i] = "pg_catalog.pg_typeof(" + nest.Column(i) + ")"
		default:
			list[i] = "'unknown'"
		}
	}
	call.SQL = "SELECT " + strings.Join(list, ", ") + call.SQL
	r.result.Types, err = r.session.askWith(r.ctx, call)
	return err
}

// typeModifier puts together again what lib/pq has taken apart. It is -1 for none.
func typeModifier(rows driver.Rows, i int, name string) int64 {
	const header = 4 // the server adds it to a length or a precision
	if lengths, ok := rows.(driver.RowsColumnTypeLength); ok {
		switch length, _ := lengths.ColumnTypeLength(i); name {
		case "varchar", "bpchar":
			return max(-1, length+header)
		case "bit", "varbit":
			return length
		}
	}
	if scales, ok := rows.(driver.RowsColumnTypePrecisionScale); ok {
		if precision, scale, ok := scales.ColumnTypePrecisionScale(i); ok && precision != 0xffff {
			return precision<<16 + scale + header
		}
	}
	return -1
}

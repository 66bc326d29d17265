package pqtext

import (
	"database/sql/driver"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// This file finds the columns of an export's statement, without running it.

// askAndDescribe runs begin, which begins the export's own transaction and returns one row, and in the same round trip
// gets the statement's columns. That spares the two round trips of describe. Where it returns no row it has begun
// nothing, and leaves the columns to describe, whose errors have the right positions.
func (r *exportRows) askAndDescribe(begin string) ([]string, []source.Field, error) {
	statement, ok := nest.Parse(r.Query.SQL, false)
	if !ok || statement.Writes || sqlscan.DependsOnBackslashes(r.Query.SQL) || slices.ContainsFunc(r.args, mayBeByteaText) {
		return nil, nil, nil
	}
	sql, undo := statement.NoRows(), "ROLLBACK"
	if len(r.args) > 0 {
		const forget = "; DEALLOCATE pgtext_columns"
		sql = "PREPARE pgtext_columns AS " + sql + "; EXECUTE pgtext_columns(NULL" + strings.Repeat(", NULL", len(r.args)-1) + ")" + forget
		undo += forget
	}
	values, fields, err := r.session.values(r.ctx, backend.Call{SQL: begin + "; " + sql})
	const queryCanceled, lockNotAvailable = "57014", "55P03" // describe would wait as long again
	if state := source.SQLState(err); state == "" || state == queryCanceled || state == lockNotAvailable {
		return asTexts(values), fields, err
	}
	if begun, _ := r.session.inTransaction(r.ctx); begun { // as it has, unless the error was one of syntax
		_, _ = r.session.Ask(r.ctx, undo) // PREPARE may have failed, and a lost connection fails the next call
	}
	return nil, nil, nil
}

// mayBeByteaText reports whether an argument would have other bytes if it were read as the text of a bytea.
func mayBeByteaText(arg driver.NamedValue) bool {
	text, _ := arg.Value.(string)
	return strings.Contains(text, `\`) && utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// describe returns the statement's columns. It also has the server read each string that is given for a bytea, as pgx
// does. lib/pq would send the string's own bytes, which is the same unless it has a backslash.
func (r *exportRows) describe() ([]source.Field, error) {
	stmt, err := backend.Prepare(r.ctx, r.session.conn, r.Query.SQL)
	if err == nil {
		err = stmt.Close()
	}
	r.args = slices.Clone(r.args)
	for i := 0; i < len(r.args) && err == nil; i++ {
		if mayBeByteaText(r.args[i]) && takesBytea(stmt, i) {
			var values []driver.Value
			values, _, err = r.session.values(r.ctx, backend.Call{SQL: "SELECT $1::pg_catalog.text::pg_catalog.bytea", Args: r.args[i : i+1]})
			if len(values) == 1 {
				r.args[i].Value, _ = values[0].(string)
			}
		}
	}
	return fieldsOf(stmt), err
}

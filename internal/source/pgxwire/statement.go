package pgxwire

import (
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

var (
	// writeVerbs start the statements that return rows only with RETURNING.
	writeVerbs = []string{"insert", "update", "delete", "merge"}
	// rowVerbs start the statements that can return rows.
	rowVerbs = append([]string{"select", "with", "values", "table", "(", "fetch", "execute", "show", "explain", "call"}, writeVerbs...)
)

// mayBeStatementName allows for pgx taking the name of a prepared statement in place of SQL.
func mayBeStatementName(sql string) bool {
	for t := range sqlscan.Tokens(sql) {
		if t.Kind != sqlscan.Blank && !t.Is(";") {
			return !slices.ContainsFunc(rowVerbs, t.Is) || !strings.ContainsAny(sql, " \t\r\n(*\"'")
		}
	}
	return true
}

// mayGiveSecondResult reports whether a statement after the first is of a kind that can return rows.
func mayGiveSecondResult(sql string) bool {
	started := false    // the first statement has begun
	atStart := true     // the next word is the first of a statement
	laterWrite := false // a later statement writes
	for t := range sqlscan.Tokens(sql) {
		switch {
		case t.Kind == sqlscan.Blank:
		case t.Is(";"):
			atStart = true
		case started && atStart && slices.ContainsFunc(writeVerbs, t.Is):
			atStart = false
			laterWrite = true
		case started && atStart && slices.ContainsFunc(rowVerbs, t.Is), laterWrite && t.Is("returning"):
			return true
		default:
			started = true
			atStart = false
		}
	}
	return false
}

// UnlikePrepared returns the same SQL in another spelling. In every mode pgx runs a prepared statement in place of SQL
// that is spelled as it is, and database/sql's Prepare makes such statements.
func UnlikePrepared(sql string) string { return sql + " " }

package load

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// exec runs statements, in one round trip.
func (l *loader) exec(statements ...string) error {
	_, err := l.execAll(statements)
	return err
}

// execAll is exec that also returns the results, up to the statement that failed.
func (l *loader) execAll(statements []string) ([]*pgconn.Result, error) {
	if len(statements) == 0 {
		return nil, nil
	}
	results, err := l.conn.PgConn().Exec(l.ctx, strings.Join(statements, ";\n")).ReadAll()
	return results, shorten(err)
}

// unprepared adds to a query's arguments the mode that leaves no prepared statement behind, which a pooler would pass on.
func unprepared(args []any) []any { return append([]any{pgx.QueryExecModeDescribeExec}, args...) }

// query returns the rows as structs.
func query[Row any](l *loader, sql string, args ...any) ([]Row, error) {
	rows, _ := l.conn.Query(l.ctx, sql, unprepared(args)...) // the rows have the error
	collected, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
	return collected, shorten(err)
}

// ask returns the one value of a query.
func ask[T any](l *loader, sql string, args ...any) (value T, err error) {
	err = l.conn.QueryRow(l.ctx, sql, unprepared(args)...).Scan(&value)
	return value, shorten(err)
}

// thenUndo runs do, and then undoes its changes and settings and gives back its locks.
func (l *loader) thenUndo(do func() error) error {
	if err := l.exec("SAVEPOINT undone"); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return l.exec("ROLLBACK TO undone", "RELEASE undone")
}

// mayMaintain is SQL that tells whether the role may analyze or refresh the pg_class c. PostgreSQL 17 has a
// privilege for that, and before it the role must be the owner.
const mayMaintain = `CASE WHEN current_setting('server_version_num')::int >= 170000 THEN has_table_privilege(c.oid, 'MAINTAIN') ELSE false END
	OR pg_has_role(c.relowner, 'USAGE')`

// columnList quotes the names, puts a prefix such as "t." before each, and joins them with commas.
func columnList(prefix string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = prefix + sqlscan.QuoteName(name)
	}
	return strings.Join(quoted, ", ")
}

// mostNames is how many names, or faulty files, a message lists.
const mostNames = 50

// list joins names for a message.
func list(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), mostNames)] {
		shown = append(shown, excerpt(name))
	}
	if len(names) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-mostNames)
	}
	return strings.Join(shown, ", ")
}

// shorten cuts the texts of a server's error, which may repeat a cell of any size. It must see the error before
// fmt.Errorf does, which copies its text.
func shorten(err error) error {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, text := range []*string{&server.Message, &server.Detail, &server.Hint} {
			*text = excerpt(*text)
		}
	}
	return err
}

// excerpt cuts the middle out of a long text. The end stays, since a message often has its verdict there.
func excerpt(text string) string {
	const start, end = 400, 100
	if len(text) <= 2*(start+end) {
		return text
	}
	short := fmt.Sprintf("%s [%d bytes left out] %s", text[:start], len(text)-start-end, text[len(text)-end:])
	return strings.ToValidUTF8(short, "")
}

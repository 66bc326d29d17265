package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A date is printed by the client, and the JSON of a whole row by the server, which needs a SELECT around the statement.
const usersTable = `CREATE TABLE users (id int, deleted bool, born date);
	INSERT INTO users VALUES (1, true, '2000-01-01'), (2, false, '2001-01-01');
	CREATE TABLE pgtext_rows AS TABLE users`

var plainAndNested = []export.Options{{}, {Format: export.JSONLines}}

func TestWrongStatementStaysWrong(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, usersTable)
		for _, c := range []struct {
			sql   string
			args  []any
			state string // "" if the driver may refuse it itself
		}{
			{sql: "SELECT * FROM users WHERE deleted = $1"},
			{sql: "SELECT users FROM users WHERE deleted = $1"},
			{sql: "DELETE FROM users WHERE deleted = $1 RETURNING users"},
			{sql: "DELETE FROM users WHERE id = $1 AND deleted = $2 RETURNING users, born", args: []any{1}},
			{sql: "DELETE FROM users RETURNING users, born", args: []any{true}},
			{sql: "SELECT users, born FROM users) AS a, (SELECT 1", state: "42601"},
			{sql: "SELECT users, born FROM users /* open", state: "42601"},
			{sql: "SELECT users, born FROM users WHERE", state: "42601"},
			{sql: "SELECT users, born, pgtext_rows.id FROM users", state: "42P01"},
			{sql: "SELECT users, born, c0, born FROM users", state: "42703"},
			{sql: "WITH d AS (DELETE FROM users) SELECT d FROM d", state: "0A000"},
			{sql: "SELECT d FROM (WITH d AS (DELETE FROM users RETURNING *) TABLE d) d", state: "0A000"},
			{sql: "SELECT users, born, 1 / (id - 2) FROM users", state: "22012"},
		} {
			for _, opts := range plainAndNested {
				pgtest.Exec(t, w, "BEGIN; SAVEPOINT s")
				_, err := w.export(opts, c.sql, c.args...)
				if err == nil || c.state != "" && servererror.Code(err) != c.state {
					t.Errorf("%s as %v: got error %v, want one with the code %q", c.sql, opts.Format, err, c.state)
				}
				if servererror.Code(err) != "" {
					pgtest.Exec(t, w, "ROLLBACK TO s")
				}
				pgtest.Equal(t, "users after "+c.sql, pgtest.Value[int](t, w, "SELECT count(*) FROM users"), 2)
				pgtest.Exec(t, w, "ROLLBACK")
			}
		}
	})
}

func TestRightStatementStaysRight(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, usersTable)
		const first = `{"u":{"id":1,"deleted":true,"born":"2000-01-01"}}` + "\n"
		for _, sql := range []string{
			"; SELECT u FROM users u WHERE id = 1 ;; -- the end",
			"SELECT u FROM users u WHERE id = 1 -- no line break",
			"(SELECT u FROM users u ORDER BY id) LIMIT 1 FOR UPDATE",
			"(WITH d AS (DELETE FROM users u WHERE id = 1 RETURNING u) TABLE d)",
			"WITH pgtext_rows AS (SELECT 1 AS n) DELETE FROM users u USING pgtext_rows WHERE id = n RETURNING u",
			"WITH RECURSIVE r AS (SELECT * FROM pgtext_rows WHERE id = 1) DELETE FROM users u USING r WHERE u.id = r.id RETURNING u",
			`WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) CYCLE n SET update USING cycle
				SELECT u FROM r JOIN users u ON id = n AND NOT update`,
		} {
			pgtest.Exec(t, w, "BEGIN")
			got, err := w.export(export.Options{Format: export.JSONLines}, sql)
			pgtest.Equal(t, sql, fmt.Sprint(got, err), first+"<nil>")
			pgtest.Exec(t, w, "ROLLBACK")
		}

		// As many columns as a result can have.
		got, err := w.export(export.Options{Format: export.JSONLines}, "SELECT "+numbered("ROW(1) AS c%d", 1664))
		check(t, err)
		pgtest.Equal(t, "the columns", strings.Count(got, `{"f1":1}`), 1664)
	})
}

func numbered(format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestHintsAndCommentsKeepTheirPlace(t *testing.T) {
	const hint, comment = "/*+ SeqScan(users) */", "/*route='%2Fusers'*/"
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, usersTable+"; BEGIN")
		for _, sql := range []string{
			hint + " SELECT users, born, current_query() FROM users LIMIT 1 " + comment,
			hint + " DELETE FROM users WHERE id = 1 RETURNING users, born, current_query(); " + comment,
		} {
			for _, opts := range plainAndNested {
				pgtest.Exec(t, w, "SAVEPOINT s")
				got, err := w.export(opts, sql)
				check(t, err)
				pgtest.Exec(t, w, "ROLLBACK TO s")
				// The text of the query is the last value, and is in quotes.
				if !strings.Contains(got, `"`+hint) || !strings.HasSuffix(strings.TrimRight(got, " \"}\n"), comment) {
					t.Errorf("the server got %s", got)
				}
			}
		}
		pgtest.Exec(t, w, "ROLLBACK")
	})
}

func TestWriteThatCannotBeNestedSaysWhatToDo(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, usersTable+"; CREATE RULE noted AS ON DELETE TO users DO ALSO DELETE FROM pgtext_rows")
		pgtest.Exec(t, w, "BEGIN; SAVEPOINT s")
		_, err := w.export(export.Options{Format: export.JSONLines}, "DELETE FROM users RETURNING users")
		pgtest.Fails(t, err, "write to_json(…) around")
		pgtest.Exec(t, w, "ROLLBACK TO s")
		got, err := w.export(export.Options{Format: export.JSONLines}, "DELETE FROM users WHERE id = 1 RETURNING to_json(users) AS u")
		pgtest.Equal(t, "with to_json", fmt.Sprint(got, err), `{"u":{"id":1,"deleted":true,"born":"2000-01-01"}}`+"\n<nil>")
		pgtest.Exec(t, w, "ROLLBACK")
	})
}

package conformance

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// An export takes several round trips. These tests make something happen between two of them.

// alteredMeanwhile describes "TABLE t", runs change on another connection, and then runs the query.
// It returns the one row as name=value pairs.
func alteredMeanwhile(t *testing.T, db *sql.DB, change string, json bool) (string, error) {
	rows, err := source.Of(db).Query(ctx, source.Query{SQL: "TABLE t", JSON: json, CheckColumns: func([]string) error {
		pgtest.Exec(t, db, change)
		return nil
	}})
	if err != nil {
		return "", err
	}
	defer rows.Close()
	batch, err := rows.Next()
	if err != nil {
		return "", err
	}
	var pairs []string
	names := column.Names(rows.Result().Columns)
	err = batch.Each(len(names), func(values [][]byte) error {
		for i, name := range names {
			pairs = append(pairs, name+"="+string(values[i]))
		}
		return nil
	})
	return strings.Join(pairs, " "), err
}

func TestJSONKeepsNamesWithTheirColumns(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		pgtest.Exec(t, db, `CREATE TYPE pair AS (n int); CREATE TABLE t AS SELECT 'a' AS a, 'b' AS "b""", ROW(1)::pair AS p`)
		got, err := alteredMeanwhile(t, db, "SELECT", true)
		check(t, err)
		pgtest.Equal(t, "unchanged", got, `a=a b"=b p={"n":1}`)

		// A rename of the schema waits for no lock on its tables.
		schema := pgtest.Value[string](t, db, "SELECT current_schema()")
		for i, columns := range []string{`'b' AS "b""", p, 'd' AS d`, `a, "b""", p, 'd' AS d`, `1 AS a, "b""", p`, `a, "b""", 1 AS p`} {
			other := fmt.Sprint(schema, "_", i)
			swap := fmt.Sprintf("ALTER SCHEMA %s RENAME TO %[1]s_x; ALTER SCHEMA %s RENAME TO %[1]s; ALTER SCHEMA %[1]s_x RENAME TO %[2]s", schema, other)
			pgtest.Exec(t, db, "CREATE SCHEMA "+other+"; CREATE TABLE "+other+".t AS SELECT "+columns+" FROM t")
			_, err = alteredMeanwhile(t, db, swap, true)
			pgtest.Fails(t, err, "changed while the export was starting")
			pgtest.Exec(t, db, swap+"; DROP SCHEMA "+other+" CASCADE")
		}
	})
}

func TestColumnThatChangesToATypeThatNeedsTextIsAnError(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "extra_float_digits=0"))
	for _, change := range []string{"ALTER n TYPE float8", "ALTER n TYPE numeric", "ADD f float8"} {
		pgtest.Exec(t, db, "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 1 AS n")
		_, err := alteredMeanwhile(t, db, "ALTER TABLE t "+change, false)
		pgtest.Fails(t, err, "changed while the export was starting")
	}
}

func TestStatementDoesNotStartOnceCancelled(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		pgtest.Exec(t, db, "CREATE SEQUENCE runs")
		cancellable, cancel := context.WithCancel(ctx)
		defer cancel()
		tx, err := db.BeginTx(ctx, nil) // in which it could write
		check(t, err)
		defer tx.Rollback()
		rows, err := source.Of(tx).Query(cancellable, source.Query{SQL: "SELECT nextval('runs')", CheckEncoding: func(string) error { cancel(); return nil }})
		if err == nil {
			rows.Close()
		}
		isError(t, "the export", err, context.Canceled)
		pgtest.Equal(t, "it ran", pgtest.Value[bool](t, db, "SELECT is_called FROM runs"), false)
	})
}

// Even a read-only statement can have effects, such as by dblink.
func TestStatementIsNotRunAgainAfterALostConnection(t *testing.T) {
	t.Parallel()
	eachSource(t, func(t *testing.T, source string) {
		p := openPool(t, source, pgtest.DSN(t))
		pid := strings.TrimSpace(p.mustCSV(t, "SELECT pg_backend_pid()"))
		if got, err := p.csv(ctx, "SELECT CASE pg_backend_pid() WHEN "+pid+" THEN pg_terminate_backend("+pid+") AND pg_sleep(60) IS NULL END"); err == nil {
			t.Errorf("the export succeeded on another connection, with %q", got)
		}
	})
}

// database/sql closes the rows on a goroutine of its own. This test is for the race detector, so the writer only sleeps:
// waiting for that goroutine would order it before the export's next step.
func TestCancelWhileWritingDoesNotRace(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		cancellable, cancel := context.WithCancel(ctx)
		defer cancel()
		_, err := export.Query(cancellable, pgtest.WriterFunc(func(p []byte) (int, error) {
			cancel()
			time.Sleep(100 * time.Millisecond)
			return len(p), nil
		}), db, export.Options{}, pgtest.Endless)
		isError(t, "the export", err, context.Canceled)
	})
}

func TestSecondStatementMayFollowOnlyIfItHasNoRows(t *testing.T) {
	t.Parallel()
	for _, pool := range []*sql.DB{
		pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)), pgtest.Open(t, "pgtext", pgtest.DSN(t), "default_query_exec_mode=simple_protocol"),
	} {
		db := pgtest.Conn(t, pool)
		pgtest.Exec(t, db, "CREATE TABLE t AS SELECT 1 AS n")
		_, err := export.Query(ctx, io.Discard, db, export.Options{}, "TABLE t; VALUES (2)")
		pgtest.Fails(t, err, "more than one result")
		db = pgtest.Conn(t, pool) // the other may have been closed
		pgtest.Exec(t, db, "BEGIN")
		pgtest.Equal(t, "the rows", exportedAs(t, db, export.Options{}, "TABLE t; DELETE FROM t"), "1\n")
		pgtest.Equal(t, "rows left", pgtest.Value[int](t, db, "SELECT count(*) FROM t"), 0)
		pgtest.Exec(t, db, "ROLLBACK")
	}
}

func TestRowsComeBeforeTheErrorThatFollowsThem(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		rows, err := source.Of(pgtest.Open(t, driver, pgtest.DSN(t))).Query(ctx, source.Query{SQL: "SELECT 1 / (3 - generate_series(1, 3))"})
		check(t, err)
		defer rows.Close()
		count := 0
		batch, err := rows.Next()
		for ; err == nil; batch, err = rows.Next() {
			count += batch.Len()
		}
		pgtest.Fails(t, err, "division by zero")
		pgtest.Equal(t, "rows", count, 2)
	})
}

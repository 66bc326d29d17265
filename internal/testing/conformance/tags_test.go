package conformance

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var taggedStatements = []string{
	"CREATE TABLE t (n int)", "INSERT INTO t SELECT generate_series(1, 5)", "INSERT INTO t VALUES (6) RETURNING n",
	"SELECT * FROM t", "SELECT * FROM t WHERE false", "CREATE TABLE u AS TABLE t",
	"WITH w AS (SELECT 3 AS m) UPDATE t SET n = n FROM w WHERE n <= m",
	"MERGE INTO t USING (VALUES (1), (9)) v(m) ON n = m WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (m)",
	"DECLARE c CURSOR WITH HOLD FOR TABLE t", "FETCH 2 FROM c", "MOVE 3 IN c", "CLOSE c",
	"PREPARE p AS DELETE FROM u", "EXECUTE p", "DEALLOCATE p", "SHOW port", "EXPLAIN SELECT", "DO 'BEGIN END'", "DROP TABLE t, u",
}

// finish reads one row at most, and closes the rest.
func finish(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	rows.Next()
	return errors.Join(rows.Close(), rows.Err())
}

var waysToRun = map[string]func(ctx context.Context, db preparer, query string) error{
	"Exec": func(ctx context.Context, db preparer, query string) error {
		_, err := db.ExecContext(ctx, query)
		return err
	},
	"Query": func(ctx context.Context, db preparer, query string) error { return finish(db.QueryContext(ctx, query)) },
	"QueryRow": func(ctx context.Context, db preparer, query string) error {
		if err := db.QueryRowContext(ctx, query).Scan(new(any)); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return nil
	},
	"prepared Exec": func(ctx context.Context, db preparer, query string) error {
		return prepared(db, query, func(stmt *sql.Stmt) error { _, err := stmt.ExecContext(ctx); return err })
	},
	"prepared Query": func(ctx context.Context, db preparer, query string) error {
		return prepared(db, query, func(stmt *sql.Stmt) error { return finish(stmt.QueryContext(ctx)) })
	},
	"export": func(ctx context.Context, db preparer, query string) error {
		var tag pgtext.Tag
		stats, err := export.Query(pgtext.CaptureTag(ctx, &tag), io.Discard, db, export.Options{}, query)
		if err != nil && strings.Contains(err.Error(), "returns no rows") {
			return nil // it has run, and the context's tag is filled
		}
		if stats.Tag != tag {
			return errors.New("Stats.Tag is " + stats.Tag.String())
		}
		return err
	},
}

type preparer interface {
	pgtest.Runner
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

func prepared(db preparer, query string, run func(*sql.Stmt) error) error {
	stmt, err := db.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	return run(stmt)
}

func TestTagsAreTheServers(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	oracle := pgtest.NewOracle(t, dsn)
	var want [][2]string
	for _, statement := range taggedStatements {
		if strings.HasPrefix(statement, "MERGE") && strings.HasPrefix(oracle.ParameterStatus("server_version"), "14") {
			continue
		}
		result := oracle.ExecParams(ctx, statement, nil, nil, nil, nil).Read()
		check(t, result.Err)
		want = append(want, [2]string{statement, result.CommandTag.String()})
	}
	eachDriver(t, func(t *testing.T, driver string) {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, dsn))
		for _, mode := range modes() {
			var tag pgtext.Tag
			tagged := pgtext.CaptureTag(pgtext.ContextWithMode(ctx, mode), &tag)
			for way, run := range waysToRun {
				runAll := func(db preparer) {
					for _, w := range want {
						check(t, run(tagged, db, w[0]))
						pgtest.Equal(t, way+" of "+w[0], tag.String(), w[1])
					}
					if run(tagged, db, "SELECT 1 / (9000 - g) FROM generate_series(1, 9000) g") == nil || tag != (pgtext.Tag{}) {
						t.Errorf("%s of a statement that fails left the tag %q", way, tag)
					}
				}
				if way != "export" { // which writes only in a transaction
					runAll(conn)
				}
				tx, err := conn.BeginTx(ctx, nil)
				check(t, err)
				runAll(tx)
				check(t, tx.Rollback())
			}
		}
	})
}

func TestTagSplitsIntoCommandAndCount(t *testing.T) {
	eachDriver(t, func(t *testing.T, driver string) {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, pgtest.DSN(t)))
		var tag pgtext.Tag
		for _, c := range []struct {
			statement, command string
			rows               int64
		}{
			{"CREATE TABLE t (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)", "CREATE TABLE", 0},
			{"INSERT INTO t SELECT generate_series(1, 50)", "INSERT", 50},
			{"INSERT INTO t VALUES (1)", "", 0}, // the error follows the server's tag
			{"SELECT 1; DELETE FROM t WHERE n < 3", "DELETE", 2},
			{"BEGIN; SELECT 1 / 0", "", 0},
			{"COMMIT", "ROLLBACK", 0},
			{"", "", 0},
		} {
			_, _ = conn.ExecContext(pgtext.CaptureTag(ctx, &tag), c.statement) // some fail on purpose
			pgtest.Equal(t, c.statement, tag.Command(), c.command)
			pgtest.Equal(t, c.statement, tag.RowsAffected(), c.rows)
		}

		_, err := conn.ExecContext(pgtext.CaptureTag(ctx, &tag), "INSERT INTO t VALUES ($1)", 99)
		check(t, err)
		buf := make([]byte, 0, 16)
		pgtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() { buf, _ = tag.AppendText(buf[:0]) }), 0)
		pgtest.Equal(t, "text", string(buf), "INSERT 0 1")
	})
}

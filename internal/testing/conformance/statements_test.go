package conformance

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A composite's JSON puts the statement inside a SELECT, which must change neither what it does nor what it reports.
func TestNestingAStatementKeepsItsEffectTagAndErrors(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, conn *sql.Conn) {
		pgtest.Exec(t, conn, "BEGIN; CREATE TABLE t (n int)")
		for _, c := range []struct {
			query, want string
			rowsAfter   int
		}{
			{"INSERT INTO t VALUES (1), (2) RETURNING t, n", `{"t":{"n":1},"n":1} {"t":{"n":2},"n":2} INSERT 0 2`, 2},
			{";SELECT t, n + 1 FROM t ORDER BY n DESC FOR UPDATE; -- done", `{"t":{"n":2},"?column?":3} {"t":{"n":1},"?column?":2} SELECT 2`, 2},
			{"WITH two AS (SELECT 2 AS n) UPDATE t SET n = t.n + 1 FROM two WHERE t.n = two.n RETURNING t", `{"t":{"n":3}} UPDATE 1`, 2},
			{"WITH d AS (DELETE FROM t RETURNING n) SELECT d FROM d ORDER BY n DESC", `{"d":{"n":3}} {"d":{"n":1}} SELECT 2`, 0},
		} {
			var out strings.Builder
			stats, err := export.Query(ctx, &out, conn, jsonLines, c.query)
			check(t, err)
			pgtest.Equal(t, c.query, strings.ReplaceAll(out.String(), "\n", " ")+stats.Tag.String(), c.want)
			pgtest.Equal(t, "rows after "+c.query, pgtest.Value[int](t, conn, "SELECT count(*) FROM t"), c.rowsAfter)
		}

		pgtest.Exec(t, conn, "COMMIT")
		for query, want := range map[string]string{"SELECT 'é', t, nope FROM t": "16", "WITH a AS (SELECT) UPDATE t SET n = nope RETURNING t": "37"} {
			_, err := export.Query(ctx, io.Discard, conn, jsonLines, query)
			position := fmt.Sprint(err)
			if e, ok := errors.AsType[*pq.Error](err); ok {
				position = e.Position
			} else if e, ok := errors.AsType[*pgconn.PgError](err); ok {
				position = fmt.Sprint(e.Position)
			}
			pgtest.Equal(t, "the error's position in "+query, position, want)
		}
	})
}

func TestSeveralStatementsOverPqExportWithoutBeingDescribed(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pq", pgtest.DSN(t))
	pgtest.Exec(t, db, "CREATE TYPE mood AS ENUM ('ok')")
	const first = "SET LOCAL geqo = off; "
	files := export.Files{Pattern: filepath.Join(t.TempDir(), "rows")}
	m, err := export.QueryFiles(ctx, files, db, jsonLines, first+"SELECT 1 AS n")
	check(t, err)
	pgtest.Equal(t, "the rows", m.Tables[0].Rows, 1)
	pgtest.Equal(t, "the type", m.Tables[0].Columns[0].Type, "integer")
	_, err = export.QueryFiles(ctx, files, db, jsonLines, first+"SELECT 'ok'::mood AS m")
	pgtest.Fails(t, err, `only the server can print column "m" as JSON`)
}

func TestQuerysManifestNamesTypesAsTheServerDoes(t *testing.T) {
	t.Parallel()
	types := []string{
		"integer", "character varying(3)", "character varying", "character(2)", "numeric(4,1)", "numeric", "numeric(3,1)[]",
		"bit(2)", "bit varying", `"char"`, "timestamp with time zone", "xid8", "int4multirange", "mood", "mood[]",
		"timestamp(3) without time zone", "interval minute",
	}
	var list []string
	for i, name := range types {
		list = append(list, fmt.Sprintf("NULL::%s AS c%d", name, i))
	}
	eachWay(t, func(t *testing.T, conn *sql.Conn) {
		pgtest.Exec(t, conn, "CREATE TYPE mood AS ENUM ('ok')")
		for _, opts := range []export.Options{{}, jsonLines} {
			pgtest.Exec(t, conn, "CLOSE ALL; DECLARE c CURSOR WITH HOLD FOR SELECT "+strings.Join(list, ", "))
			for query, args := range map[string][]any{"SELECT " + strings.Join(list, ", ") + " WHERE $1": {true}, "FETCH ALL FROM c;": nil} {
				files := export.Files{Pattern: filepath.Join(t.TempDir(), "rows")}
				m, err := export.QueryFiles(ctx, files, conn, opts, query, args...)
				check(t, err)
				var got []string
				for _, c := range m.Tables[0].Columns {
					got = append(got, c.Type)
				}
				pgtest.Equal(t, "the types of "+query[:6], strings.Join(got, "; "), strings.Join(types, "; "))
			}
		}
	})
}

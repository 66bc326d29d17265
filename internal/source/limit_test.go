package source_test

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func keepAll(*export.Row) error { return nil }

// keepMultiples returns an Edit that keeps the rows whose first value is a multiple of n.
func keepMultiples(n int) func(*export.Row) error {
	return func(row *export.Row) error {
		value, err := strconv.Atoi(string(row.Text(0)))
		if err == nil && value%n != 0 {
			return export.SkipRow
		}
		return err
	}
}

// edits has the two cases of a limit: without an Edit it is a LIMIT, and with one a cursor.
var edits = []func(*export.Row) error{nil, keepAll}

// inAndOutOfTransaction runs test outside a transaction and inside one, which must commit and leave no cursor.
func inAndOutOfTransaction(t *testing.T, w way, test func()) {
	t.Helper()
	backend := pgtest.Value[int](t, w, "SELECT pg_backend_pid()")
	test()
	pgtest.Exec(t, w, "BEGIN")
	test()
	pgtest.Equal(t, "cursors", pgtest.Value[int](t, w, "SELECT count(*) FROM pg_cursors WHERE name <> ''"), 0)
	pgtest.Exec(t, w, "COMMIT")
	pgtest.Equal(t, "the backend", pgtest.Value[int](t, w, "SELECT pg_backend_pid()"), backend)
	pgtest.Equal(t, "read-only afterwards", pgtest.Value[string](t, w, "SHOW transaction_read_only"), "off")
}

func TestLimitGivesTheFirstRows(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		const query = "/* first */ SELECT g, to_timestamp(g), g / 3::float8 AS x, 'a' AS x FROM generate_series(1, %s) g ORDER BY 1 DESC; -- last"
		oracle := pgtest.NewOracle(t, w.dsn)
		inAndOutOfTransaction(t, w, func() {
			for _, edit := range edits {
				for _, rows := range []int64{0, 4, 5, 6, 7, 1000} {
					got, stats, err := w.exportWithStats(export.Options{Limit: 5, Edit: edit}, fmt.Sprintf(query, "$1::int"), rows)
					check(t, err)
					plain, _, _ := strings.Cut(fmt.Sprintf(query, fmt.Sprint(rows)), ";")
					pgtest.Same(t, "rows", got, oracle.CSV(plain+" LIMIT 5"))
					pgtest.Equal(t, fmt.Sprint("truncated, of ", rows), stats.Truncated, rows > 5)
					if rows <= 5 {
						pgtest.Equal(t, "the tag", stats.Tag.String(), fmt.Sprint("SELECT ", rows))
					}
				}
			}
		})
	})
}

func TestLimitSparesTheServer(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		// The server fails if it makes the row with that number.
		failingAt := func(row int) string {
			return fmt.Sprintf("SELECT n, 0 / (n - %d) FROM (%s) endless", row, pgtest.Endless)
		}
		inAndOutOfTransaction(t, w, func() {
			for _, edit := range edits {
				got, err := w.export(export.Options{Limit: 3, Edit: edit}, failingAt(5))
				check(t, err)
				pgtest.Equal(t, "the first rows", got, "1,0\n2,0\n3,0\n")
			}
			got, err := w.export(export.Options{Limit: 2, Edit: keepMultiples(100)}, failingAt(650))
			check(t, err)
			pgtest.Equal(t, "the rows that are kept", got, "100,0\n200,0\n")
		})
	})
}

func TestLimitReadsOnWhileRowsAreSkipped(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		const query = "SELECT g, to_timestamp(g) FROM generate_series(1, 60000) g"
		got, stats, err := w.exportWithStats(export.Options{Limit: 100, Edit: keepMultiples(7000)}, query)
		check(t, err)
		pgtest.Same(t, "rows", got, pgtest.NewOracle(t, w.dsn).CSV(query+" WHERE g % 7000 = 0"))
		pgtest.Equal(t, "truncated", stats.Truncated, false)
		pgtest.Equal(t, "the tag", stats.Tag.String(), "SELECT 60000")

		_, err = w.export(export.Options{Limit: 1, Edit: keepMultiples(100)}, "SELECT g, 1 / (g - 50) FROM generate_series(1, 99) g")
		pgtest.Fails(t, err, "division by zero")
		pgtest.Equal(t, "afterwards", w.csv(t, "SELECT 1"), "1\n")
	})
}

func TestLimitLetsAStatementDoAllItsWriting(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE TABLE t (n int); CREATE TEMPORARY TABLE brief AS SELECT 1 AS n")
		for _, edit := range edits {
			opts := export.Options{Limit: 2, Edit: edit}
			for _, statement := range []string{"DELETE FROM t RETURNING n", "DELETE FROM brief RETURNING n"} {
				_, err := w.export(opts, statement)
				pgtest.Fails(t, err, "run the statement in a Tx")
			}

			pgtest.Exec(t, w, "BEGIN")
			const insert = "INSERT INTO t SELECT generate_series(1, 3000) RETURNING n"
			for statement, tag := range map[string]string{insert: "INSERT 0 3000", "WITH i AS (" + insert + ") TABLE i": "SELECT 3000"} {
				got, stats, err := w.exportWithStats(opts, statement)
				check(t, err)
				pgtest.Equal(t, statement, got+stats.Tag.String(), "1\n2\n"+tag)
			}
			_, err := w.export(opts, "SELECT * INTO copied FROM t")
			pgtest.Fails(t, err, "returns no rows")
			pgtest.Equal(t, "rows written", w.csv(t, "SELECT count(*) FROM copied"), "6000\n")
			pgtest.Exec(t, w, "ROLLBACK")
		}
	})
}

func TestLimitOnStatementsThatCannotBeNested(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "PREPARE numbers AS SELECT generate_series(1, 3000)")
		inAndOutOfTransaction(t, w, func() {
			for _, edit := range edits {
				got, stats, err := w.exportWithStats(export.Options{Limit: 2, Edit: edit}, "EXECUTE numbers")
				check(t, err)
				pgtest.Equal(t, "rows", got, "1\n2\n")
				pgtest.Equal(t, "truncated", stats.Truncated, true)
			}
		})
	})
}

func TestLimitWithJSONThatOnlyTheServerPrints(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for _, edit := range append(edits, keepMultiples(1)) {
			got, err := w.export(export.Options{Format: export.JSONLines, Limit: 1, Edit: edit},
				"SELECT n, ROW(n, true) AS pair, to_timestamp(n) AS at FROM ("+pgtest.Endless+") endless")
			check(t, err)
			pgtest.Equal(t, "the row", got, `{"n":1,"pair":{"f1":1,"f2":true},"at":"1970-01-01T00:00:01+00:00"}`+"\n")
		}
	})
}

func TestLimitStillChecksTheSettingsAfterwards(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE FUNCTION change() RETURNS int LANGUAGE plpgsql AS 'BEGIN SET TimeZone = 9; RETURN 1; END'")
		for _, edit := range edits {
			got, err := w.export(export.Options{Limit: 1, Edit: edit}, "SELECT change(), to_timestamp(n) FROM ("+pgtest.Endless+") endless")
			if err == nil { // all values have come as text
				pgtest.Equal(t, "the row", got, "1,1970-01-01 09:00:01+09\n")
			} else {
				pgtest.Fails(t, err, "TimeZone changed")
			}
		}
	})
}

func TestFailedEditOfASmallResultKeepsTheTransaction(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		inAndOutOfTransaction(t, w, func() {
			for _, limit := range []int64{0, 2} {
				opts := export.Options{Limit: limit, Edit: func(*export.Row) error { return io.ErrClosedPipe }}
				opts.Settings = map[string]string{"TimeZone": "Asia/Tokyo"}
				_, err := w.export(opts, "SELECT generate_series(1, 10)")
				pgtest.Equal(t, "Edit's error", errors.Is(err, io.ErrClosedPipe), true)
				pgtest.Equal(t, "the zone afterwards", pgtest.Value[string](t, w, "SHOW TimeZone"), "UTC")
			}
		})
	})
}

func TestCursorDescribesItsColumnsAsTheQueryDoes(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE TYPE mood AS ENUM ('calm')")
		var at time.Time
		var columns string
		edit := func(row *export.Row) error {
			columns = fmt.Sprint(row.Columns())
			return row.Scan(2, &at)
		}
		opts := export.Options{Limit: 1, Edit: edit, Settings: map[string]string{"TimeZone": "Asia/Tokyo"}}
		_, err := w.export(opts, "SELECT 'calm'::mood AS m, 1::numeric(12, 2) AS n, to_timestamp(0) AS at")
		check(t, err)
		pgtest.Equal(t, "the columns", columns, "[{m mood} {n numeric(12,2)} {at timestamp with time zone}]")
		pgtest.Equal(t, "the time", at.Format(time.RFC3339), "1970-01-01T09:00:00+09:00")
	})
}

func TestCursorGivesATypedFormatTheSameValues(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE DOMAIN price AS numeric(12, 2)")
		const query = "SELECT g, to_timestamp(g) AS at, ARRAY[g::price] AS prices FROM generate_series(1, 100) g"
		opts := export.Options{Format: parquet.Format, Edit: keepMultiples(10)}
		want, err := w.export(opts, query+" LIMIT 30")
		check(t, err)
		opts.Limit = 3
		got, err := w.export(opts, query)
		check(t, err)
		pgtest.Equal(t, "the files are the same", got == want, true)
	})
}

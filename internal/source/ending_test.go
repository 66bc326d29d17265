package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestExportWritesOnlyInTheCallersTransaction(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, `CREATE TABLE t AS SELECT 1 AS n; CREATE TEMPORARY TABLE brief AS TABLE t;
			CREATE FUNCTION take() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING n'`)
		for _, statement := range []string{
			"DELETE FROM t RETURNING *", "WITH d AS (DELETE FROM t RETURNING *) TABLE d", "SELECT take() -- hidden", "DELETE FROM t",
			"DELETE FROM brief RETURNING *",
		} {
			for _, format := range []export.Format{export.CSV, export.JSONLines} {
				_, err := w.export(export.Options{Format: format}, statement)
				pgtest.Fails(t, err, "run the statement in a Tx")
				pgtest.Equal(t, "rows after "+statement, w.csv(t, "TABLE t UNION ALL TABLE brief"), "1\n1\n")
				pgtest.Equal(t, "read-only afterwards", pgtest.Value[string](t, w, "SHOW transaction_read_only"), "off")
			}
		}
		pgtest.Exec(t, w, "BEGIN")
		pgtest.Equal(t, "in a transaction", w.csv(t, "DELETE FROM t RETURNING *"), "1\n")
		pgtest.Exec(t, w, "ROLLBACK")
		pgtest.Equal(t, "after its rollback", w.csv(t, "TABLE t"), "1\n")
	})
}

// The server allows this write in a read-only transaction, and nothing in the statement shows it.
func TestFunctionCannotTakeRowsFromATemporaryTable(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, `CREATE TEMPORARY TABLE brief AS SELECT 1 AS n;
			CREATE FUNCTION take() RETURNS int LANGUAGE plpgsql AS 'DECLARE m int; BEGIN DELETE FROM brief RETURNING n INTO m; RETURN m; END'`)
		pgtest.Equal(t, "the output, and the table", w.csv(t, "SELECT take()")+w.csv(t, "TABLE brief"), "1\n1\n")
	})
}

func TestFloatDigitsMayChangeWhereTheTextDoesNot(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE FUNCTION change() RETURNS void LANGUAGE plpgsql AS 'BEGIN SET extra_float_digits = 3; END'")
		pgtest.Equal(t, "the row", w.csv(t, "SELECT pi(), change()"), "3.141592653589793,\"\"\n")
	})
}

func TestPreparedStatementsNameIsReadOnly(t *testing.T) {
	t.Parallel()
	conn, err := pgx.Connect(ctx, pgtest.DSN(t))
	check(t, err)
	defer conn.Close(ctx)
	_, err = conn.Prepare(ctx, "mode", "SELECT current_setting('transaction_read_only')")
	check(t, err)
	var out strings.Builder
	_, err = pgxexport.Query(ctx, &out, conn, export.Options{}, "mode")
	check(t, err)
	pgtest.Equal(t, "the setting", out.String(), "on\n")
	m, err := pgxexport.QueryFiles(ctx, export.Files{Pattern: t.TempDir() + "/a.csv"}, conn, export.Options{}, "mode")
	check(t, err)
	pgtest.Equal(t, "the type", m.Tables[0].Columns[0].Type, "text")
	pgtest.Equal(t, "the status", conn.PgConn().TxStatus(), 'I')
}

func TestReadOnlyCostsNoRoundTripOverPgx(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]int64{"cache_statement": 2, "cache_describe": 2, "describe_exec": 2, "exec": 1, "simple_protocol": 1} {
		var trips tripCounter
		dsn := pgtest.DSN(t, "timezone=UTC", "default_query_exec_mode="+mode)
		conn := pgtest.Conn(t, openPgx(t, dsn, func(c *pgx.ConnConfig) { c.DialFunc = trips.DialContext }))
		pgtest.Equal(t, "round trips in "+mode, trips.tripsOf(t, conn, "SELECT now(), $1::float8", 1.5), want)
	}
}

func TestSmallResultThatComesAgainTakesOneRoundTrip(t *testing.T) {
	t.Parallel()
	var trips tripCounter
	dsn := pgtest.DSN(t, "timezone=UTC")
	conn := pgtest.Conn(t, openPgx(t, dsn, func(c *pgx.ConnConfig) { c.DialFunc = trips.DialContext }))
	pgtest.Exec(t, conn, "CREATE TABLE t AS SELECT 1 AS n")
	const query = "SELECT to_timestamp(g) FROM t, generate_series(1, n * $1) g"
	thrice := func(arg any) string {
		return fmt.Sprint(trips.tripsOf(t, conn, query, arg), trips.tripsOf(t, conn, query, arg), trips.tripsOf(t, conn, query, arg))
	}
	pgtest.Equal(t, "a small result", thrice(10), "2 1 1")
	pgtest.Equal(t, "a large one from the same SQL", thrice(5000), "2 2 2")
	pgtest.Equal(t, "an argument that is encoded to suit", thrice(int16(10)), "2 2 2")

	pgtest.Exec(t, conn, "SET TimeZone = 'Asia/Tokyo'")
	got := way{Conn: conn}.csv(t, query, 10)
	pgtest.Equal(t, "the first row in a new zone", got[:23], "1970-01-01 09:00:01+09\n")
	pgtest.Exec(t, conn, "RESET TimeZone; UPDATE t SET n = 500")
	pgtest.Equal(t, "a result that has grown", thrice(10), "1 2 2")
	if pings := trips.pings.Load(); pings > 4 {
		t.Errorf("%d pings in 13 exports are more than chance", pings)
	}
}

func TestSettingThatChangesWhileTheQueryRunsIsFollowedOrAnError(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE FUNCTION change(a text, b text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN set_config(a, b, true); END'")
		oracle := pgtest.NewOracle(t, w.dsn)
		for _, setting := range []string{"'TimeZone', 'Asia/Tokyo'", "'DateStyle', 'German'", "'extra_float_digits', '-5'", "'bytea_output', 'escape'"} {
			const values = "), to_timestamp(0), pi(), 'a'::bytea"
			query := "SELECT set_config(" + setting + ", true" + values
			pgtest.Equal(t, query, w.csv(t, query), oracle.CSV(query))

			query = "SELECT change(" + setting + values
			if got, err := w.export(export.Options{}, query); err != nil {
				pgtest.Fails(t, err, "changed while the query ran")
			} else {
				pgtest.Equal(t, query, got, oracle.CSV(query))
			}
		}
	})
}

package source_test

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestQueryFollowsEverySetting(t *testing.T) {
	const values = `pi(), 1e12::float8, 16777216::real, '\x00ff5c'::bytea, '2020-03-04 05:06+02'::timestamptz, '2020-03-04'::date, '1 day'::interval`
	eachWay(t, func(t *testing.T, w way) {
		oracle := pgtest.NewOracle(t, w.dsn)
		pgtest.Exec(t, w, "CREATE TABLE t (n int); BEGIN")
		sets := []string{"extra_float_digits = -3", "bytea_output = escape", "DateStyle = 'SQL, DMY'", "IntervalStyle = iso_8601"}
		for _, set := range sets {
			pgtest.Exec(t, w, "SET "+set)
			oracle.Run("SET " + set)
			want := oracle.CSV("SELECT " + values)
			pgtest.Equal(t, set, w.csv(t, "SELECT "+values), want)
			pgtest.Equal(t, set+", with an argument", w.csv(t, "SELECT "+values+" WHERE $1", true), want)
			pgtest.Equal(t, set+", in a write", w.csv(t, "INSERT INTO t VALUES (1) RETURNING "+values), want)

			const declare, fetch = "DECLARE c CURSOR FOR SELECT " + values, "FETCH ALL FROM c"
			pgtest.Exec(t, w, declare)
			pgtest.Equal(t, set+", from a cursor", w.csv(t, fetch), want)
			pgtest.Exec(t, w, "CLOSE c")
		}
		pgtest.Exec(t, w, "ROLLBACK")
	})
}

func TestStringForAByteaIsReadAsItsText(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		got := w.csv(t, "SELECT $1::bytea, $2::bytea, $3::bytea, $4::text", `\x00ff`, `a\\b`, []byte(`\x`), `\x00`)
		pgtest.Equal(t, "the row", got, `\x00ff,\x615c62,\x5c78,\x00`+"\n")
	})
}

func TestNestedQueryKeepsItsOrderNamesAndRuns(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE TEMPORARY SEQUENCE runs; CREATE DOMAIN moment AS timestamptz")
		const query = `SELECT to_timestamp(g)::moment AS a, g AS a, pg_sleep(0), ROW(g), 'x' FROM generate_series(1, 300) g ORDER BY md5(g::text)`
		want, err := pgtest.NewOracle(t, w.dsn).TryCopy(query, "FORMAT csv, HEADER")
		check(t, err)
		got, err := w.export(export.Options{Header: true}, query)
		check(t, err)
		pgtest.Same(t, "the rows", got, want)
		pgtest.Equal(t, "a volatile column", w.csv(t, "SELECT nextval('runs')::float8 FROM generate_series(1, 2)"), "1\n2\n")
		pgtest.Equal(t, "its runs", pgtest.Value[int](t, w, "SELECT last_value FROM runs"), 2)
	})
}

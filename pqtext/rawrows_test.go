package pqtext

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// replace gives a variable of the package another value until the end of the test, which must not be parallel.
func replace[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// scanned returns the rows of all of a query's results, with a line for each and with commas between its values.
func scanned(t *testing.T, db pgtest.Runner, show func(any) string, query string, args ...any) string {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query, args...)
	pgtest.Check(t, err)
	defer rows.Close()
	var out strings.Builder
	for more := true; more; more = rows.NextResultSet() {
		names, err := rows.Columns()
		pgtest.Check(t, err)
		values, dests := make([]any, len(names)), make([]any, len(names))
		for i := range dests {
			dests[i] = &values[i]
		}
		for rows.Next() {
			pgtest.Check(t, rows.Scan(dests...))
			var texts []string
			for _, value := range values {
				texts = append(texts, show(value))
			}
			out.WriteString(strings.Join(texts, ",") + "\n")
		}
	}
	pgtest.Check(t, rows.Err())
	return out.String()
}

func asText(value any) string {
	if bytea, ok := value.([]byte); ok {
		return fmt.Sprintf(`\x%x`, bytea)
	}
	text, _ := value.(string)
	return text
}

const everyParsedType = `SELECT g::int2, g * 1000, g * 10000000000, g % 2 = 0, g / 7::float4, g / 7::float8, md5(g::text)::uuid,
	repeat('x', g * 100), 'b'::"char", int4send(g), nullif(g, 2), date '2024-03-08' + g, time '23:59:59.5', timetz '24:00+05:30',
	timestamp '1900-03-09 12:00' + g * interval '1 day', timestamptz '2024-03-08 12:00+00' + g * interval '1 day', 'infinity'::date
	FROM generate_series(1, 9) g`

func TestScanGivesTheSameWithoutLibPqsFields(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	want := pgtest.NewOracle(t, dsn).CSV(everyParsedType)
	if provenRowLayout() == nil {
		t.Fatal("this version of lib/pq fails the proof")
	}
	for name, change := range map[string]func(*rowFieldNames){
		"":                           func(*rowFieldNames) {},
		"a field is gone":            func(n *rowFieldNames) { n.unparsed = "gone" },
		"a field has another type":   func(n *rowFieldNames) { n.formats = "colNames" },
		"a field has another use":    func(n *rowFieldNames) { n.savedBody = "secretKey" },
		"a field is written in vain": func(n *rowFieldNames) { n.savedType = "txnStatus" },
	} {
		t.Run(name, func(t *testing.T) {
			names := pqRowFields
			change(&names)
			layout := proveRowLayout(names)
			pgtest.Equal(t, "proved", layout != nil, name == "")
			replace(t, &provenRowLayout, func() *rowLayout { return layout })

			db := pgtest.Open(t, "pgtext-pq", dsn)
			pgtest.Same(t, "without arguments", scanned(t, db, asText, everyParsedType), want)
			pgtest.Same(t, "with one", scanned(t, db, asText, everyParsedType+" WHERE $1", true), want)
			pgtest.Same(t, "several results", scanned(t, db, asText, "SELECT 1; "+everyParsedType), "1\n"+want)
		})
	}
}

func TestScanIsExactUnderEverySetting(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	oracle := pgtest.NewOracle(t, dsn)
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext-pq", dsn))
	query := strings.Replace(everyParsedType, "SELECT", "SELECT 1e12::float8, timetz '01:00-00:00:01',", 1)
	for _, set := range []string{
		"extra_float_digits = -5", "TimeZone = 'UTC-110'", "DateStyle = German", "DateStyle = 'SQL, DMY'", "DateStyle = Postgres",
	} {
		oracle.Run("SET " + set)
		pgtest.Exec(t, conn, "SET "+set)
		pgtest.Same(t, set, scanned(t, conn, asText, query), oracle.CSV(query))
	}
}

func TestGoValuesAreLibPqsOwn(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	db, err := Open(dsn, pgtext.WithTextFor(pgtext.Bools))
	pgtest.Check(t, err)
	pgtest.Keep(t, db)
	bare := pgtest.Open(t, "postgres", dsn)
	show := func(value any) string {
		switch v := value.(type) {
		case bool:
			value = fmt.Sprint(v)[:1]
		case time.Time:
			return fmt.Sprint(v, v.Location())
		}
		return fmt.Sprintf("%#v", value)
	}
	pgtest.Same(t, "without arguments", scanned(t, db, show, everyParsedType), scanned(t, bare, show, everyParsedType))
	const query = everyParsedType + " WHERE $1"
	pgtest.Same(t, "with one", scanned(t, db, show, query, true), scanned(t, bare, show, query, true))
}

func TestOnlyAWantedCellCanFailToParse(t *testing.T) {
	db, err := Open(pgtest.DSN(t), pgtext.WithTextFor(pgtext.Times))
	pgtest.Check(t, err)
	conn := pgtest.Conn(t, pgtest.Keep(t, db))
	pgtest.Exec(t, conn, "SET DateStyle = German")
	got := scanned(t, conn, func(value any) string { return fmt.Sprintf("%#v", value) },
		"SELECT g, date '2024-07-01' + g, g > 1 FROM generate_series(1, 2) g")
	pgtest.Equal(t, "the rows", got, "1,\"02.07.2024\",false\n2,\"03.07.2024\",true\n")
}

func TestScanFailsAsLibPqDoesOnABinaryCursor(t *testing.T) {
	dsn := pgtest.DSN(t)
	fetch := func(driver, list string) string {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, dsn))
		pgtest.Exec(t, conn, "BEGIN; DECLARE c BINARY CURSOR FOR SELECT "+list)
		var a, b sql.NullString
		err := conn.QueryRowContext(t.Context(), "FETCH c").Scan(&a, &b)
		return fmt.Sprint(a, b, err)
	}
	for _, list := range []string{"7, NULL::date", "7, now()"} {
		pgtest.Equal(t, list, fetch("pgtext-pq", list), fetch("postgres", list))
	}
}

func TestNoticesBetweenRowsArrive(t *testing.T) {
	connector, err := pq.NewConnector(pgtest.DSN(t))
	pgtest.Check(t, err)
	var notices []string
	db := pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(pq.ConnectorWithNoticeHandler(connector, func(e *pq.Error) {
		notices = append(notices, e.Message)
	}))))
	pgtest.Exec(t, db, "CREATE FUNCTION loud(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', n; RETURN n; END $$")
	const query = "SELECT loud(g) FROM generate_series(1, 3) g"
	pgtest.Equal(t, "Scan", scanned(t, db, asText, query), "1\n2\n3\n")
	pgtest.Equal(t, "an export", exported(context.Background(), t, db, query), "1\n2\n3\n")
	pgtest.Equal(t, "the notices", strings.Join(notices, ""), "123123")
}

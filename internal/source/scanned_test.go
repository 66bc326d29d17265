package source_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/mocktext"
)

func exportRows(t *testing.T, db *sql.DB, opts export.Options, query string) (string, error) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	pgtest.Check(t, err)
	var out bytes.Buffer
	_, err = export.Rows(&out, rows, opts)
	return out.String(), err
}

// bothWays runs test with the wrapper's rows in reach, and again as if they were not.
func bothWays(t *testing.T, test func(t *testing.T)) {
	t.Run("direct", test)
	t.Run("scanned", func(t *testing.T) {
		source.HideWrapper(t)
		test(t)
	})
}

func TestRowsAreTheSameWithAndWithoutTheWrappersBatches(t *testing.T) {
	const query = `SELECT g, g::int8 * 1e12::int8 AS big, nullif(g % 3, 0) = 1 AS flag, g / 7.0::float8 AS f8, g / 7::float4 AS f4,
		to_timestamp(g * 86400.25) AS at, '2020-01-01'::date + g AS day, '2020-01-01 10:00'::timestamp AS local, (g / 3.0)::numeric(9, 2) AS n,
		nullif(g % 2, 0)::text::bytea AS b, ''::bytea AS empty, repeat('a,"', g % 4) AS t, ARRAY[g] AS list, '{"a": 1}'::jsonb AS j
		FROM generate_series(1, 1200) g`
	formats := []export.Format{export.CSV, export.Text, export.Spreadsheet, export.JSON, export.Aligned, parquet.Format, xlsx.Format}
	dsn := pgtest.DSN(t, "timezone=America/New_York", "bytea_output=escape")
	for _, open := range [][2]string{{"pgtext", ""}, {"pgtext", "default_query_exec_mode=exec"}, {"pgtext-pq", ""}} {
		db := pgtest.Open(t, open[0], dsn, open[1])
		outputs := map[export.Format]string{}
		bothWays(t, func(t *testing.T) {
			for _, format := range formats {
				got, err := exportRows(t, db, export.Options{Format: format}, query)
				pgtest.Check(t, err)
				if first, ok := outputs[format]; ok {
					pgtest.Same(t, fmt.Sprint(open, format), got, first)
				}
				outputs[format] = got
			}
		})
	}
}

func TestWrappersBatchesHaveTheServersBinary(t *testing.T) {
	rows, err := pgtest.Open(t, "pgtext", pgtest.DSN(t)).QueryContext(t.Context(), "SELECT generate_series(1, 100)")
	pgtest.Check(t, err)
	defer rows.Close()
	scanned, err := source.Scanned(rows, nil)
	pgtest.Check(t, err)
	defer scanned.Close()
	batch, err := scanned.Next()
	pgtest.Check(t, err)
	pgtest.Equal(t, "rows in the batch", batch.Len(), 100)
	pgtest.Equal(t, "binary", scanned.Result().Columns[0].Binary, true)
}

func TestLocationIsHonouredInEveryMode(t *testing.T) {
	const query = `SELECT at, at::timestamptz(0) AT TIME ZONE 'UTC', ARRAY[at, NULL, 'infinity'], tstzrange(at, NULL), ARRAY[tstzrange(NULL, at)],
			tstzrange(at, 'infinity'), array_fill(at, '{1}', '{0}'), '2024-07-01 12:00:00+00'::text, repeat('x', size)
		FROM (VALUES ('2024-07-01 12:00:00.25Z'::timestamptz, 1), ('1999-12-31 23:59:59.5Z', 300000), ('0044-03-15 12:00Z BC', 1),
			('294276-01-01Z', 1), ('infinity', 1), ('-infinity', 1), (NULL, 1)) v(at, size)`
	opts := export.Options{Location: time.FixedZone("", 5*3600+1800)}
	want := pgtest.NewOracle(t, pgtest.DSN(t, "timezone=AAA-05:30")).CSV(query)
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	settings := []string{
		"", "pgtext_mode=text", "pgtext_mode=native", "pgtext_values=bytes", "pgtext_server_text=on",
		"pgtext_text_for=times", "pgtext_text_for=bools",
	}
	if _, err := sql.Open("pgtext", "pgtext_mode=auto"); err == nil {
		settings = append(settings, "pgtext_mode=auto")
	}
	bothWays(t, func(t *testing.T) {
		for _, driver := range pgtest.Drivers {
			for _, setting := range settings {
				db := pgtest.Open(t, driver, dsn, setting)
				got, err := exportRows(t, db, opts, query)
				pgtest.Check(t, err)
				pgtest.Same(t, driver+" "+setting, got, want)
				pgtest.Check(t, db.Close())
			}
		}
	})
}

func TestLocationOutsideISOIsRightOrFails(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=America/New_York", "datestyle=German")
	opts := export.Options{Location: time.UTC}
	got, err := exportRows(t, pgtest.Open(t, "pgtext", dsn), opts, "SELECT to_timestamp(0)")
	pgtest.Check(t, err)
	pgtest.Same(t, "from binary", got, "1970-01-01 00:00:00+00\n")
	_, err = exportRows(t, pgtest.Open(t, "pgtext", dsn, "pgtext_server_text=on"), opts, "SELECT to_timestamp(0)")
	pgtest.Fails(t, err, "ISO DateStyle")
}

func TestLocationOnAMockIsRightOrFails(t *testing.T) {
	noon := time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC)
	opts := export.Options{Location: time.FixedZone("", -3600)}
	bothWays(t, func(t *testing.T) {
		db, mock, err := mocktext.New()
		pgtest.Check(t, err)
		pgtest.Keep(t, db)
		named := sqlmock.NewColumn("at").OfType("TIMESTAMPTZ", noon)
		mock.ExpectQuery("named").WillReturnRows(sqlmock.NewRowsWithColumnDefinition(named).AddRow(noon).AddRow("2024-07-01 14:00:00+02"))
		got, err := exportRows(t, db, opts, "named")
		pgtest.Check(t, err)
		pgtest.Same(t, "a named type", got, "2024-07-01 11:00:00-01\n2024-07-01 11:00:00-01\n")

		mock.ExpectQuery("unnamed").WillReturnRows(sqlmock.NewRows([]string{"v"}).AddRow(nil).AddRow(noon).AddRow(1).AddRow(nil).AddRow(noon))
		got, err = exportRows(t, db, opts, "unnamed")
		if err != nil && strings.HasSuffix(t.Name(), "scanned") { // on Go 1.26 the time arrives as a string
			pgtest.Fails(t, err, "OfType")
			return
		}
		pgtest.Check(t, err)
		pgtest.Same(t, "no type names", got, "\n2024-07-01 11:00:00-01\n1\n\n2024-07-01 11:00:00-01\n")
	})
}

func TestRowsTakeTheRestAndLeaveTheNextResult(t *testing.T) {
	db := pgtest.Open(t, "pgtext-pq", pgtest.DSN(t))
	bothWays(t, func(t *testing.T) {
		rows, err := db.QueryContext(t.Context(), "SELECT generate_series(1, 3); SELECT true, 'b'")
		pgtest.Check(t, err)
		defer rows.Close()
		rows.Next()
		var out strings.Builder
		_, err = export.Rows(&out, rows, export.Options{})
		pgtest.Check(t, err)
		pgtest.Same(t, "the rest", out.String(), "2\n3\n")

		var a, b string
		pgtest.Equal(t, "a further row", rows.NextResultSet() && rows.Next(), true)
		pgtest.Check(t, rows.Scan(&a, &b))
		pgtest.Equal(t, "its text", a+b, "tb")
		pgtest.Check(t, rows.Err())
	})
}

func TestRowsFailIfTheZoneChangesUnderThem(t *testing.T) {
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC"))
	pgtest.Exec(t, db, "CREATE FUNCTION move_east() RETURNS text LANGUAGE sql AS $$SELECT set_config('TimeZone', 'UTC-9', false)$$")
	rows, err := db.QueryContext(t.Context(), "SELECT move_east(), now()")
	pgtest.Check(t, err)
	_, err = export.Rows(io.Discard, rows, export.Options{})
	pgtest.Fails(t, err, "changed meanwhile")
}

func TestRowsAtTheLimitFreeTheConnection(t *testing.T) {
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		got, err := exportRows(t, db, export.Options{Limit: 2}, "SELECT generate_series(1, 5000)")
		pgtest.Check(t, err)
		pgtest.Same(t, driver, got, "1\n2\n")
		pgtest.Equal(t, "connections in use", db.Stats().InUse, 0)
		for _, failsAt := range []string{"10", "5000"} {
			_, err = exportRows(t, db, export.Options{Limit: 2}, "SELECT 1 / ("+failsAt+" - g) FROM generate_series(1, 5000) g")
			pgtest.Fails(t, err, "division by zero")
		}
	}
}

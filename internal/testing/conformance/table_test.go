package conformance

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func tableCSV(t *testing.T, db *sql.DB, spec export.TableSpec) string {
	t.Helper()
	var out strings.Builder
	_, err := export.Table(ctx, &out, db, export.Options{}, spec)
	check(t, err)
	return out.String()
}

// Over lib/pq a table comes by another way than a query does: in binary, through the types' send functions.
func TestTableOfEveryTypeMatchesCopy(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "synchronize_seqscans=off", "max_parallel_workers_per_gather=0")
	oracle := pgtest.NewOracle(t, dsn)
	check(t, loadValues(oracle, 500))
	var columns []string
	for _, sample := range samples {
		if !strings.Contains(sample, "pg_sleep") && !strings.Contains(sample, "ROW(1, 'a b'") && !strings.Contains(sample, "ev_qual") {
			columns = append(columns, sample+" AS c"+strings.Repeat("x", len(columns)/26)+string(rune('a'+len(columns)%26)))
		}
	}
	oracle.Run(sampleTypes + "; CREATE TABLE samples AS SELECT " + strings.Join(columns, ", "))

	for _, setting := range []string{
		"timezone=America/New_York", "timezone=Europe/Amsterdam", "timezone=AAA100", "extra_float_digits=-3", "bytea_output=escape", "IntervalStyle=iso_8601",
		"binary_parameters=yes", "pgtext_server_text=on",
	} {
		serverSetting := setting
		if strings.HasPrefix(setting, "binary") || strings.HasPrefix(setting, "pgtext") {
			serverSetting = ""
		}
		oracle := pgtest.NewOracle(t, pgtest.With(dsn, serverSetting))
		for _, driver := range pgtest.Drivers {
			if driver != "pgtext-pq" && strings.HasPrefix(setting, "binary") {
				continue
			}
			db := pgtest.Open(t, driver, dsn, setting)
			for _, name := range []string{"vals", "samples"} {
				what, want := driver+" "+name+" "+setting, oracle.CSV("TABLE "+name)
				pgtest.Same(t, what, tableCSV(t, db, export.TableSpec{Name: name}), want)
				pgtest.Same(t, what+" with an argument", tableCSV(t, db, export.TableSpec{Name: name, Where: "$1", Args: []any{true}}), want)
			}
		}
	}
}

// lib/pq cannot parse these styles, and is not asked to.
func TestTableMatchesCopyInEveryDateStyle(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	oracle := pgtest.NewOracle(t, dsn)
	check(t, loadValues(oracle, 200))
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, dsn)
		for _, style := range dateStyles {
			oracle.Run("SET DateStyle = '" + style + "'")
			pgtest.Same(t, style, tableCSV(t, db, export.TableSpec{Name: "vals", Settings: map[string]string{"DateStyle": style}}), oracle.CSV("TABLE vals"))
		}
	})
}

// A large row takes a path of its own, on which an empty value must not become NULL either.
func TestEmptyValuesStayEmptyInSmallAndLargeRows(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run(`CREATE TABLE t AS SELECT '' AS empty, ''::bytea AS no_bytes, NULL::text AS missing, -2::int2 AS small, -4 AS medium,
		-8::int8 AS big, true AS yes, '8 bytes.' AS eight, repeat('x', size) AS first, repeat('y', size) AS second, '' AS last
		FROM unnest(ARRAY[0, 1, 131000, 131072, 131073, 8, 262144, 262145, 0]) size`)
	want := oracle.CSV("TABLE t")
	for _, db := range []*sql.DB{
		pgtest.Open(t, "pgtext", dsn), pgtest.Open(t, "pgtext", dsn, "default_query_exec_mode=simple_protocol"), pgtest.Open(t, "pgtext-pq", dsn),
	} {
		pgtest.Same(t, "the table", tableCSV(t, db, export.TableSpec{Name: "t"}), want)
		pgtest.Same(t, "the query", exported(t, db, "TABLE t"), want)
	}
}

package conformance

import (
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/tz"
)

var dateStyles = []string{
	"ISO, DMY", "ISO, YMD", "SQL, MDY", "SQL, DMY", "SQL, YMD", "Postgres, MDY", "Postgres, DMY", "Postgres, YMD", "German, DMY", "German, MDY",
}

func TestRandomValuesMatchCopy(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York", "synchronize_seqscans=off", "max_parallel_workers_per_gather=0")
	oracle := pgtest.NewOracle(t, dsn)
	check(t, loadValues(oracle, 10_000))
	const all = "SELECT * FROM vals"
	want := oracle.CSV(all)
	eachDriver(t, func(t *testing.T, driver string) {
		agrees(t, "all types", pgtest.Open(t, driver, dsn), all, want)
	})

	t.Run("loads back", func(t *testing.T) {
		db := pgtest.Open(t, "pgtext", dsn)
		// The server cannot read back what it prints for some extreme intervals, so they stay out.
		const query = `SELECT * FROM vals WHERE "interval" BETWEEN '-1000 years' AND '1000 years' AND abs(extract(hour FROM "interval")) < 1e6`
		for format, name := range map[export.Format]string{export.CSV: "csv", export.Text: "text"} {
			var out strings.Builder
			_, err := export.Query(ctx, &out, db, export.Options{Format: format}, query)
			check(t, err)
			oracle.Run("DROP TABLE IF EXISTS again; CREATE TABLE again (LIKE vals)")
			_, err = oracle.CopyFrom(ctx, strings.NewReader(out.String()), "COPY again FROM STDIN (FORMAT "+name+")")
			check(t, err)
			// Rows are compared as text, since EXCEPT cannot compare the geometric types.
			differing := pgtest.Value[int](t, db, `WITH before AS (SELECT v::text FROM (`+query+`) v), after AS (SELECT a::text FROM again a)
				SELECT count(*) FROM ((TABLE before EXCEPT ALL TABLE after) UNION ALL (TABLE after EXCEPT ALL TABLE before)) d`)
			if rows := pgtest.Value[int](t, db, "SELECT count(*) FROM again"); differing != 0 || rows < 1000 {
				t.Errorf("%s: %d of %d rows differ", name, differing, rows)
			}
		}
	})

	const some = "SELECT * FROM vals LIMIT 400"
	t.Run("DateStyle", func(t *testing.T) {
		conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", dsn))
		for _, style := range dateStyles {
			oracle.Run("SET DateStyle = '" + style + "'")
			pgtest.Exec(t, conn, "SET DateStyle = '"+style+"'")
			agrees(t, style, conn, some, oracle.CSV(some))
		}
		oracle.Run("RESET DateStyle")
	})

	t.Run("other ways in", func(t *testing.T) {
		want := oracle.CSV(some)
		for _, setting := range []string{
			"pgtext_server_text=on", "pgtext_values=bytes", "default_query_exec_mode=cache_describe",
			"default_query_exec_mode=describe_exec", "default_query_exec_mode=exec", "default_query_exec_mode=simple_protocol",
		} {
			agrees(t, setting, pgtest.Open(t, "pgtext", dsn, setting), some, want)
		}
		agrees(t, "pq with bytes", pgtest.Open(t, "pgtext-pq", dsn, "pgtext_values=bytes"), some, want)
		for _, driver := range []string{"pgtext", "pgtext-pq", "postgres"} {
			pgtest.Same(t, "export.Rows over "+driver, exportedRows(t, pgtest.Open(t, driver, dsn), export.Options{}, some), want)
		}
	})

	t.Run("settings that only exports follow", func(t *testing.T) {
		conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", dsn))
		for _, setting := range []string{
			"extra_float_digits = 0", "extra_float_digits = -5", "extra_float_digits = 3", "bytea_output = escape",
			"IntervalStyle = iso_8601", "IntervalStyle = sql_standard", "client_encoding = LATIN1",
		} {
			oracle.Run("SET " + setting)
			pgtest.Exec(t, conn, "SET "+setting)
			for _, query := range []string{some, `SELECT float4, float8, chr(233) FROM vals LIMIT 50`} {
				pgtest.Same(t, setting, exported(t, conn, query), oracle.CSV(query))
			}
		}
	})
}

func exportedRows(t *testing.T, db *sql.DB, opts export.Options, query string) string {
	t.Helper()
	rows, err := db.QueryContext(ctx, query)
	check(t, err)
	var out strings.Builder
	_, err = export.Rows(&out, rows, opts)
	check(t, err)
	return out.String()
}

var posixZones = []string{
	"UTC+3", "+05:30", "<-07>+07", "FOO-1:02", "LONGABBREVIATION8", "AAA5BBB", "AAA5BBB,M3.2.0,M11.1.0", "AAA-10BBB-11:30,M10.5.0/2,M4.1.0/3",
	"AAA3BBB,J60,J300/25", "AAA3BBB,59/0,300/-2", "AAA-1BBB0,M10.5.0,M3.5.0/1", "AAA5BBB,0/0,J365/25", "AAA100", "EST5EDT", "GMT+0",
}

func TestEveryZoneMatchesCopy(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t)
	oracle := pgtest.NewOracle(t, dsn)
	check(t, loadValues(oracle, 50))
	zones := strings.Fields(oracle.CSV("SELECT name FROM pg_timezone_names ORDER BY name"))
	if len(zones) < 300 {
		t.Fatalf("the server lists only %d zones", len(zones))
	}
	var shares [4][]zoneCase
	seen := map[string]bool{}
	for i, zone := range slices.Concat(zones, posixZones) {
		instants := []string{"1800014400", "-1248696000"} // where Vancouver and Amsterdam are known to differ
		rules := zone
		if table, err := tz.Load(zone); err == nil {
			rules = fmt.Sprint(table.Periods, table.Transitions(-1e10, 3e9))
			for j, at := range table.Transitions(-1e10, 3e9) {
				if j%8 == i%8 {
					instants = append(instants, fmt.Sprint(at-1), fmt.Sprint(at))
				}
			}
		}
		query := `SELECT "timestamptz" FROM vals UNION ALL SELECT to_timestamp(unnest('{` + strings.Join(instants, ",") + `}'::int8[]))`
		c := zoneCase{zone: zone, query: query, again: seen[rules]}
		if seen[rules] = true; i%3 == 0 || i >= len(zones) { // another style costs another zone check
			c.style = "'" + dateStyles[2+i%(len(dateStyles)-2)] + "'"
		}
		shares[i%len(shares)] = append(shares[i%len(shares)], c)
	}
	for i, cases := range shares {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			checkZones(t, dsn, cases)
		})
	}
}

type zoneCase struct {
	zone, query string
	again       bool   // an earlier zone has the same rules
	style       string // to try beside ISO, if any
}

func checkZones(t *testing.T, dsn string, cases []zoneCase) {
	oracle := pgtest.NewOracle(t, dsn)
	overPgx, overPq := pgtest.Conn(t, pgtest.Open(t, "pgtext-pgx", dsn)), pgtest.Conn(t, pgtest.Open(t, "pgtext-pq", dsn))
	for _, c := range cases {
		zone, query, style := c.zone, c.query, c.style
		set := "SET TimeZone = '" + zone + "'; SET DateStyle = "
		oracle.Run(set + "ISO")
		want := oracle.CSV(query)
		// A second name for the same rules tests only the zone check: the server may have other rules for it.
		if c.again {
			pgtest.Exec(t, overPgx, set+"ISO")
			pgtest.Same(t, zone+": Scan", scanned(t, overPgx, query), want)
			continue
		}
		for _, conn := range []*sql.Conn{overPgx, overPq} {
			if zone == "AAA100" && conn == overPq {
				continue // lib/pq cannot parse three digits of hours
			}
			pgtest.Exec(t, conn, set+"ISO")
			pgtest.Same(t, zone+": Scan", scanned(t, conn, query), want)
			pgtest.Same(t, zone+": export", exported(t, conn, query), want)
		}
		if style == "" {
			continue
		}
		oracle.Run(set + style)
		pgtest.Exec(t, overPgx, set+style)
		pgtest.Same(t, zone+" "+style, scanned(t, overPgx, query), oracle.CSV(query))
	}
}

func TestKnownAwkwardValuesHaveTheirRecordedText(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/cases.tsv")
	check(t, err)
	eachDriver(t, func(t *testing.T, driver string) {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, pgtest.DSN(t)))
		for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
			fields := strings.Split(line, "\t")
			if driver == "pgtext-pq" && strings.HasPrefix(fields[0], "DateStyle") {
				continue // lib/pq reads only ISO
			}
			if pgtest.Exec(t, conn, "RESET ALL"); fields[0] != "-" {
				pgtest.Exec(t, conn, "SET "+fields[0])
			}
			agrees(t, line, conn, "SELECT "+fields[1], fields[2]+"\n")
		}
	})
}

func TestEveryBuiltInTypeMatchesCopy(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=Asia/Kolkata")
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run(sampleTypes)
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, dsn)
		for _, sample := range samples {
			agrees(t, sample, db, "SELECT "+sample, oracle.CSV("SELECT "+sample))
		}
	})
}

func TestTextFollowsSetAndRollback(t *testing.T) {
	t.Parallel()
	const query = "SELECT '2024-01-01 00:00+00'::timestamptz"
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC")))
	for _, step := range [][2]string{
		{"SELECT", "2024-01-01 00:00:00+00"},
		{"SET TimeZone = 'Asia/Kolkata'", "2024-01-01 05:30:00+05:30"},
		{"BEGIN; SET LOCAL TimeZone = 'America/New_York'", "2023-12-31 19:00:00-05"},
		{"SAVEPOINT s; SET DateStyle = German; SET TIME ZONE -7", "31.12.2023 17:00:00 -07"},
		{"ROLLBACK TO s", "2023-12-31 19:00:00-05"},
		{"SET DateStyle = SQL, DMY", "31/12/2023 19:00:00 EST"},
		{"COMMIT", "01/01/2024 05:30:00 IST"},
		{"BEGIN; SET TimeZone = 'Asia/Tokyo'; ROLLBACK", "01/01/2024 05:30:00 IST"},
		{"RESET ALL", "2024-01-01 00:00:00+00"},
	} {
		pgtest.Exec(t, conn, step[0])
		agrees(t, step[0], conn, query, step[1]+"\n")
	}

	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC", "pgtext_server_text=on"))
	pgtest.Same(t, "a change within the statement",
		scanned(t, db, "SELECT set_config('TimeZone', 'UTC-9', true), '2024-01-01 00:00+00'::timestamptz"), "UTC-9,2024-01-01 09:00:00+09\n")
}

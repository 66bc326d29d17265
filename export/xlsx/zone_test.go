package xlsx_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
)

func TestInstantsInARepeatedHourLookDifferent(t *testing.T) {
	t.Parallel()
	const times = `SELECT timestamptz '2024-11-03 05:30Z' + s * interval '1 second' FROM unnest(ARRAY[0, 3600, 3600.5, 7200]) s`
	const want = "[time 2024-11-03 01:30:00][text 2024-11-03 01:30:00-05][text 2024-11-03 01:30:00.5-05][time 2024-11-03 02:30:00]"
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		for name, sheets := range map[string][]xlsxtest.Sheet{"Query": query(t, db, plain, times), "Rows": scanned(t, db, plain, times)} {
			pgtest.Same(t, name, strings.Join(sheets[0].Lines(), ""), want)
		}
	})
}

func TestOnlyTheSecondPassThroughAnHourIsText(t *testing.T) {
	t.Parallel()
	const times = ` FROM unnest('{2024-03-10,2024-03-31,2024-04-07,2024-10-06,2024-10-27,2024-11-03,2011-12-30}'::date[]) d,
		generate_series(d - interval '1 day', d + interval '1 day', '30 min') clock, timezone('UTC', clock) t ORDER BY t`
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)))
	for _, zone := range []string{"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Pacific/Apia", "AAA5BBB,M3.2.0,M11.1.0", "UTC"} {
		for _, style := range []string{"ISO", "German"} {
			pgtest.Exec(t, conn, fmt.Sprintf("SET TimeZone = '%s'; SET DateStyle = %s", zone, style))
			want := pgtest.Value[string](t, conn, `SELECT string_agg(cell, '') FROM (SELECT CASE
				WHEN t::timestamp IN ((t - interval '30 min')::timestamp, (t - interval '1 hour')::timestamp) THEN format('[text %s]', t)
				ELSE to_char(t, '"[time "YYYY-MM-DD HH24:MI:SS]') END AS cell`+times+`) cells`)
			pgtest.Same(t, zone+", "+style, strings.Join(query(t, conn, plain, "SELECT t"+times)[0].Lines(), ""), want)
		}
	}
}

func TestTheWorkbookNamesTheZone(t *testing.T) {
	t.Parallel()
	const inNewYork = "Times are in the time zone America/New_York."
	const twoTimes = "SELECT now() AS a, 1 AS n, now() AS b"
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		s := query(t, db, withHeader, twoTimes)[0]
		pgtest.Equal(t, "the description", s.Description, inNewYork)
		pgtest.Equal(t, "the hint", fmt.Sprint(s.Hint), "{"+inNewYork+" A1 C1}")

		s = scanned(t, db, export.Options{Format: xlsx.Format, Location: time.UTC}, twoTimes)[0]
		pgtest.Equal(t, "the description with a Location", s.Description, "Times are in the time zone UTC.")

		s = query(t, db, withHeader, "SELECT localtimestamp")[0]
		pgtest.Equal(t, "the description and the hint without a timestamptz", s.Description+s.Hint.Text, "")

		pgtest.Exec(t, db, "CREATE TABLE a AS SELECT 1; CREATE TABLE b AS SELECT now()")
		sheets, _ := report(t, db, withHeader, export.TableSpec{Name: "a"}, export.TableSpec{Name: "b"})
		pgtest.Equal(t, "the hints of two tables", fmt.Sprint(sheets[0].Hint, sheets[1].Hint), "{ } {"+inNewYork+" A1}")
	})
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t), "TimeZone=America/New_York", "default_query_exec_mode=simple_protocol")
	pgtest.Equal(t, "the description in the simple protocol", query(t, db, plain, twoTimes)[0].Description, inNewYork)
}

func values(t *testing.T, opts export.Options, columns []export.Column, rows ...[]any) xlsxtest.Sheet {
	t.Helper()
	var file bytes.Buffer
	_, err := export.Values(&file, opts, columns, func(yield func([]any, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	})
	pgtest.Check(t, err)
	return xlsxtest.Read(t, file.Bytes())[0]
}

func TestTimesOfNoKnownZoneAreTextUnlessTheirOffsetIsNamed(t *testing.T) {
	t.Parallel()
	at := func(month time.Month, offset int) []any {
		return []any{time.Date(2024, month, 1, 0, 0, 0, 0, time.FixedZone("", 3600*offset))}
	}
	s := values(t, plain, []export.Column{{Name: "at", Type: "timestamptz"}}, at(1, 1), at(7, 2), at(1, 2), at(8, 3))
	pgtest.Same(t, "rows", strings.Join(s.Lines(), ""),
		"[time 2024-01-01 00:00:00][time 2024-07-01 00:00:00][text 2024-01-01 00:00:00+02][text 2024-08-01 00:00:00+03]")
	pgtest.Equal(t, "the description", s.Description, "Times are at the UTC offset +01 or +02.")
}

func TestAFixedLocationGoesByItsOffsetWhateverItsName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"UTC-8", "EST", "Europe/Paris", "mine", ""} {
		opts := export.Options{Format: xlsx.Format, Location: time.FixedZone(name, -8*3600)}
		s := values(t, opts, []export.Column{{Name: "at", Type: "timestamptz"}}, []any{time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC)})
		pgtest.Same(t, name, s.Lines()[0]+s.Description, "[time 2024-07-01 04:00:00]Times are at the UTC offset -08.")
	}
}

func TestAZoneWhoseNameHasTheOppositeSignIsToldByItsOffset(t *testing.T) {
	t.Parallel()
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)))
	for _, zone := range []string{"-7", "'Etc/GMT+7'", "'UTC+7'"} {
		pgtest.Exec(t, conn, "SET TIME ZONE "+zone)
		s := query(t, conn, plain, "SELECT timestamptz '2024-07-01 12:00Z'")[0]
		pgtest.Same(t, zone, s.Lines()[0]+s.Description, "[time 2024-07-01 05:00:00]Times are at the UTC offset -07.")
	}
}

func TestAStringThatIsSetIsATextCell(t *testing.T) {
	t.Parallel()
	opts := export.Options{Format: xlsx.Format, Header: true, Headers: map[string]string{"n": "Count"}}
	opts.Edit = func(r *export.Row) error {
		if string(r.Text(0)) == "2" {
			return r.Set(0, "007")
		}
		return nil
	}
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		got := query(t, db, opts, "SELECT generate_series(1, 3) AS n")[0].Lines()
		pgtest.Equal(t, "rows", strings.Join(got, ""), "[text Count][number 1][text 007][number 3]")
	})
}

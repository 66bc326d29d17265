//go:build go1.27

package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// typedValues scans every column into an any, which in Auto mode gets what the bare driver gives.
func typedValues(t *testing.T, db pgtest.Runner, query string) string {
	t.Helper()
	rows, err := db.QueryContext(ctx, query)
	check(t, err)
	defer rows.Close()
	var out strings.Builder
	for rows.Next() {
		var date, timestamp, zoned any
		check(t, rows.Scan(&date, &timestamp, &zoned))
		fmt.Fprintf(&out, "%#v %#v %#v\n", date, timestamp, zoned)
	}
	check(t, rows.Err())
	return out.String()
}

func TestAutoInEveryStyleAndZone(t *testing.T) {
	dsn := pgtest.DSN(t)
	oracle := pgtest.NewOracle(t, dsn)
	check(t, loadValues(oracle, 1500))
	// The last rows are the hour that New York's clocks show twice.
	const query = `SELECT "date", "timestamp", "timestamptz" FROM vals UNION ALL
		SELECT NULL, NULL, generate_series('2024-11-03 04:30+00'::timestamptz, '2024-11-03 07:30+00', '30 min')`
	want := typedValues(t, pgtest.Open(t, "pgx", dsn), query)

	// Both the option and a zone first met inside a transaction make the times come as the server's text.
	for _, setting := range []string{"", "pgtext_server_text=on"} {
		conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", dsn, "pgtext_mode=auto", setting))
		for _, zone := range []string{"America/New_York", "Europe/Amsterdam", "Australia/Lord_Howe", "+05:30", "AAA5BBB"} {
			for _, style := range dateStyles {
				set := "SET TimeZone = '" + zone + "'; SET DateStyle = '" + style + "';"
				oracle.Run(set)
				for _, statement := range []string{"BEGIN;" + set, "COMMIT"} {
					pgtest.Exec(t, conn, statement)
					pgtest.Same(t, setting+set+" as values", typedValues(t, conn, query), want)
					pgtest.Same(t, setting+set+" as strings", scanned(t, conn, query), oracle.CSV(query))
				}
			}
		}
	}
}

func TestAmbiguousTextIsAnError(t *testing.T) {
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=Europe/Moscow", "datestyle=German", "pgtext_mode=auto", "pgtext_server_text=on"))
	var v any
	// Moscow moved its clocks back that night, and was MSK before and after.
	pgtest.Fails(t, db.QueryRowContext(ctx, "SELECT '2014-10-25 22:30+00'::timestamptz").Scan(&v), "set DateStyle to ISO")
	check(t, db.QueryRowContext(ctx, "SELECT '2014-10-25 23:00+00'::timestamptz").Scan(&v))
}

func TestTimesFromTextUnderAChangingStyle(t *testing.T) {
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "datestyle=SQL, MDY", "pgtext_mode=auto", "pgtext_server_text=on"))
	var date, setting any
	err := db.QueryRowContext(ctx, "SELECT '2021-02-03'::date, set_config('DateStyle', 'SQL, DMY', false)").Scan(&date, &setting)
	pgtest.Fails(t, err, "changed DateStyle or TimeZone")
}

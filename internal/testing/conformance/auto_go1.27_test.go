//go:build go1.27

package conformance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// typedValues scans every column into an any, which in Auto mode gets what the bare driver gives.
func typedValues(db pgtest.Runner, query string) (string, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var out strings.Builder
	for rows.Next() {
		var date, timestamp, zoned any
		if err := rows.Scan(&date, &timestamp, &zoned); err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "%#v %#v %#v\n", date, timestamp, zoned)
	}
	return out.String(), rows.Err()
}

func TestAutoGivesTheDriversTimesOrFailsInEveryStyleAndZone(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t)
	oracle := pgtest.NewOracle(t, dsn)
	check(t, loadValues(oracle, 300))
	// The last rows are the hour that New York's clocks show twice.
	const query = `SELECT "date", "timestamp", "timestamptz" FROM vals UNION ALL
		SELECT NULL, NULL, generate_series('2024-11-03 04:30+00'::timestamptz, '2024-11-03 07:30+00', '30 min')`
	want, err := typedValues(pgtest.Open(t, "pgx", dsn), query)
	check(t, err)

	// Both the option and a zone first met inside a transaction make the times come as the server's text.
	for _, setting := range []string{"", "pgtext_server_text=on"} {
		conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", dsn, "pgtext_mode=auto", setting))
		for _, zone := range []string{"America/New_York", "Europe/Amsterdam", "Australia/Lord_Howe", "+05:30", "AAA5BBB"} {
			for _, style := range dateStyles {
				set := "SET TimeZone = '" + zone + "'; SET DateStyle = '" + style + "';"
				oracle.Run(set)
				wantText := oracle.CSV(query)
				for _, statement := range []string{"BEGIN;" + set, "COMMIT"} {
					pgtest.Exec(t, conn, statement)
					pgtest.Same(t, setting+set+" as strings", scanned(t, conn, query), wantText)
					got, err := typedValues(conn, query)
					// Amsterdam's early history differs between builds of the zone data, so its check may fail.
					mayBeText := setting != "" || zone == "Europe/Amsterdam" || zone != "+05:30" && statement != "COMMIT"
					if err != nil && mayBeText && !strings.HasPrefix(style, "ISO") {
						pgtest.Fails(t, err, "set DateStyle to ISO")
						continue
					}
					check(t, err)
					pgtest.Same(t, setting+set+" as values", got, want)
				}
			}
		}
	}
}

func TestTimeIsNeverGuessedFromTextOutsideISO(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "datestyle=SQL, MDY", "pgtext_mode=auto")
	for _, setting := range []string{"", "pgtext_server_text=on"} {
		var date time.Time
		row := pgtest.Open(t, "pgtext", dsn, setting).QueryRowContext(ctx, "SELECT '2021-02-03'::date, set_config('DateStyle', 'SQL, DMY', true)")
		pgtest.Fails(t, row.Scan(&date, new(any)), "set DateStyle to ISO")
	}
}

func TestTypedTimesSurviveAChangeOfZone(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC"))
	pgtest.Exec(t, db, "CREATE FUNCTION move_east() RETURNS text LANGUAGE sql AS $$SELECT set_config('TimeZone', 'UTC-9', false)$$")
	for _, change := range []string{"move_east()", "set_config('TimeZone', 'UTC+3', true)"} {
		var at time.Time
		check(t, db.QueryRowContext(ctx, "SELECT "+change+", to_timestamp(5)").Scan(new(string), &at))
		pgtest.Equal(t, change, at, time.Unix(5, 0))
	}
}

package conformance

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestTextForConvertsOnlyItsTypes(t *testing.T) {
	t.Parallel()
	groups := map[string][]string{
		"times": {
			"'2021-02-03'::date", "'04:05:06.5'::time", "'04:05+05:30'::timetz", "'2021-02-03 04:05'::timestamp",
			"'2021-07-03 04:05+02'::timestamptz", "'infinity'::date", "'1 day'::interval",
		},
		"integers": {"7::int2", "7", "7::int8", "7::oid"},
		"floats":   {"1.1::float4", "1e15::float8"},
		"bools":    {"true"},
		"":         {"1.50", "'{}'::jsonb", "'x'::bytea", "'x'::text", "ARRAY[true]"},
	}
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	oracle := pgtest.NewOracle(t, dsn)
	eachDriver(t, func(t *testing.T, driver string) {
		bare := pgtest.Open(t, bareName[driver], dsn)
		for _, c := range [][2]string{
			{"times,integers", ""}, {"floats,bools", "pgtext_mode=text"}, {"times", "pgtext_mode=native"},
			{"bools", "pgtext_values=bytes"}, {"times", "pgtext_server_text=on"}, {"integers", "pgtext_server_text=on"},
		} {
			db := pgtest.Open(t, driver, dsn, "pgtext_text_for="+c[0], c[1])
			for group, values := range groups {
				for _, value := range values {
					query, what := "SELECT "+value, fmt.Sprint(value, " with ", c)
					if !slices.Contains(strings.Split(c[0], ","), group) {
						for _, example := range []any{"", struct{ any }{}, recorder{}, time.Time{}, float64(0)} {
							pgtest.Equal(t, what, scanInto(ctx, db, example, query), scanInto(ctx, bare, example, query))
						}
						pgtest.Equal(t, "the scan type of "+what, scanType(t, db, query), scanType(t, bare, query))
						continue
					}
					for _, mode := range modes() {
						want := fmt.Sprintf("%q", strings.TrimSpace(oracle.CSV(query)))
						pgtest.Equal(t, what, scanInto(ctx, db, "", query), want)
						if mode == pgtext.Native {
							want = scanInto(ctx, bare, "", query)
						}
						pgtest.Equal(t, fmt.Sprint(what, " in ", mode), scanInto(pgtext.ContextWithMode(ctx, mode), db, "", query), want)
					}
				}
			}
		}
	})
}

func scanType(t *testing.T, db *sql.DB, query string) string {
	rows, err := db.QueryContext(ctx, query)
	check(t, err)
	defer rows.Close()
	types, err := rows.ColumnTypes()
	check(t, err)
	check(t, rows.Err())
	return types[0].ScanType().String()
}

// As text, these times could not be read back, and these floats would be rounded.
func TestColumnsOutsideTextForComeInTheDriversFormat(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "datestyle=German", "extra_float_digits=0"), "pgtext_text_for=bools", "pgtext_server_text=on")
	pgtest.Equal(t, "a time", pgtest.Value[time.Time](t, db, "SELECT to_timestamp(5)"), time.Unix(5, 0))
	pgtest.Equal(t, "a float", pgtest.Value[float64](t, db, "SELECT 0.1::float8 + 0.2"), 0.30000000000000004)
	pgtest.Equal(t, "an export", exported(t, db, "SELECT date '2021-02-03', true"), "03.02.2021,t\n")
}

package conformance

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// After a result's first rows the wrapper makes a row's strings in one go, for the columns that were scanned as strings
// so far. No destination may notice, so each row must give what it gives as a result of its own.
func TestLaterRowsScanAsFirstRowsDo(t *testing.T) {
	t.Parallel()
	const query = `SELECT nullif(g % 7, 0), to_timestamp(g), repeat('x', nullif(g % 9, 8) * 13), repeat('y', g % 3)::bytea, g % 2 = 0, g / 8.0::float8
		FROM generate_series($1::int, $2) g`
	const count, width = 120, 6
	examples := []any{"", "", sql.NullString{}, sql.NullString{}, sql.Null[string]{}, []byte{}, sql.Null[any]{}, sql.NullTime{}, float64(0)}
	dsn := pgtest.DSN(t, "timezone=Asia/Kolkata")
	eachDriver(t, func(t *testing.T, driver string) {
		for _, setting := range []string{"", "pgtext_mode=text", "pgtext_text_for=times,bools", "pgtext_values=bytes"} {
			db := pgtest.Open(t, driver, dsn, setting)
			// scanRange returns what each Scan of these rows left in its destinations, and its error.
			scanRange := func(first, last int) (results []string) {
				rows, err := db.QueryContext(ctx, query, first, last)
				check(t, err)
				defer rows.Close()
				var scans [][]any
				for g := first; rows.Next(); g++ {
					random := rand.New(rand.NewPCG(1, uint64(g)))
					for i := range width {
						dests := make([]any, width)
						for n := range dests {
							dests[n] = new(sql.NullString)
						}
						dests[i] = reflect.New(reflect.TypeOf(examples[random.IntN(len(examples))])).Interface()
						err := rows.Scan(dests...)
						scans = append(scans, append(dests, &err))
					}
				}
				check(t, rows.Err())
				// Only now, so that a value which a later row has overwritten shows.
				for _, scan := range scans {
					for _, dest := range scan {
						results = append(results, fmt.Sprint(reflect.ValueOf(dest).Elem()))
					}
				}
				return results
			}
			var want []string
			for g := range count {
				want = append(want, scanRange(g, g)...)
			}
			got := scanRange(0, count-1)
			pgtest.Equal(t, "values", len(got), len(want))
			for i := range got {
				pgtest.Equal(t, fmt.Sprint(setting, " value ", i), got[i], want[i])
			}
		}
	})
}

//go:build !race

package conformance

import (
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestRowsInGoAllocateNothingPerRow(t *testing.T) {
	pgtest.Slow(t)
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	check(t, loadValues(pgtest.NewOracle(t, dsn), 8000))
	db := pgtest.Open(t, "pgtext", dsn)
	readAll := func(row *export.Row) error {
		for i := range row.Columns() {
			row.Text(i)
		}
		return nil
	}
	var n int64
	var at time.Time
	edit := func(row *export.Row) error {
		if row.Text(3) == nil || row.Scan(3, &n) != nil || n%2 == 0 {
			return row.Set(9, "some text") // in some rows only, so the column keeps changing its type
		}
		if text := row.Text(13); len(text) > len("-infinity") {
			return row.Scan(13, &at)
		}
		return nil
	}
	columns := []export.Column{{Name: "a", Type: "int8"}, {Name: "b", Type: "timestamptz"}, {Name: "c", Type: "numeric(9,2)"}, {Name: "d", Type: "text"}}
	values := []any{int64(1), time.Now(), 1.5, "a,b"}

	for what, read := range map[string]func(query string) error{
		"Each": func(query string) error {
			_, err := export.Each(ctx, db, export.Options{}, readAll, query)
			return err
		},
		"Edit": func(query string) error {
			_, err := export.Query(ctx, io.Discard, db, export.Options{Edit: edit}, query)
			return err
		},
		"Values": func(query string) error {
			count, _ := strconv.Atoi(query[strings.LastIndexByte(query, ' ')+1:]) // the query's LIMIT
			_, err := export.Values(io.Discard, export.Options{}, columns, func(yield func([]any, error) bool) {
				for i := 0; i < count && yield(values, nil); i++ { //nolint:revive // the condition does the work
				}
			})
			return err
		},
	} {
		if got := perRow(func(query string) { check(t, read(query)) }); got > 0.005 {
			t.Errorf("%s: %.3f allocations for each row", what, got)
		}
	}
}

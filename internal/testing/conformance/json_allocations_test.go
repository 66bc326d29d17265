//go:build !race

package conformance

import (
	"io"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestJSONAndArraysAllocateNothingPerRow(t *testing.T) {
	pgtest.Slow(t)
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	loadNested(t, pgtest.NewOracle(t, dsn), 400)
	for _, setting := range []string{"", "pgtext_server_text=on"} {
		db := pgtest.Open(t, "pgtext-pgx", dsn, setting)
		for name, format := range map[string]export.Format{"CSV": export.CSV, "JSON": export.JSON} {
			count := func(limit string) float64 {
				return testing.AllocsPerRun(2, func() {
					_, err := export.Query(ctx, io.Discard, db, export.Options{Format: format}, `SELECT *, '{"a\"b",é}'::text[] FROM nested LIMIT `+limit)
					check(t, err)
				})
			}
			// Even one for each ninth row would show, which is how often an array's shape repeats.
			if got := (count("400") - count("100")) / 300; got > 0.1 {
				t.Errorf("%s %s: %.3f allocations a row", name, setting, got)
			}
		}
	}
}

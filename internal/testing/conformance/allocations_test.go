//go:build !race

package conformance

import (
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"math"
	"runtime"
	"testing"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
	"github.com/pgtext/pgtext/pqtext"
)

// perRow counts the allocations for the second 4,000 rows, which leaves out those for the query.
func perRow(read func(query string)) float64 {
	count := func(limit string) float64 {
		// The count is the whole process's, and a loaded machine can only add to it, so the least of several is taken.
		least := uint64(math.MaxUint64)
		for range 3 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			read(`SELECT *, repeat('a,b', abs(int2::int) % 200) AS text, 1.5 AS number, '{}'::jsonb FROM vals LIMIT ` + limit)
			runtime.ReadMemStats(&after)
			least = min(least, after.Mallocs-before.Mallocs)
		}
		return float64(least)
	}
	return (count("8000") - count("4000")) / 4000
}

func TestScanAndExportAllocateNothingPerRow(t *testing.T) {
	pgtest.Slow(t)
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	check(t, loadValues(pgtest.NewOracle(t, dsn), 8000))
	scan := func(db *sql.DB) float64 {
		return perRow(func(query string) {
			rows, err := db.QueryContext(ctx, query)
			check(t, err)
			defer rows.Close()
			dests := make([]any, len(encodedTypes)+3)
			for i := range dests {
				dests[i] = new(sql.RawBytes)
			}
			for rows.Next() {
				if err := rows.Scan(dests...); err != nil {
					t.Fatal(err)
				}
			}
			check(t, rows.Err())
		})
	}
	barePq := scan(pgtest.Open(t, "postgres", dsn))
	eachDriver(t, func(t *testing.T, driver string) {
		setting := "pgtext_values=bytes"
		if go127 {
			setting = ""
		}
		db := pgtest.Open(t, driver, dsn, setting)
		for what, got := range map[string]float64{
			"Scan": scan(db),
			"export.Query": perRow(func(query string) {
				_, err := export.Query(ctx, io.Discard, db, export.Options{}, query)
				check(t, err)
			}),
			"export.Rows": perRow(func(query string) {
				rows, err := db.QueryContext(ctx, query)
				check(t, err)
				_, err = export.Rows(io.Discard, rows, export.Options{})
				check(t, err)
			}),
		} {
			limit := 0.005 // a few for each batch
			if what != "export.Query" && !go127 {
				limit = 0.02 // and one for each length of text that a column has not had before
			}
			if what != "export.Query" && driver == "pgtext-pq" {
				limit += barePq
			}
			if got > limit {
				t.Errorf("%s: %.4f allocations a row, want at most %.4f", what, got, limit)
			}
		}
	})
}

func TestSilentLogAllocatesNothing(t *testing.T) {
	dsn := pgtest.DSN(t)
	silent := pgtext.WithLogger(slog.New(slog.NewTextHandler(io.Discard, nil)), pgtext.LogLevel(slog.LevelDebug), pgtext.LogArgs())
	for bare, open := range map[string]func(string, ...pgtext.Option) (*sql.DB, error){"pgx": pgxtext.Open, "postgres": pqtext.Open} {
		count := func(db *sql.DB, err error) float64 {
			check(t, err)
			defer db.Close()
			return testing.AllocsPerRun(200, func() {
				pgtest.Exec(t, db, "SELECT $1::int", 1)
				pgtest.Value[int](t, db, "SELECT $1::int", 1)
			})
		}
		pgtest.Equal(t, bare+" in Text mode", count(open(dsn, silent)), count(open(dsn)))
		pgtest.Equal(t, bare+" in Native mode", count(open(dsn, silent, pgtext.WithMode(pgtext.Native))), count(sql.Open(bare, dsn)))
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestHugeValueIsNotKept(t *testing.T) {
	pgtest.Slow(t)
	const size = 16 << 20
	eachDriver(t, func(t *testing.T, driver string) {
		conn := pgtest.Conn(t, pgtest.Open(t, driver, pgtest.DSN(t), "pgtext_values=bytes"))
		before := liveHeap()
		pgtest.Equal(t, "scanned length", len(pgtest.Value[string](t, conn, "SELECT repeat('x', $1)", size)), size)
		runtime.GC() // pgx pools the buffer that it has read that into
		stats, err := export.Query(ctx, io.Discard, conn, export.Options{}, `SELECT repeat('x', $1) || '"'`, size)
		check(t, err)
		pgtest.Equal(t, "exported length", stats.Bytes, size+5)
		// One collection leaves what a sync.Pool holds, so a pooled buffer would show.
		if kept := liveHeap() - before; kept > size/10 {
			t.Errorf("%d bytes are still held", kept)
		}
	})
}

func TestScanIntoStringsSharesItsAllocations(t *testing.T) {
	const count = 4000
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	dests := make([]any, 6)
	for i := range dests {
		dests[i] = new(sql.NullString)
	}
	got := testing.AllocsPerRun(3, func() {
		lastRow(t, db, fmt.Sprintf("SELECT g, now(), now()::date, random(), g > 9, 'text' FROM generate_series(1, %d) g", count), dests...)
	})
	if got/count > 0.5 {
		t.Errorf("%.2f allocations a row, want at most 0.5", got/count)
	}
}

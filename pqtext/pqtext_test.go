package pqtext

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var latest = time.Date(9999, 1, 1, 0, 0, 0, 0, time.FixedZone("end", 0))

func TestMain(m *testing.M) {
	pq.EnableInfinityTs(time.Time{}, latest) // it holds for the whole process
	pgtest.Main(m)
}

func TestInfinitySentinels(t *testing.T) {
	dsn := pgtest.DSN(t, "timezone=Asia/Tokyo")
	var log, out strings.Builder
	db, err := Open(dsn, pgtext.WithLogger(slog.New(slog.NewTextHandler(&log, nil)), pgtext.LogArgs()))
	pgtest.Check(t, err)
	pgtest.Keep(t, db)

	const query = "SELECT v::date, v::timestamp, v::timestamptz FROM unnest('{infinity,-infinity,9999-01-01,2020-01-01}'::text[]) v"
	_, err = export.Query(context.Background(), &out, db, export.Options{}, query)
	pgtest.Check(t, err)
	pgtest.Same(t, "export", out.String(), pgtest.NewOracle(t, dsn).CSV(query))

	t.Run("from lib/pq's Go values", func(t *testing.T) {
		replace(t, &provenRowLayout, func() *rowLayout { return nil })
		all := strings.Replace(query, "SELECT", "SELECT timetz '01:00-00:00:01',", 1)
		pgtest.Same(t, "Scan", scanned(t, db, asText, all), pgtest.NewOracle(t, dsn).CSV(all))
	})

	pgtest.Equal(t, "Scan", pgtest.Value[string](t, db, "SELECT $1::date", latest), "infinity")
	if !strings.Contains(log.String(), "SELECT 'infinity'::date;") {
		t.Errorf("the log does not have what was sent: %s", &log)
	}
}

//go:build pgbouncer

package conformance

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// PgBouncer lets all four clients in, but has only two connections to the server.
func TestMoreJobsThanPgBouncerHasConnections(t *testing.T) {
	pooled, oracle := startPgBouncer(t), pgtest.NewOracle(t, pgtest.DSN(t))
	oracle.Run("CREATE TABLE t AS SELECT g AS id, to_timestamp(g) AS at, repeat('x', 400) FROM generate_series(1, 5000) g; SET TimeZone = 'Asia/Tokyo'")
	spec := export.TableSpec{Name: "t", Jobs: 4, Settings: map[string]string{
		"search_path": strings.TrimSpace(oracle.CSV("SELECT current_schema()")), "TimeZone": "Asia/Tokyo",
	}}
	want := map[string]int{}
	for line := range strings.Lines(oracle.CSV("TABLE t")) {
		want[line]++
	}
	for _, d := range [][2]string{{"pgtext", ""}, {"pgtext", "default_query_exec_mode=simple_protocol"}, {"pgtext-pq", "binary_parameters=yes"}} {
		db := pgtest.Open(t, d[0], pooled, d[1])
		var first sync.Once
		got, start := map[string]int{}, time.Now()
		stats, err := export.Table(ctx, pgtest.WriterFunc(func(p []byte) (int, error) {
			first.Do(func() {
				pgtest.Eventually(t, "both of the pooler's connections to be at work", func() bool {
					return oracle.CSV("SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass") == "2\n"
				})
				// The others' wait is reported only if it lasts a second once they have connected, which a busy machine slows.
				time.Sleep(1100*time.Millisecond + 3*time.Since(start))
			})
			for line := range strings.Lines(string(p)) {
				got[line]++
			}
			return len(p), nil
		}), db, export.Options{}, spec)
		check(t, err)
		pgtest.Equal(t, fmt.Sprint(d, " gives the table's rows"), maps.Equal(got, want), true)
		if !strings.Contains(stats.Notice, "only 2 of 4 connections") {
			t.Errorf("%v: Notice is %q", d, stats.Notice)
		}
		pgtest.Equal(t, "a setting stays on the pooler's connection", pgtest.Value[string](t, db, "SHOW search_path") == spec.Settings["search_path"], false)
	}
}

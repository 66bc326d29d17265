//go:build pgbouncer

package conformance

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// The clients share two of the server's connections, and each must see its own settings and nobody else's.
func TestSettingsAndLimitBehindPgBouncer(t *testing.T) {
	t.Parallel()
	pooled := pgtest.With(startPgBouncer(t), "timezone=UTC")
	const query = "SELECT concat(current_setting('app.tenant', true)), to_timestamp(generate_series(0, 1000000000))"
	var clients sync.WaitGroup
	for i, c := range []struct{ driver, setting string }{
		{"pgtext-pq", "binary_parameters=yes"},
		{"pgtext", "default_query_exec_mode=cache_describe"},
		{"pgtext", "default_query_exec_mode=exec"},
		{"pgtext", "default_query_exec_mode=simple_protocol"},
	} {
		db := pgtest.Open(t, c.driver, pooled, c.setting)
		settings := map[string]string{"app.tenant": fmt.Sprint(i), "TimeZone": "Asia/Tokyo"}
		keep := func(*export.Row) error { return nil }
		clients.Go(func() {
			for range 10 {
				var out strings.Builder
				for _, opts := range []export.Options{{Settings: settings}, {}, {Settings: settings, Edit: keep}, {Edit: keep}} {
					opts.Limit = 1
					_, err := export.Query(ctx, &out, db, opts, query)
					pgtest.Equal(t, "the error with "+c.setting, err, nil)
				}
				want := fmt.Sprintf("%d,1970-01-01 09:00:00+09\n\"\",1970-01-01 00:00:00+00\n", i)
				pgtest.Equal(t, "the rows with "+c.setting, out.String(), want+want)
			}
		})
	}
	clients.Wait()
}

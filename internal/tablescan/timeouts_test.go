package tablescan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestSlowWriterOutlastsTheTransactionTimeouts(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(w *world) {
		const timeout = 2 * time.Second // long enough for a busy machine to get from BEGIN to the next statements
		role := w.newRole("LOGIN")
		w.Run("CREATE TABLE t AS " + rows + "; GRANT SELECT ON t TO " + role)
		for name := range strings.FieldsSeq(w.CSV("SELECT name FROM pg_settings WHERE name ~ '^(idle_in_transaction_session|transaction)_timeout'")) {
			w.Run("ALTER ROLE " + role + " SET " + name + " = '" + timeout.String() + "'")
		}
		w.logInAs(role)
		snapshot, err := export.HoldSnapshot(ctx, w.db, "t")
		check(w.T, err)
		defer snapshot.Close()

		stats := w.gives(w.rowsOf("TABLE t"), export.TableSpec{Name: "t", Jobs: 2, Snapshot: snapshot.ID()}, func() {
			w.awaitReaders("t", 3)
			time.Sleep(timeout + timeout/4)
		})
		pgtest.Equal(w.T, "Notice", stats.Notice, "")
		check(w.T, snapshot.Ping(ctx))
	})
}

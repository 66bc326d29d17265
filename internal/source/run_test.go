package source_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/mocktext"
)

// withTenants makes a schema with a table of two tenants, and a role that sees only one tenant's rows. It returns the
// settings under which the name "docs" gives tenant it's rows in Tokyo's time.
func withTenants(t *testing.T, dsn string) map[string]string {
	name := "pgtext_" + strings.ToLower(rand.Text())
	admin := pgtest.NewOracle(t, dsn)
	admin.Run(strings.ReplaceAll(`CREATE ROLE @; CREATE SCHEMA @; GRANT USAGE ON SCHEMA @ TO @;
		CREATE TABLE @.docs AS SELECT tenant, to_timestamp(0) AS at FROM unnest(ARRAY['it''s', 'other']) tenant;
		GRANT SELECT, INSERT ON @.docs TO @; ALTER TABLE @.docs ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON @.docs USING (tenant = current_setting('app.tenant'))`, "@", name))
	t.Cleanup(func() { admin.Run("DROP SCHEMA " + name + " CASCADE; DROP ROLE " + name) })
	return map[string]string{"ROLE": name, "search_path": name, "app.tenant": "it's", "timezone": "Asia/Tokyo"}
}

const (
	tenantRow = "it's,1970-01-01 09:00:00+09\n"
	// sessionState does not tell a custom setting without a value from an empty one, since the server cannot forget one.
	sessionState = `SELECT concat_ws('|', current_user, session_user, current_setting('search_path'), current_setting('TimeZone'),
		coalesce(current_setting('app.tenant', true), ''), current_setting('transaction_read_only'), to_timestamp(0))`
)

func TestSettingsHoldForOneQuery(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		settings := withTenants(t, w.dsn)
		inAndOutOfTransaction(t, w, func() {
			before := pgtest.Value[string](t, w, sessionState)
			isAsBefore := func(after string) {
				t.Helper()
				pgtest.Equal(t, "the session after "+after, pgtest.Value[string](t, w, sessionState), before)
			}
			for _, opts := range []export.Options{{}, {Limit: 5}, {Limit: 5, Edit: keepAll}} {
				opts.Settings = settings
				got, err := w.export(opts, "SELECT * FROM docs WHERE at < $1", "1970-01-01 09:00:01")
				check(t, err)
				pgtest.Equal(t, "rows", got, tenantRow)
				isAsBefore("success")

				for _, query := range []string{"SELECT missing FROM docs", "SELECT 1 / (g - 2) FROM generate_series(1, 3) g"} {
					_, err = w.export(opts, query)
					pgtest.Equal(t, query+" fails", err != nil, true)
					isAsBefore(query)
				}
				_, err = w.exportTo(failingWriter, opts, "TABLE docs")
				pgtest.Equal(t, "the writer's error", errors.Is(err, io.ErrClosedPipe), true)
				isAsBefore("a failed writer")
			}

			for _, edit := range edits {
				_, err := w.export(export.Options{Settings: settings, Limit: 1, Edit: edit}, pgtest.Endless)
				check(t, err)
				isAsBefore("an early stop")
			}
			for name, value := range map[string]string{"TimeZone": "Nowhere", "app.tenant": "\xff", "app.user": "\x00"} {
				_, err := w.export(export.Options{Settings: map[string]string{"role": settings["ROLE"], name: value}}, "SELECT 1")
				pgtest.Wraps(t, "a wrong "+name, err, export.ErrOptions)
				isAsBefore("a wrong " + name)
			}

			pgtest.Exec(t, w, "SET ROLE pg_monitor")
			before = pgtest.Value[string](t, w, sessionState)
			got, err := w.export(export.Options{Settings: map[string]string{"session_authorization": settings["ROLE"]}}, "SELECT session_user")
			check(t, err)
			pgtest.Equal(t, "the user", got, settings["ROLE"]+"\n")
			isAsBefore("another user")
			pgtest.Exec(t, w, "RESET ROLE")
		})
	})
}

func TestSettingsLeaveTheEndOfATransactionAlone(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		settings := withTenants(t, w.dsn)
		path := pgtest.Value[string](t, w, "SHOW search_path")
		_, err := w.export(export.Options{Settings: settings}, "INSERT INTO docs TABLE docs RETURNING *")
		pgtest.Fails(t, err, "run the statement in a Tx")

		pgtest.Exec(t, w, "BEGIN; SET TimeZone = 'Europe/Paris'; SET app.tenant = 'kept'; SET LOCAL search_path = brief")
		got, err := w.export(export.Options{Settings: settings}, "INSERT INTO docs TABLE docs RETURNING *")
		check(t, err)
		pgtest.Equal(t, "rows", got, tenantRow)
		const shown = "SELECT concat_ws('|', current_setting('TimeZone'), current_setting('app.tenant'), current_setting('search_path'))"
		pgtest.Equal(t, "in the transaction", pgtest.Value[string](t, w, shown), "Europe/Paris|kept|brief")
		pgtest.Exec(t, w, "COMMIT")
		pgtest.Equal(t, "after it", pgtest.Value[string](t, w, shown), "Europe/Paris|kept|"+path)
		pgtest.Equal(t, "rows written", w.csv(t, "SELECT count(*) FROM "+settings["search_path"]+".docs"), "3\n")
	})
}

func TestSettingsInAFailedTransaction(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "BEGIN; SAVEPOINT mine")
		_, err := w.ExecContext(ctx, "SELECT 1 / 0")
		pgtest.Fails(t, err, "division by zero")
		_, err = w.export(export.Options{Settings: map[string]string{"TimeZone": "Asia/Tokyo"}}, "SELECT 1")
		pgtest.Fails(t, err, "transaction is aborted")
		pgtest.Exec(t, w, "ROLLBACK TO mine; COMMIT")
	})
}

func TestSettingsCannotMakeAnExportWrite(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "CREATE TABLE t AS SELECT 1 AS n")
		_, err := w.export(export.Options{Settings: map[string]string{"transaction_read_only": "off"}}, "DELETE FROM t RETURNING n")
		pgtest.Fails(t, err, "cannot apply the settings")
		pgtest.Equal(t, "the table", w.csv(t, "TABLE t"), "1\n")
	})
}

func TestOwnTransactionOutlastsASlowProgram(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		pgtest.Exec(t, w, "SET idle_in_transaction_session_timeout = '300ms'")
		slow := func(*export.Row) error {
			time.Sleep(600 * time.Millisecond)
			return nil
		}
		for _, opts := range []export.Options{{}, {Limit: 1}, {Settings: map[string]string{"TimeZone": "UTC"}}} {
			opts.Edit = slow
			_, err := w.export(opts, "SELECT 1")
			check(t, err)
		}
	})
}

func TestGivingUpOnALargeResultKeepsTheTransaction(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		const large = "SELECT g, repeat('x', 500) FROM generate_series(1, 4000) g" // more than a read takes
		pgtest.Exec(t, w, "BEGIN; CREATE TABLE earlier (n int)")
		for _, limit := range []int64{0, 3900} {
			opts := export.Options{Settings: map[string]string{"TimeZone": "Asia/Tokyo"}, Limit: limit}
			_, err := w.exportTo(failingWriter, opts, large)
			pgtest.Wraps(t, "a failed writer", err, io.ErrClosedPipe)

			opts.Edit = func(*export.Row) error { return io.ErrNoProgress }
			_, err = w.export(opts, large)
			pgtest.Wraps(t, "a failed Edit", err, io.ErrNoProgress)

			pgtest.Equal(t, "afterwards", w.csv(t, "SELECT current_setting('TimeZone'), count(*) FROM earlier"), "UTC,0\n")
		}
		pgtest.Exec(t, w, "COMMIT")
	})
}

// After a failure in the middle of endless rows the connection is closed, or is as it was.
func TestSettingsNeverReachThePoolsNextQuery(t *testing.T) {
	eachPool(t, 1, func(t *testing.T, db *sql.DB) {
		settings := withTenants(t, pgtest.ServerDSN())
		before := pgtest.Value[string](t, db, sessionState)
		endings := map[string]func(export.Queryer, export.Options){
			"a failed writer": func(db export.Queryer, opts export.Options) {
				_, err := export.Query(ctx, failingWriter, db, opts, pgtest.Endless)
				pgtest.Equal(t, "the writer's error", errors.Is(err, io.ErrClosedPipe), true)
			},
			"a cancellation": func(db export.Queryer, opts export.Options) {
				ctx, w := cancelledWhileWriting()
				_, err := export.Query(ctx, w, db, opts, pgtest.Endless)
				pgtest.Equal(t, "the context's error", errors.Is(err, context.Canceled), true)
			},
			"a panic": func(db export.Queryer, opts export.Options) {
				defer func() { pgtest.Equal[any](t, "the panic", recover(), "in Edit") }()
				opts.Edit = func(*export.Row) error { panic("in Edit") }
				_, _ = export.Query(ctx, io.Discard, db, opts, "SELECT repeat('x', 500) FROM docs, generate_series(1, 4000)")
			},
		}
		for name, end := range endings {
			for _, opts := range []export.Options{{Settings: settings}, {Settings: settings, Limit: 1e9, Edit: keepAll}} {
				end(db, opts)
				pgtest.Equal(t, "the pool after "+name, pgtest.Value[string](t, db, sessionState), before)

				tx, err := db.BeginTx(ctx, nil)
				check(t, err)
				end(tx, opts)
				var state string
				if err := tx.QueryRowContext(ctx, sessionState).Scan(&state); err == nil || name == "a panic" {
					pgtest.Equal(t, "the Tx after "+name, state, before)
				}
				_ = tx.Commit() // the connection may be closed
				pgtest.Equal(t, "the pool after "+name+" in a Tx", pgtest.Value[string](t, db, sessionState), before)
			}
		}
	})
}

func TestSettingsOnAMock(t *testing.T) {
	t.Parallel()
	db, mock, err := mocktext.New()
	check(t, err)
	pgtest.Keep(t, db)
	rows := sqlmock.NewRows([]string{"at"}).AddRow(time.Unix(0, 0)).AddRow(time.Unix(1, 0)).AddRow(time.Unix(2, 0))
	mock.ExpectQuery("^SELECT at FROM docs$").WillReturnRows(rows)
	settings := map[string]string{"timezone": "Asia/Tokyo", "role": "reader", "app.tenant": "7", "search_path": "tenant_7"}
	var out strings.Builder
	stats, err := export.Query(ctx, &out, db, export.Options{Settings: settings, Limit: 1}, "SELECT at FROM docs")
	check(t, err)
	pgtest.Equal(t, "rows", out.String(), "1970-01-01 09:00:00+09\n")
	pgtest.Equal(t, "truncated", stats.Truncated, true)

	for _, settings := range []map[string]string{{"datestyle": "German"}, {"client_encoding": "LATIN1"}, {"TimeZone": "Nowhere"}} {
		_, err = export.Query(ctx, io.Discard, db, export.Options{Settings: settings}, "SELECT 1")
		pgtest.Equal(t, "the refusal is ErrOptions", errors.Is(err, export.ErrOptions), true)
	}
	check(t, mock.ExpectationsWereMet())
}

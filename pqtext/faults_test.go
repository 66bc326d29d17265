package pqtext

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func begin(t *testing.T, db *sql.DB) *sql.Tx {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), nil)
	pgtest.Check(t, err)
	return tx
}

// lib/pq itself refuses only a Query or an Exec of the connection's while it is busy.
func TestEveryCallDuringAnExportIsRefused(t *testing.T) {
	ctx := t.Context()
	tx := begin(t, pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)))
	pgtest.Exec(t, tx, "CREATE TABLE t (n int)")
	insert, err := tx.PrepareContext(ctx, "INSERT INTO t VALUES ($1) RETURNING n")
	pgtest.Check(t, err)
	calls := map[string]func() error{
		"Exec":          func() error { return errorOf(tx.ExecContext(ctx, "INSERT INTO t VALUES (1)")) },
		"Prepare":       func() error { return errorOf(tx.PrepareContext(ctx, "SELECT 1")) },
		"COPY":          func() error { return errorOf(tx.PrepareContext(ctx, "COPY t FROM STDIN")) },
		"a Stmt's Exec": func() error { return errorOf(insert.ExecContext(ctx, 1)) },
		"a Stmt's row":  func() error { return insert.QueryRowContext(ctx, 1).Scan(new(int)) },
	}
	const count = 50_000
	for name, call := range calls {
		var refusal error
		seen := 0
		_, err := export.Each(ctx, tx, export.Options{}, func(*export.Row) error {
			seen++
			if seen == 1 {
				refusal = call()
			}
			return nil
		}, "SELECT g, repeat('x', 99) FROM generate_series(1, $1) g", count)
		pgtest.Equal(t, name, fmt.Sprint(refusal), errBusy.Error())
		pgtest.Check(t, err)
		pgtest.Equal(t, "rows", seen, count)
	}
	pgtest.Equal(t, "inserted", pgtest.Value[int](t, tx, "SELECT count(*) FROM t"), 0)
	pgtest.Check(t, tx.Commit())
}

func errorOf[T any](_ T, err error) error { return err }

// lib/pq does not count a query with arguments as in progress, so the export meets that query's rows on the socket.
func TestExportFailsWhileOtherRowsAreOpen(t *testing.T) {
	db := pgtest.Open(t, "pgtext-pq", pgtest.DSN(t))
	for _, opts := range []export.Options{{}, {Settings: map[string]string{"TimeZone": "UTC"}}} {
		for _, count := range []int{0, 1, 5000} {
			tx := begin(t, db)
			rows, err := tx.QueryContext(t.Context(), "SELECT generate_series(1, $1)", count)
			pgtest.Check(t, err)
			if count > 0 {
				rows.Next()
			}
			_, err = export.Query(t.Context(), io.Discard, tx, opts, "SELECT 1")
			pgtest.Wraps(t, "the export", err, errRowsOpen)

			// The rows that the export has taken must not pass for the end of the result.
			pgtest.Equal(t, "another row", rows.Next(), false)
			pgtest.Wraps(t, "the rows", rows.Err(), driver.ErrBadConn)
			_ = rows.Close()
			pgtest.Wraps(t, "Commit", tx.Commit(), driver.ErrBadConn)
		}
	}
}

func TestTooManyArgumentsKeepTheTransaction(t *testing.T) {
	tx := begin(t, pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)))
	var marks []string
	var args []any
	for i := range maxArgs + 1 {
		marks = append(marks, fmt.Sprint("$", i+1, "::int"))
		args = append(args, i)
	}
	query := func(count int) string { return "SELECT cardinality(ARRAY[" + strings.Join(marks[:count], ",") + "])" }
	_, err := export.Query(t.Context(), io.Discard, tx, export.Options{}, query(len(args)), args...)
	pgtest.Fails(t, err, "only supports 65535")
	pgtest.Equal(t, "at the limit", exported(t.Context(), t, tx, query(maxArgs), args[:maxArgs]...), "65535\n")
	pgtest.Check(t, tx.Commit())
}

// lib/pq takes an error of over 30,000 bytes for one that is not in the protocol.
func TestLongErrorIsTheServersOwn(t *testing.T) {
	tx := begin(t, pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)))
	opts := export.Options{Settings: map[string]string{"TimeZone": "UTC"}}
	_, err := export.Query(t.Context(), io.Discard, tx, opts, "SELECT $1::text::int", strings.Repeat("x", 40_000))
	reported, ok := err.(*pq.Error) //nolint:errorlint // some libraries assert the type in this way
	if !ok || reported.Code != "22P02" {
		t.Fatalf("got %.100v", err)
	}
	pgtest.Check(t, tx.Commit())
}

// Until the server has answered, an export does not know which status of the transaction to give lib/pq.
func TestWireThatHasSentNothingEndsTheConnection(t *testing.T) {
	conn, err := newScript().connect()
	pgtest.Check(t, err)
	socket := findSocket(conn)
	w, err := openWire(t.Context(), socket)
	pgtest.Check(t, err)
	w.close()
	pgtest.Wraps(t, "the next export", errorOf(openWire(t.Context(), socket)), driver.ErrBadConn)
}

func TestHandlerThatPanicsLeavesNoStatementRunning(t *testing.T) {
	dsn := pgtest.DSN(t)
	connector, err := pq.NewConnector(dsn)
	pgtest.Check(t, err)
	calls := 0
	db := pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(pq.ConnectorWithNoticeHandler(connector, func(*pq.Error) {
		calls++
		panic("in the handler")
	}))))
	db.SetMaxOpenConns(1)
	pgtest.Exec(t, db, `CREATE FUNCTION loud(n int) RETURNS int LANGUAGE plpgsql AS $$
		BEGIN IF n > 5000 THEN RAISE NOTICE 'a'; RAISE NOTICE 'b'; PERFORM pg_sleep(600); END IF; RETURN n; END $$`)
	pid := pgtest.Value[int](t, db, "SELECT pg_backend_pid()")

	func() {
		defer func() { pgtest.Equal(t, "the panic", recover(), "in the handler") }()
		_, _ = export.Query(t.Context(), io.Discard, db, export.Options{}, "SELECT loud(g) FROM generate_series(1, 6000) g")
	}()
	pgtest.Equal(t, "calls of the handler", calls, 1)
	pgtest.Equal(t, "connections", db.Stats().OpenConnections, 0)
	pgtest.Eventually(t, "the statement to end", func() bool {
		return pgtest.Value[bool](t, db, "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1)", pid)
	})
}

// A timedDialer's connections fail a large write, as when its deadline passes, and stay open.
type timedDialer struct{}

func (d timedDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, time.Minute)
}

func (timedDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	dialer := net.Dialer{Timeout: timeout}
	conn, err := dialer.DialContext(context.Background(), network, address)
	return timedConn{conn}, err
}

type timedConn struct{ net.Conn }

func (c timedConn) Write(p []byte) (int, error) {
	if len(p) <= smallWrite {
		return c.Conn.Write(p)
	}
	n, _ := c.Conn.Write(p[:100])
	return n, os.ErrDeadlineExceeded
}

func TestExportEndsWhenALargeWriteFails(t *testing.T) {
	connector, err := pq.NewConnector(pgtest.DSN(t))
	pgtest.Check(t, err)
	connector.Dialer(timedDialer{})
	db := pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(connector)))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	_, err = export.Query(ctx, io.Discard, db, export.Options{}, "SELECT $1::text", strings.Repeat("x", 2*smallWrite))
	pgtest.Wraps(t, "the export", err, errLostConnection)
	pgtest.Equal(t, "it waited for the context", errors.Is(err, context.DeadlineExceeded), false)
}

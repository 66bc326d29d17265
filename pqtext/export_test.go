package pqtext

import (
	"bufio"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func exported(ctx context.Context, t *testing.T, db export.Queryer, query string, args ...any) string {
	t.Helper()
	var out strings.Builder
	_, err := export.Query(ctx, &out, db, export.Options{}, query, args...)
	pgtest.Check(t, err)
	return out.String()
}

func TestProofOfTheSocket(t *testing.T) {
	pgtest.Equal(t, "this version of lib/pq", socketWorks(), true)
	// Each of these is a lib/pq that has the field, and does not use it as it does today.
	for name, change := range map[string]func(*socket){
		"the socket": func(s *socket) { s.network = new(*s.network) },
		"the buffer": func(s *socket) { s.input = new(bufio.NewReader(*s.network)) },
		"the flag":   func(s *socket) { s.busy = new(atomic.Bool) },
	} {
		pgtest.Equal(t, name, proveSocket(func(conn driver.Conn) *socket {
			s := findSocket(conn)
			change(s)
			return s
		}), false)
	}
	type twoSockets struct {
		driver.Conn
		Plain, Encrypted net.Conn
		Input            *bufio.Reader
		Busy             atomic.Bool
	}
	pgtest.Equal(t, "two sockets", findSocket(new(twoSockets)), nil)
	pgtest.Equal(t, "no fields", findSocket(struct{ driver.Conn }{}), nil)
}

func TestExportFailsWithoutTheSocket(t *testing.T) {
	replace(t, &socketWorks, func() bool { return false })
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)))
	pgtest.Exec(t, conn, "CREATE SEQUENCE runs; BEGIN")
	var out strings.Builder
	_, err := export.Query(t.Context(), &out, conn, export.Options{Header: true}, "SELECT nextval('runs')")
	pgtest.Equal(t, "the error", errors.Is(err, errNoSocket), true)
	pgtest.Equal(t, "the output", out.String(), "")

	// The way that the error names works, and shows that nothing has run.
	rows, err := conn.QueryContext(t.Context(), "SELECT nextval('runs')")
	pgtest.Check(t, err)
	defer rows.Close()
	_, err = export.Rows(&out, rows, export.Options{})
	pgtest.Check(t, err)
	pgtest.Equal(t, "export.Rows", out.String(), "1\n")
}

// The writer waits until the server has been idle for longer than each limit allows.
func TestSlowWriterMeetsNoTimeoutOfTheTransaction(t *testing.T) {
	dsn := pgtest.DSN(t)
	watcher := pgtest.Open(t, "postgres", dsn)
	settings := []string{"idle_in_transaction_session_timeout", "idle_session_timeout"}
	if pgtest.Value[int](t, watcher, "SELECT current_setting('server_version_num')::int") >= 170000 {
		settings = append(settings, "transaction_timeout")
	}
	const query = "SELECT repeat('x', 99) FROM generate_series(1, 700)" // one block of output, and little more
	for _, setting := range settings {
		for _, sql := range []string{query, "SET LOCAL work_mem = '8MB'; " + query} {
			t.Run(setting, func(t *testing.T) {
				t.Parallel()
				db := pgtest.Open(t, "pgtext-pq", dsn, setting+"=1500")
				db.SetMaxOpenConns(1)
				pid := pgtest.Value[int](t, db, "SELECT pg_backend_pid()")
				written := 0
				_, err := export.Query(t.Context(), pgtest.WriterFunc(func(p []byte) (int, error) {
					pgtest.Eventually(t, "the limit to pass", func() bool {
						return pgtest.Value[bool](t, watcher, `SELECT NOT EXISTS (SELECT FROM pg_stat_activity
							WHERE pid = $1 AND state_change > now() - interval '1.6 s')`, pid)
					})
					written += len(p)
					return len(p), nil
				}), db, export.Options{}, sql)
				pgtest.Check(t, err)
				pgtest.Equal(t, "bytes", written, 70000)
				pgtest.Equal(t, "the next export", exported(t.Context(), t, db, "SELECT 1"), "1\n")
			})
		}
	}
}

func TestFatalErrorIsReportedAndNothingRunsTwice(t *testing.T) {
	db := pgtest.Open(t, "pgtext-pq", pgtest.DSN(t))
	_, err := export.Query(t.Context(), io.Discard, db, export.Options{}, "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)")
	fatal, ok := errors.AsType[*pq.Error](err)
	if !ok || fatal.Code != "57P01" || errors.Is(err, driver.ErrBadConn) {
		t.Errorf("got %v", err)
	}
	pgtest.Equal(t, "connections in the pool", db.Stats().OpenConnections, 0)
}

func TestLibPqFollowsWhatAnExportHasDone(t *testing.T) {
	connector, err := pq.NewConnector(pgtest.DSN(t, "timezone=UTC"))
	pgtest.Check(t, err)
	var payloads []string
	db := pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(pq.ConnectorWithNotificationHandler(connector, func(n *pq.Notification) {
		payloads = append(payloads, n.Extra)
	}))))
	ctx := pgtext.ContextWithMode(t.Context(), pgtext.Native)
	conn := pgtest.Conn(t, db)

	channel := pgtest.Value[string](t, conn, "SELECT current_schema()")
	pgtest.Exec(t, conn, "LISTEN "+channel)
	pgtest.Exec(t, db, "NOTIFY "+channel+", 'hello'")
	pgtest.Eventually(t, "the notification", func() bool {
		exported(ctx, t, conn, "SELECT 1")
		return len(payloads) > 0
	})
	pgtest.Equal(t, "notifications", strings.Join(payloads, ","), "hello")

	tx, err := conn.BeginTx(ctx, nil)
	pgtest.Check(t, err)
	exported(ctx, t, tx, "SELECT set_config('TimeZone', 'Asia/Tokyo', true)")
	var now time.Time
	pgtest.Check(t, tx.QueryRowContext(ctx, "SELECT now()").Scan(&now))
	pgtest.Equal(t, "the zone", now.Location().String(), "Asia/Tokyo")

	_, err = export.Query(ctx, io.Discard, tx, export.Options{}, "SELECT 1 / 0")
	pgtest.Equal(t, "the error", servererror.Code(err), "22012")
	pgtest.Equal(t, "Commit", tx.Commit(), pq.ErrInFailedTransaction)
}

func TestExportIsRefusedWhileLibPqIsBusy(t *testing.T) {
	tx, err := pgtest.Open(t, "pgtext-pq", pgtest.DSN(t)).BeginTx(t.Context(), nil)
	pgtest.Check(t, err)
	pgtest.Exec(t, tx, "CREATE TABLE t (n int)")
	refused := func() {
		_, err := export.Query(t.Context(), io.Discard, tx, export.Options{}, "SELECT 1")
		pgtest.Fails(t, err, "already a query being processed")
	}

	copyIn, err := tx.PrepareContext(t.Context(), "COPY t FROM STDIN")
	pgtest.Check(t, err)
	_, err = copyIn.ExecContext(t.Context(), 7)
	pgtest.Check(t, err)
	refused()
	pgtest.Check(t, copyIn.Close())

	rows, err := tx.QueryContext(t.Context(), "TABLE t")
	pgtest.Check(t, err)
	refused()
	pgtest.Check(t, rows.Close())

	pgtest.Equal(t, "afterwards", exported(t.Context(), t, tx, "TABLE t"), "7\n")
	pgtest.Check(t, tx.Commit())
}

type binaryInt struct{}

func (binaryInt) BinaryValue() ([]byte, error) { return []byte{0, 0, 1, 0}, nil }

func TestArgumentsMeanWhatTheyDoToLibPq(t *testing.T) {
	const query = "SELECT $1::int8::text, $2::float8::text, $3::bool::text, $4::timestamptz::text, $5::text, " +
		"$6::bytea::text, $7::bytea::text, $8::int[]::text, $9::text, $10::int::text, length($11::text)::text"
	for setting, number := range map[string]any{"binary_parameters=no": []byte("256"), "binary_parameters=yes": binaryInt{}} {
		args := []any{
			-7, 1e21, true, time.Date(-5, 1, 2, 3, 4, 5, 6000, time.FixedZone("", 3601)), "é",
			[]byte("\x00\\"), []byte(nil), []int{1}, nil, number, strings.Repeat("x", 1<<20),
		}
		dsn := pgtest.DSN(t, setting)
		want := scanned(t, pgtest.Open(t, "postgres", dsn), asText, query, args...)
		pgtest.Equal(t, setting, exported(t.Context(), t, pgtest.Open(t, "pgtext-pq", dsn), query, args...), want)
	}
}

func TestExportStopsWhileItsWriteIsStalled(t *testing.T) {
	proxy := pgtest.NewProxy(t, pgtest.DSN(t))
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext-pq", proxy.DSN))
	proxy.Stalled.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	query := "SELECT 1 -- " + strings.Repeat("x", 16<<20) // more than the sockets hold
	_, err := export.Query(ctx, io.Discard, conn, export.Options{}, query)
	pgtest.Equal(t, "the context's error", errors.Is(err, context.DeadlineExceeded), true)
}

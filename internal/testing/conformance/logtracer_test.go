package conformance

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/multitracer"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/tracelog"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

func (l *logbook) tracer(opts ...pgtext.LogOption) *pgxtext.Tracer {
	return pgxtext.NewTracer(slog.New(slog.NewJSONHandler(&l.buf, &slog.HandlerOptions{AddSource: true})), opts...)
}

// openTraced returns a connection of pgx's own, and its log.
func openTraced(t *testing.T, dsn string, opts ...pgtext.LogOption) (*pgx.Conn, *logbook) {
	l := &logbook{t: t}
	config, err := pgx.ParseConfig(dsn)
	check(t, err)
	config.Tracer = l.tracer(opts...)
	conn, err := pgx.ConnectConfig(ctx, config)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close(ctx) })
	return conn, l
}

// steadyText gives records without what differs from run to run.
func steadyText(records []record) (text string) {
	for _, r := range records {
		text += fmt.Sprintln(r.Level, r.SQL, r.Tag, r.Rows, r.SQLState, r.Condition, r.Constraint, r.Table, r.Column, r.Error, r.Args, r.Replay,
			r.TxID != 0, r.TxDuration > 0, r.PID != 0, r.ConnID != 0)
	}
	return text
}

func TestTracerWritesTheWrappersRecords(t *testing.T) {
	t.Parallel()
	statements := []struct {
		sql  string
		args []any
	}{
		{"CREATE TEMP TABLE t (id int PRIMARY KEY, note text DEFAULT 'none', password text)", nil},
		{"INSERT INTO t (id, note) VALUES ($1, $2)", []any{1, "it's"}},
		{"INSERT INTO t (id, note) VALUES ($1, $2)", []any{1, nil}},
		{"UPDATE t SET password = $1", []any{"hunter2"}},
		{"SELECT $1::interval, $2::jsonb, $3::int8[]", []any{time.Minute, `{"a": 1}`, []int64{1}}},
		{"SELECT @a::text, @b::int", []any{pgx.NamedArgs{"a": "x", "b": valued{int64(2), new(int)}}}},
		{"SELECT missing FROM t WHERE id = $1", []any{7}},
	}
	for _, mode := range execModes {
		for _, opts := range [][]pgtext.LogOption{nil, {pgtext.LogArgs(), pgtext.LogBegin(), pgtext.LogErrorLevel(slog.LevelError)}} {
			dsn := pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode)
			wrapped := openLogged(t, "pgtext-pgx", dsn, opts...)
			db := pgtest.Conn(t, wrapped.DB)
			conn, traced := openTraced(t, dsn, opts...)
			for _, s := range statements {
				_, _ = db.ExecContext(ctx, s.sql, s.args...) // the records have the errors
				_, _ = conn.Exec(ctx, s.sql, s.args...)
			}
			_ = prepared(db, "nonsense", nil)
			_, _ = conn.Prepare(ctx, "name", "nonsense")
			for _, s := range statements[3:] {
				tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
				check(t, err)
				_, want := tx.ExecContext(ctx, s.sql, s.args...)
				_ = tx.Commit()
				native, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.Serializable})
				check(t, err)
				_, got := native.Exec(ctx, s.sql, s.args...)
				_ = native.Commit(ctx)
				pgtest.Equal(t, "error", fmt.Sprint(got), fmt.Sprint(want))
			}
			pgtest.Same(t, mode, steadyText(traced.take()), steadyText(wrapped.take()))
		}
	}
}

func TestTracerRendersArgumentsAsTheWrapperDoes(t *testing.T) {
	t.Parallel()
	for _, mode := range execModes {
		dsn := pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode)
		wrapped := openLogged(t, "pgtext-pgx", dsn, pgtext.LogArgs())
		conn, traced := openTraced(t, dsn, pgtext.LogArgs())
		r := rand.New(rand.NewPCG(5, 5))
		for range 150 {
			value, sqlType := randomArgument(r)
			query := "SELECT $1::" + sqlType
			_, _ = wrapped.ExecContext(ctx, query, value) // not every value suits its type
			_ = conn.QueryRow(ctx, query, value).Scan(nil)
			pgtest.Equal(t, fmt.Sprintf("%s, %#v", mode, value), traced.take()[0].Replay, wrapped.take()[0].Replay)
		}
	}
}

func TestTracerLogsBatches(t *testing.T) {
	t.Parallel()
	for _, mode := range execModes {
		conn, l := openTraced(t, pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode), pgtext.LogArgs())
		_, err := conn.Exec(ctx, "CREATE TEMP TABLE t (n int UNIQUE DEFERRABLE INITIALLY DEFERRED CHECK (n > 0))")
		check(t, err)
		l.take()
		run := func(want string, queries ...string) {
			t.Helper()
			var batch pgx.Batch
			for i, query := range queries {
				batch.Queue(query, i+1)
			}
			_ = conn.SendBatch(ctx, &batch).Close() // the records have the error
			var got []string
			for _, r := range l.take() {
				got = append(got, r.Replay+r.Tag+r.Condition)
			}
			if joined := strings.Join(got, "|"); !strings.HasSuffix(joined, want) {
				t.Errorf("%s: got %s, want it to end in %s", mode, joined, want)
			}
		}
		run("INSERT INTO t VALUES ('1');INSERT 0 1|SELECT n FROM t WHERE n < '2';SELECT 1", "INSERT INTO t VALUES ($1)", "SELECT n FROM t WHERE n < $1")
		run("SELECT '1'::int;SELECT 1|INSERT INTO t VALUES (0 * '2');check_violation", "SELECT $1::int", "INSERT INTO t VALUES (0 * $1)", "SELECT $1::int")
		run("SELECT missing + '2';undefined_column", "SELECT $1::int", "SELECT missing + $1", "SELECT $1::int")
		run("unique_violation", "INSERT INTO t VALUES ($1)")

		// An error of the application's own is no statement's.
		var batch pgx.Batch
		batch.Queue("SELECT 1").QueryRow(func(row pgx.Row) error { return errors.Join(row.Scan(nil), errors.New("enough")) })
		batch.Queue("SELECT 2")
		pgtest.Fails(t, conn.SendBatch(ctx, &batch).Close(), "enough")
		for _, r := range l.take() {
			pgtest.Equal(t, r.SQL+": error", r.Error, "")
		}
	}
}

func TestTracerLogsCopyFrom(t *testing.T) {
	t.Parallel()
	conn, l := openTraced(t, pgtest.ServerDSN())
	_, err := conn.Exec(ctx, "CREATE TEMP TABLE t (n int NOT NULL)")
	check(t, err)
	l.take()
	for _, c := range []struct {
		table string
		last  any
		want  string
	}{{"t", 2, "COPY 2|2||"}, {"t", nil, "|0|23502|server error"}, {"missing", 2, "|0|42P01|server error"}} {
		_, _ = conn.CopyFrom(ctx, pgx.Identifier{c.table}, []string{"n"}, pgx.CopyFromRows([][]any{{1}, {c.last}}))
		l.expect(`COPY "` + c.table + `" ("n") FROM STDIN|` + c.want)
	}
}

func TestTracerLogsANativeExport(t *testing.T) {
	t.Parallel()
	conn, l := openTraced(t, pgtest.ServerDSN(), pgtext.LogArgs())
	_, err := pgxexport.Query(ctx, io.Discard, conn, export.Options{}, "SELECT generate_series(1, $1)", 3)
	check(t, err)
	r := l.last()
	pgtest.Equal(t, "record", r.Replay+r.Tag, "SELECT generate_series(1, '3');SELECT 3")
}

func TestTracerKnowsAPreparedStatementByItsName(t *testing.T) {
	t.Parallel()
	conn, l := openTraced(t, pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode=exec"), pgtext.LogArgs())
	for name, c := range map[string][2]string{
		"wait":  {"SELECT $1::int8", "SELECT '1000000000'::int8;"},
		"login": {"SELECT $1::int8 AS password", "SELECT {redacted}::int8 AS password;"},
	} {
		_, err := conn.Prepare(ctx, name, c[0])
		check(t, err)
		_, err = conn.Exec(ctx, name, time.Second)
		check(t, err)
		r := l.take()[0]
		pgtest.Equal(t, name, [2]string{r.SQL, r.Replay}, c)
	}
}

func TestTracerFollowsANameThatIsReused(t *testing.T) {
	t.Parallel()
	for _, mode := range execModes {
		conn, l := openTraced(t, pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode), pgtext.LogArgs())
		prepare := func(name, sql string) {
			_, err := conn.Prepare(ctx, name, sql)
			check(t, err)
		}
		expect := func(name, want string) {
			t.Helper()
			_, _ = conn.Exec(ctx, name, 0) // the record is all that counts
			pgtest.Equal(t, mode+": "+name, l.last().SQL, want)
		}

		prepare("n", "SELECT 1 + $1")
		expect("n", "SELECT 1 + $1")
		check(t, conn.Deallocate(ctx, "n"))
		prepare("n", "SELECT 2 / $1")
		expect("n", "SELECT 2 / $1")

		// Neither a Prepare that is refused nor an error of pgx's own makes it forget the statement.
		_, err := conn.Prepare(ctx, "n", "SELECT 3 + $1")
		pgtest.Fails(t, err, "already exists")
		_, err = conn.Exec(ctx, "n")
		pgtest.Fails(t, err, "argument")
		expect("n", "SELECT 2 / $1")

		check(t, conn.Deallocate(ctx, "n"))
		_, err = conn.Prepare(ctx, "n", "nonsense")
		pgtest.Fails(t, err, "syntax error")
		expect("n", "n")

		prepare("n", "SELECT 4 + $1")
		check(t, conn.DeallocateAll(ctx))
		var batch pgx.Batch
		batch.Queue("SELECT 1")
		batch.Queue("n", 0)
		if err := conn.SendBatch(ctx, &batch).Close(); err == nil {
			t.Errorf("%s: a statement ran after DeallocateAll", mode)
		}
		pgtest.Equal(t, mode+": the batch's record has the old SQL", l.last().SQL == "SELECT 4 + $1", false)

		for _, name := range []string{"SELECT 5 + $1", "stmtcache_mine", "commit"} {
			prepare(name, "SELECT 6 + $1")
			expect(name, "SELECT 6 + $1")
			check(t, conn.Deallocate(ctx, name))
		}
		prepare("SELECT 5 + $1", "SELECT 5 + $1")
		expect("SELECT 5 + $1", "SELECT 5 + $1")
	}
}

// A ticket is a Valuer that gives a new number each time.
type ticket struct{ n int64 }

func (t *ticket) Value() (driver.Value, error) { t.n++; return t.n, nil }

// An addOne is a rewriter that counts its calls.
type addOne struct{ calls int }

func (a *addOne) RewriteQuery(_ context.Context, _ *pgx.Conn, sql string, args []any) (string, []any, error) {
	a.calls++
	return sql + " + 1", args, nil
}

func TestTracerChangesNothingThatIsSent(t *testing.T) {
	t.Parallel()
	conn, l := openTraced(t, pgtest.ServerDSN(), pgtext.LogArgs())
	var n int
	check(t, conn.QueryRow(ctx, "SELECT $1::int8", new(ticket)).Scan(&n))
	pgtest.Equal(t, "the Valuer's answer that was sent", n, 1)

	rewriter := new(addOne)
	check(t, conn.QueryRow(ctx, "SELECT $1::int8", rewriter, 1).Scan(&n))
	pgtest.Equal(t, "value, calls and replay", fmt.Sprint(n, rewriter.calls, l.take()[1].Replay), "2 1{no replay};")

	name := sql.NullString{String: "old", Valid: true}
	for _, want := range []string{"'2' 'old'", "'3' 'old!'"} { // with its types not yet known, and known
		check(t, conn.QueryRow(ctx, "SELECT $1::int + 1, $2::text || '!'", &n, &name).Scan(&n, &name))
		pgtest.Equal(t, "arguments that Scan overwrites", strings.Join(l.take()[0].Args, " "), want)
	}
}

func TestTracerServesAPoolBesideAnotherTracer(t *testing.T) {
	t.Parallel()
	config, err := pgxpool.ParseConfig(pgtest.ServerDSN())
	check(t, err)
	l, others := &logbook{t: t}, make(chan string, 1000)
	config.ConnConfig.Tracer = multitracer.New(l.tracer(pgtext.LogArgs(), pgtext.LogBegin()), &tracelog.TraceLog{
		LogLevel: tracelog.LogLevelInfo,
		Logger: tracelog.LoggerFunc(func(_ context.Context, _ tracelog.LogLevel, message string, _ map[string]any) {
			if message == "Query" {
				others <- message
			}
		}),
	})
	pool, err := pgxpool.NewWithConfig(ctx, config)
	check(t, err)
	defer pool.Close()
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return tx.QueryRow(ctx, "SELECT $1::int", 1).Scan(nil) }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	scripts := map[int64]string{}
	for _, r := range l.take() {
		scripts[r.TxID] += r.Replay
		pgtest.Equal(t, "source", strings.HasSuffix(r.Source.File, "logtracer_test.go"), true)
	}
	pgtest.Equal(t, "transactions, and the other's records", [2]int{len(scripts), len(others)}, [2]int{20, 60})
	for _, script := range scripts {
		pgtest.Equal(t, "script", script, "BEGIN;SELECT '1'::int;COMMIT;")
	}
}

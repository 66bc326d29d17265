package conformance

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type execFunc func(sql string, args ...any) error

// eachLog runs a test on one connection: through the wrapper over each driver, and through the tracer.
func eachLog(t *testing.T, opts []pgtext.LogOption, test func(t *testing.T, l *logbook, exec execFunc)) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		l := openLogged(t, driver, pgtest.ServerDSN(), opts...)
		conn := pgtest.Conn(t, l.DB)
		test(t, l, func(sql string, args ...any) error { _, err := conn.ExecContext(ctx, sql, args...); return err })
	})
	t.Run("tracer", func(t *testing.T) {
		conn, l := openTraced(t, pgtest.ServerDSN(), opts...)
		test(t, l, func(sql string, args ...any) error { _, err := conn.Exec(ctx, sql, args...); return err })
	})
}

func (l *logbook) last() record {
	records := l.take()
	return records[len(records)-1]
}

func TestFailuresAreNamedWithoutValues(t *testing.T) {
	eachLog(t, nil, func(t *testing.T, l *logbook, exec execFunc) {
		check(t, exec("CREATE TEMP TABLE t (email text NOT NULL UNIQUE); INSERT INTO t VALUES ('canary')"))
		for value, want := range map[any]string{"canary": "unique_violation t_email_key t ", nil: "not_null_violation  t email"} {
			pgtest.Fails(t, exec("INSERT INTO t VALUES ($1)", value), "violates")
			pgtest.Equal(t, "the value is logged", strings.Contains(l.buf.String(), "canary"), false)
			r := l.last()
			pgtest.Equal(t, "names", strings.Join([]string{r.Condition, r.Constraint, r.Table, r.Column}, " "), want)
		}
		pgtest.Fails(t, exec("DO $$ BEGIN RAISE SQLSTATE 'ZZ123'; END $$"), "ZZ123")
		pgtest.Equal(t, "the name of an application's own code", l.last().Condition, "")
	})
}

func TestConditionsHaveTheServersNames(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile("../../querylog/conditions.txt")
	check(t, err)
	oracle, unknown := pgtest.NewOracle(t, pgtest.ServerDSN()), 0
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		code, name, _ := strings.Cut(line, " ")
		err := oracle.Exec(ctx, fmt.Sprintf("DO $$ BEGIN RAISE SQLSTATE '%s'; EXCEPTION WHEN %s THEN END $$", code, name)).Close()
		if err != nil {
			pgtest.Fails(t, err, "unrecognized exception condition")
			unknown++
		}
	}
	pgtest.Equal(t, "all but a few, which are of other versions, are known", unknown < 6, true)
}

func TestStatementThatDoesNotParseReplays(t *testing.T) {
	eachLog(t, []pgtext.LogOption{pgtext.LogArgs()}, func(t *testing.T, l *logbook, exec execFunc) {
		at, n := time.Date(2024, 7, 1, 0, 30, 0, 1999, time.FixedZone("", 7200)), 5
		types := []string{"int", "text", "bool", "float8", "timestamptz", "timestamp", "date", "bytea", "jsonb", "int", "text", "text"}
		args := []any{1, "it's", true, 0.1, at.Truncate(time.Microsecond), at.Add(-999), at, []byte{0, 255}, []byte(`{"a": 1}`), &n, nil, valued{"v", new(int)}}
		if l.driver != "pgtext-pq" {
			types = append(types, "text[]", "jsonb", "interval", "timestamptz")
			args = append(args, []string{"a b"}, map[string]int{"a": 1}, time.Minute, at)
		}
		var params []string
		for i, name := range types {
			params = append(params, fmt.Sprintf("$%d::%s", i+1, name))
		}
		row := "SELECT ROW(" + strings.Join(params, ", ") + ")::text"
		check(t, exec("CREATE TEMP TABLE sent AS "+row, args...))
		for _, begin := range []string{"SELECT", "BEGIN"} {
			check(t, exec(begin))
			pgtest.Fails(t, exec(row+", missing", args...), "does not exist")
			replay := l.last().Replay
			check(t, exec("ROLLBACK"))
			check(t, exec("TABLE sent EXCEPT "+strings.Replace(replay, ", missing", "", 1)))
			pgtest.Equal(t, "rows that differ in "+replay, l.last().Rows, 0)
		}
	})
}

func TestCountsAndCommentsHideNoArgument(t *testing.T) {
	eachLog(t, []pgtext.LogOption{pgtext.LogArgs()}, func(t *testing.T, l *logbook, exec execFunc) {
		for query, want := range map[string]string{
			"-- name: GetUserByToken :one\nSELECT $1::int AS total_tokens /*route='%2Ftoken',traceparent='00-5b-c5-01'*/": "'7'",
			"SELECT $1::int AS refresh_tokens": "{redacted}",
			"SELECT $1::int -- token=canary":   "{redacted}",
		} {
			check(t, exec(query, 7))
			pgtest.Equal(t, "the secret is logged", strings.Contains(l.buf.String(), "canary"), false)
			pgtest.Equal(t, query, l.last().Args[0], want)
		}
	})
}

// A store is an application's own database layer.
type store struct{ exec execFunc }

func (s *store) ping() error { return s.exec("SELECT") }

func TestSourceLooksPastTheApplicationsLayer(t *testing.T) {
	const pkg = "github.com/pgtext/pgtext/internal/testing/conformance"
	skip := pgtext.LogSkipCallers(pkg+".(*store)", pkg+".eachLog", pkg+".Test") // the last is only the start of a name
	eachLog(t, []pgtext.LogOption{skip}, func(t *testing.T, l *logbook, exec execFunc) {
		line, err := here(), (&store{exec}).ping()
		check(t, err)
		pgtest.Equal(t, "source", l.last().line(), line)
	})
}

func TestFailedConnectIsLogged(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	for dsn, want := range map[string]string{
		pgtest.InDatabase(t, "no_such_database"):                               "connect invalid_catalog_name server error",
		"postgres://u:canary@" + listener.Addr().String() + "?sslmode=disable": "connect  connection refused",
	} {
		traced := &logbook{t: t}
		config, err := pgx.ParseConfig(dsn)
		check(t, err)
		config.Tracer = traced.tracer()
		_, _ = pgx.ConnectConfig(ctx, config) // the record has the error
		logs := []*logbook{traced}
		for _, driver := range pgtest.Drivers {
			l := openLogged(t, driver, dsn)
			_ = l.PingContext(ctx)
			logs = append(logs, l)
		}
		for _, l := range logs {
			r := l.last()
			pgtest.Equal(t, l.driver+": record", r.Msg+" "+r.Condition+" "+r.Error, want)
			pgtest.Equal(t, l.driver+": duration and source", r.Duration > 0 && strings.HasSuffix(r.Source.File, "logfailure_test.go"), true)
		}
	}

	l := openLogged(t, "pgtext-pq", "host=127.0.0.1 password=with canary inside", pgtext.LogErrorMessages())
	pgtest.Fails(t, l.PingContext(ctx), "")
	pgtest.Equal(t, "a piece of the password is logged", strings.Contains(l.buf.String(), "canary"), false)
	pgtest.Equal(t, "message", l.last().Msg, "connect")
}

func TestDriverDurationLeavesOutASlowConsumer(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	const pause = 20 * time.Millisecond
	eachLogged(t, nil, nil, func(t *testing.T, l *logbook) {
		// The second row pushes the first out of the server's buffer, and the third is slow.
		const query = "SELECT repeat('x', 100000), pg_sleep(g / 3 * 0.1) FROM generate_series(1, 3) g"
		rows, err := l.QueryContext(ctx, query)
		check(t, err)
		time.Sleep(pause)
		for rows.Next() {
		}
		check(t, finish(rows, nil))
		slowWriter := pgtest.WriterFunc(func(p []byte) (int, error) { time.Sleep(pause); return io.Discard.Write(p) })
		_, err = export.Query(ctx, slowWriter, l, export.Options{}, "SELECT repeat('x', 100000) FROM generate_series(1, 3)")
		check(t, err)
		for _, r := range l.take() {
			if r.DriverDuration <= 0 || r.Duration-r.DriverDuration < pause {
				t.Errorf("%s took %v, of which %v in the driver", r.SQL, r.Duration, r.DriverDuration)
			}
		}
		scanned(t, l, "SELECT pg_sleep(0.02)::text")
		pgtest.Equal(t, "the server's time counts", l.last().DriverDuration >= pause, true)
	})
}

func TestCommitTellsHowLongItsTransactionLasted(t *testing.T) {
	t.Parallel()
	const pause = 20 * time.Millisecond
	lasted := func(l *logbook, end func() error) {
		time.Sleep(pause)
		check(t, end())
		r := l.last()
		pgtest.Equal(t, l.driver+" "+r.SQL+": the pause counts", r.TxDuration >= pause+r.Duration, true)
	}
	for _, driver := range pgtest.Drivers {
		l := openLogged(t, driver, pgtest.ServerDSN())
		for _, end := range []func(*sql.Tx) error{(*sql.Tx).Commit, (*sql.Tx).Rollback} {
			tx, err := l.BeginTx(ctx, nil)
			check(t, err)
			lasted(l, func() error { return end(tx) })
		}
	}
	conn, l := openTraced(t, pgtest.ServerDSN())
	tx, err := conn.Begin(ctx)
	check(t, err)
	lasted(l, func() error { return tx.Rollback(ctx) })
}

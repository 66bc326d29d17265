package compat

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jackc/pgx/v5/tracelog"
	sqldblogger "github.com/simukti/sqldb-logger"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

// A contender is one way to log pgx's statements. All write to the same kind of handler.
type contender struct {
	name string
	db   *sql.DB
	conn *pgx.Conn // in place of db, for pgx without database/sql
}

// logMap is the cheapest bridge to slog for the loggers that hand over a map: it does not look for the calling line.
func logMap(ctx context.Context, h slog.Handler, message string, data map[string]any) {
	var buf [8]slog.Attr
	attrs := buf[:0]
	for key, value := range data {
		attrs = append(attrs, slog.Any(key, value))
	}
	record := slog.NewRecord(time.Now(), slog.LevelInfo, message, 0)
	record.AddAttrs(attrs...)
	_ = h.Handle(ctx, record) // it writes to io.Discard
}

type sqldbBridge struct{ slog.Handler }

func (b sqldbBridge) Log(ctx context.Context, _ sqldblogger.Level, message string, data map[string]any) {
	logMap(ctx, b.Handler, message, data)
}

// contenders returns the bare driver first. The other loggers log arguments by default, so pgtext does too.
func contenders(t testing.TB) (bare, traced, sqldb contender, wrap func(name string, opts ...pgtext.LogOption) contender) {
	handler := slog.NewJSONHandler(io.Discard, nil)
	config, err := pgx.ParseConfig(pgtest.ServerDSN())
	check(t, err)
	tracing := config.Copy()
	tracing.Tracer = newTraceLog(handler)
	keep := func(name string, db *sql.DB) contender { return contender{name: name, db: pgtest.Keep(t, db)} }
	return keep("bare", stdlib.OpenDB(*config)), keep("tracelog", stdlib.OpenDB(*tracing)),
		// At its default level sqldb-logger writes several records for a query. At Info it writes one.
		keep("sqldb-logger", sqldblogger.OpenDriver(pgtest.ServerDSN(), stdlib.GetDefaultDriver(), sqldbBridge{handler},
			sqldblogger.WithMinimumLevel(sqldblogger.LevelInfo))),
		func(name string, opts ...pgtext.LogOption) contender {
			// Native gives the application the same values as the others do.
			connector := pgtext.WrapConnector(stdlib.GetConnector(*config), pgtext.WithMode(pgtext.Native), pgtext.WithLogger(slog.New(handler), opts...))
			return keep(name, sql.OpenDB(connector))
		}
}

func newTraceLog(handler slog.Handler) pgx.QueryTracer {
	return &tracelog.TraceLog{LogLevel: tracelog.LogLevelInfo, Logger: tracelog.LoggerFunc(
		func(ctx context.Context, _ tracelog.LogLevel, message string, data map[string]any) {
			logMap(ctx, handler, message, data)
		})}
}

// nativeContenders is contenders for pgx without database/sql, where sqldb-logger cannot be used.
func nativeContenders(t testing.TB) (bare, traced contender, trace func(name string, opts ...pgtext.LogOption) contender) {
	handler := slog.NewJSONHandler(io.Discard, nil)
	connect := func(name string, tracer pgx.QueryTracer) contender {
		config, err := pgx.ParseConfig(pgtest.ServerDSN())
		check(t, err)
		config.Tracer = tracer
		conn, err := pgx.ConnectConfig(ctx, config)
		check(t, err)
		t.Cleanup(func() { check(t, conn.Close(ctx)) })
		return contender{name: name, conn: conn}
	}
	return connect("bare", nil), connect("tracelog", newTraceLog(handler)), func(name string, opts ...pgtext.LogOption) contender {
		return connect(name, pgxtext.NewTracer(slog.New(handler), opts...))
	}
}

func oneRow(t testing.TB, c contender) {
	const query = "SELECT $1::int8 AS id, $2::text AS name"
	var id int64
	var name string
	var err error
	if c.conn != nil {
		err = c.conn.QueryRow(ctx, query, 123456, "Ada Lovelace").Scan(&id, &name)
	} else {
		err = c.db.QueryRowContext(ctx, query, 123456, "Ada Lovelace").Scan(&id, &name)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func allocations(t testing.TB, c contender) float64 {
	return testing.AllocsPerRun(200, func() { oneRow(t, c) })
}

func TestLogAllocatesLessThanOthers(t *testing.T) {
	bare, traced, sqldb, wrap := contenders(t)
	ours := allocations(t, wrap("pgtext", pgtext.LogArgs()))
	for _, other := range []contender{traced, sqldb} {
		if theirs := allocations(t, other); ours >= theirs {
			t.Errorf("a query allocates %v times with pgtext's log, and %v times with %s", ours, theirs, other.name)
		}
	}
	if disabled, want := allocations(t, wrap("disabled", pgtext.LogArgs(), pgtext.LogLevel(slog.LevelDebug))), allocations(t, bare); disabled > want {
		t.Errorf("a query allocates %v times with the level disabled, and %v times on the bare driver", disabled, want)
	}
}

func TestTracerAllocatesLessThanTracelog(t *testing.T) {
	bare, traced, trace := nativeContenders(t)
	if ours, theirs := allocations(t, trace("pgtext", pgtext.LogArgs())), allocations(t, traced); ours >= theirs {
		t.Errorf("a query allocates %v times with pgtext's tracer, and %v times with tracelog", ours, theirs)
	}
	if disabled, want := allocations(t, trace("disabled", pgtext.LogArgs(), pgtext.LogLevel(slog.LevelDebug))), allocations(t, bare); disabled > want {
		t.Errorf("a query allocates %v times with the level disabled, and %v times with no tracer", disabled, want)
	}
}

// race runs each contender once in each round, in a new order, so that all meet the same noise. It reports the
// first one's median time, and for each other the median of what it added to the first in the same round.
func race(b *testing.B, all []contender, run func(contender)) {
	times, order := make([][]time.Duration, len(all)), rand.New(rand.NewPCG(1, 1))
	for _, c := range all {
		run(c) // connects, and prepares the statement
	}
	for b.Loop() {
		for _, i := range order.Perm(len(all)) {
			start := time.Now()
			run(all[i])
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(d []time.Duration) float64 { return float64(slices.Sorted(slices.Values(d))[len(d)/2]) }
	b.ReportMetric(0, "ns/op") // a round's time means nothing
	b.ReportMetric(median(times[0]), all[0].name+"-ns")
	for i, c := range all[1:] {
		added := times[i+1]
		for round := range added {
			added[round] -= times[0][round]
		}
		b.ReportMetric(median(added), c.name+"-added-ns")
	}
}

func BenchmarkLogOneRow(b *testing.B) {
	bare, traced, sqldb, wrap := contenders(b)
	config, err := pgx.ParseConfig(pgtest.ServerDSN())
	check(b, err)
	config.Tracer = pgxtext.NewTracer(slog.New(slog.NewJSONHandler(io.Discard, nil)), pgtext.LogArgs())
	tracer := contender{name: "pgtext-tracer", db: pgtest.Keep(b, stdlib.OpenDB(*config))}
	raceOneRow(b, bare, traced, sqldb, tracer, wrap("pgtext", pgtext.LogArgs()), wrap("pgtext-no-args"),
		wrap("pgtext-disabled", pgtext.LogLevel(slog.LevelDebug))) // the noise: it does next to nothing
}

func BenchmarkLogOneRowNative(b *testing.B) {
	bare, traced, trace := nativeContenders(b)
	raceOneRow(b, bare, traced, trace("pgtext", pgtext.LogArgs()), trace("pgtext-no-args"), trace("pgtext-disabled", pgtext.LogLevel(slog.LevelDebug)))
}

func raceOneRow(b *testing.B, all ...contender) {
	race(b, all, func(c contender) { oneRow(b, c) })
	base := allocations(b, all[0])
	b.ReportMetric(base, "bare-allocs")
	for _, c := range all[1:] {
		b.ReportMetric(allocations(b, c)-base, c.name+"-added-allocs")
	}
}

func BenchmarkLogDroppedArgument(b *testing.B) {
	const size = 10 << 20
	for _, c := range []struct {
		name, query string
		arg         any
	}{
		{"string", "SELECT octet_length($1::text)", strings.Repeat("x", size)},
		{"bytes", "SELECT octet_length($1::bytea)", bytes.Repeat([]byte{0xff}, size)},
		{"slice", "SELECT cardinality($1::int8[])", make([]int64, 1000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			bare, _, _, wrap := contenders(b)
			race(b, []contender{bare, wrap("pgtext", pgtext.LogArgs(), pgtext.LogSlowerThan(time.Hour))}, func(logged contender) {
				check(b, logged.db.QueryRowContext(ctx, c.query, c.arg).Scan(new(int)))
			})
		})
	}
}

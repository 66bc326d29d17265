package conformance

import (
	"context"
	"database/sql"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
	"github.com/pgtext/pgtext/pqtext"
)

// without leaves out the statements that have word in them.
func without(word string) pgtext.LogOption {
	return pgtext.LogIf(func(_ context.Context, query string) bool { return !strings.Contains(query, word) })
}

func TestLogIf(t *testing.T) {
	eachLog(t, []pgtext.LogOption{without("first"), without("second"), pgtext.LogIf(nil)}, func(t *testing.T, l *logbook, exec execFunc) {
		check(t, exec("SELECT 1 AS first"))
		check(t, exec("SELECT $1::int AS second", 2))
		pgtest.Fails(t, exec("SELECT first + $1", 1), "does not exist")
		check(t, exec("SELECT 3 AS third"))
		l.expect("SELECT 3 AS third|SELECT 1|1||")
	})
}

func TestLogIfKeepsTagsAndSeesTransactions(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		var asked []string
		none := pgtext.LogIf(func(_ context.Context, query string) bool {
			asked = append(asked, query)
			return false
		})
		l := openLogged(t, driver, pgtest.ServerDSN(), none, pgtext.LogBegin(), pgtext.LogArgs(), pgtext.LogRows(1))
		tx, err := l.BeginTx(ctx, nil)
		check(t, err)
		var tag pgtext.Tag
		check(t, finish(tx.QueryContext(pgtext.CaptureTag(ctx, &tag), "SELECT $1::int", 1)))
		check(t, tx.Commit())
		l.expect()
		pgtest.Equal(t, "tag", tag.String(), "SELECT 1")
		pgtest.Equal(t, "asked about", strings.Join(asked, "; "), "BEGIN; SELECT $1::int; COMMIT")
	})
}

// The failure of a statement that is left out must not be logged as that of its neighbour.
func TestLogIfInABatch(t *testing.T) {
	t.Parallel()
	for _, mode := range execModes {
		conn, l := openTraced(t, pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode), without("quiet"))
		for _, failing := range []string{"SELECT 1 / (random() * 0)::int AS quiet", "SELECT quiet"} {
			var batch pgx.Batch
			batch.Queue(failing)
			batch.Queue("SELECT 2")
			pgtest.Fails(t, conn.SendBatch(ctx, &batch).Close(), "SQLSTATE")
			l.expect()
		}
		var batch pgx.Batch
		batch.Queue("SELECT 1 AS quiet")
		batch.Queue("SELECT 2")
		check(t, conn.SendBatch(ctx, &batch).Close())
		l.expect("SELECT 2|SELECT 1|1||")
	}
}

type auditKey struct{}

var notOfTheAudit = pgtext.LogIf(func(ctx context.Context, _ string) bool { return ctx.Value(auditKey{}) == nil })

// An auditLog is a writer that inserts each record into the database that is being logged.
type auditLog struct {
	exec         func(ctx context.Context, query string, args ...any) error
	inBackground bool // as a pool that can be full demands
	inserts      sync.WaitGroup

	mu       sync.Mutex
	failures int
}

func (a *auditLog) Write(line []byte) (int, error) {
	record := string(line)
	if a.inBackground {
		a.inserts.Go(func() { a.insert(record) })
	} else {
		a.insert(record)
	}
	return len(line), nil
}

func (a *auditLog) insert(record string) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, auditKey{}, true), time.Minute)
	defer cancel()
	if err := a.exec(ctx, "INSERT INTO audit VALUES ($1)", record); err != nil {
		a.mu.Lock()
		a.failures++
		a.mu.Unlock()
	}
}

// openAudited returns a log that writes to the pool that it logs. way is a driver's name, or "tracer".
func openAudited(t *testing.T, way, dsn string, poolSize int) *auditLog {
	audit := &auditLog{inBackground: poolSize == 1}
	logger := slog.New(slog.NewJSONHandler(audit, nil))
	if way == "tracer" {
		config, err := pgxpool.ParseConfig(dsn)
		check(t, err)
		config.MaxConns = int32(poolSize)
		config.ConnConfig.Tracer = pgxtext.NewTracer(logger, pgtext.LogArgs(), notOfTheAudit)
		pool, err := pgxpool.NewWithConfig(ctx, config)
		check(t, err)
		t.Cleanup(pool.Close)
		audit.exec = func(ctx context.Context, query string, args ...any) error {
			_, err := pool.Exec(ctx, query, args...)
			return err
		}
		return audit
	}
	open := pgxtext.Open
	if way == "pgtext-pq" {
		open = pqtext.Open
	}
	db, err := open(dsn, pgtext.WithLogger(logger, pgtext.LogArgs(), notOfTheAudit))
	check(t, err)
	pgtest.Keep(t, db).SetMaxOpenConns(poolSize)
	audit.exec = func(ctx context.Context, query string, args ...any) error {
		_, err := db.ExecContext(ctx, query, args...)
		return err
	}
	return audit
}

var auditedWays = []string{"pgtext-pgx", "pgtext-pq", "tracer"}

func TestAuditLogInTheSameDatabase(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run("CREATE TABLE audit (record jsonb)")
	for _, way := range auditedWays {
		for _, poolSize := range []int{1, 2} {
			audit := openAudited(t, way, dsn, poolSize)
			for n := range 3 {
				check(t, audit.exec(ctx, "SELECT $1::int", n))
			}
			audit.inserts.Wait()
			pgtest.Equal(t, way+": failed inserts", audit.failures, 0)
			pgtest.Same(t, way, oracle.CSV("SELECT record->>'replay' FROM audit ORDER BY 1"),
				"SELECT '0'::int;\nSELECT '1'::int;\nSELECT '2'::int;\n")
			oracle.Run("DELETE FROM audit")
		}
	}
}

// The failure to connect is logged, and the insert of that record fails to connect too.
func TestAuditLogOfADatabaseThatIsGone(t *testing.T) {
	t.Parallel()
	for _, way := range auditedWays {
		audit := openAudited(t, way, pgtest.InDatabase(t, "no_such_database"), 2)
		pgtest.Fails(t, audit.exec(ctx, "SELECT 1"), "no_such_database")
		pgtest.Equal(t, way+": failed inserts", audit.failures, 1)
	}
}

// This is the manual's way to log a CopyFrom that goes past the wrapper.
func TestCopyFromThroughUnwrapIsLoggedOnce(t *testing.T) {
	t.Parallel()
	l := &logbook{t: t}
	logger := slog.New(slog.NewJSONHandler(&l.buf, nil))
	config, err := pgx.ParseConfig(pgtest.DSN(t))
	check(t, err)
	onlyCopyFrom := pgtext.LogIf(func(_ context.Context, query string) bool {
		return strings.HasPrefix(query, "COPY ") && strings.HasSuffix(query, " FROM STDIN")
	})
	config.Tracer = pgxtext.NewTracer(logger, onlyCopyFrom)
	l.DB = pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config), pgtext.WithLogger(logger))))

	conn := pgtest.Conn(t, l.DB)
	copyInto := func(table string) error {
		return conn.Raw(func(driverConn any) error {
			native := pgtext.Unwrap(driverConn).(*stdlib.Conn).Conn()
			_, err := native.CopyFrom(ctx, pgx.Identifier{table}, []string{"n"}, pgx.CopyFromRows([][]any{{1}, {2}}))
			return err
		})
	}
	pgtest.Exec(t, conn, "CREATE TABLE t (n int)")
	tx, err := conn.BeginTx(ctx, nil)
	check(t, err)
	check(t, copyInto("t"))
	check(t, tx.Commit())
	pgtest.Fails(t, copyInto("missing"), "does not exist")
	pgtest.Fails(t, prepared(conn, "nonsense", nil), "syntax error")
	pgtest.Equal(t, "count", pgtest.Value[int](t, conn, "SELECT count(*) FROM t WHERE n > $1", 0), 2)
	pgtest.Same(t, "export", exported(t, l, "TABLE t"), "1\n2\n")
	l.expect(
		"CREATE TABLE t (n int)|CREATE TABLE|0||",
		`COPY "t" ("n") FROM STDIN|COPY 2|2||`,
		"COMMIT|COMMIT|0||",
		`COPY "missing" ("n") FROM STDIN||0|42P01|server error`,
		"nonsense||0|42601|server error",
		"SELECT count(*) FROM t WHERE n > $1|SELECT 1|1||",
		"TABLE t|SELECT 2|2||",
	)
}

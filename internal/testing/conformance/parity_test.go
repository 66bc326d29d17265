package conformance

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A trace records all that an application can see of a behaviour.
type trace struct {
	*testing.T
	db    *sql.DB
	lines strings.Builder
}

func (tr *trace) note(values ...any) {
	for _, v := range values {
		if err, ok := v.(error); ok {
			v = fmt.Sprintf("%T(%v)", err, err)
		}
		fmt.Fprintf(&tr.lines, "%#v ", v)
	}
	tr.lines.WriteByte('\n')
}

func (tr *trace) result(result sql.Result, err error) {
	if tr.note(err); err == nil {
		tr.note(result.RowsAffected())
		tr.note(result.LastInsertId())
	}
}

func (tr *trace) rows(rows *sql.Rows, err error) {
	if tr.note(err); err != nil {
		return
	}
	for more := true; more; more = rows.NextResultSet() {
		types, err := rows.ColumnTypes()
		tr.note(err)
		values, dests := make([]any, len(types)), make([]any, len(types))
		for i, c := range types {
			dests[i] = &values[i]
			tr.note(c.Name(), c.DatabaseTypeName(), c.ScanType().String(), fmt.Sprint(c.Length()), fmt.Sprint(c.DecimalSize()), fmt.Sprint(c.Nullable()))
		}
		for rows.Next() {
			tr.note(rows.Scan(dests...))
			tr.note(values...)
		}
	}
	tr.note(rows.Err(), rows.Close())
}

func (tr *trace) query(query string, args ...any) { tr.rows(tr.db.QueryContext(ctx, query, args...)) }
func (tr *trace) exec(query string, args ...any)  { tr.result(tr.db.ExecContext(ctx, query, args...)) }

func (tr *trace) begin(ctx context.Context, opts *sql.TxOptions) *sql.Tx {
	tx, err := tr.db.BeginTx(ctx, opts)
	check(tr, err)
	return tx
}

func (tr *trace) raw(use func(driverConn any)) {
	conn, err := tr.db.Conn(ctx)
	check(tr, err)
	tr.note(conn.Raw(func(driverConn any) error { use(pgtext.Unwrap(driverConn)); return nil }), conn.Close())
}

type countingValuer struct{ calls *int }

func (v countingValuer) Value() (driver.Value, error) { *v.calls++; return int64(7), nil }

// anyRows makes a result for sqlmock, whose expectations match any SQL here.
func anyRows() *sqlmock.Rows {
	return sqlmock.NewRows([]string{"n", "s"}).AddRow(1, "a").AddRow(nil, []byte("b"))
}

var behaviours = []struct {
	name    string
	drivers string
	expect  func(sqlmock.Sqlmock)
	run     func(*trace)
}{
	{"queries and statements", "pgx postgres sqlmock", func(m sqlmock.Sqlmock) {
		m.ExpectExec("").WithArgs(1).WillReturnResult(sqlmock.NewResult(9, 1))
		m.ExpectQuery("").WillReturnRows(anyRows())
		m.ExpectExec("").WillReturnError(io.ErrClosedPipe)
		m.ExpectQuery("").WillReturnRows(anyRows().RowError(1, io.ErrNoProgress))
	}, func(tr *trace) {
		tr.exec("INSERT INTO t VALUES ($1)", 1)
		tr.query("SELECT * FROM t")
		tr.exec("INSERT INTO t VALUES (1)")
		tr.query("SELECT 1 / (3 - g) FROM generate_series(1, 5) g")
		tr.query("SELEC")
		tr.exec("")
		tr.query("")
		tr.exec("SELECT $1::int")
		tr.exec("SELECT $1::int", 1, 2)
		tr.exec("SELECT $1::int", struct{}{})
		tr.exec("INSERT INTO t VALUES (2); SELECT 1; UPDATE t SET n = n + 10")
	}},
	{"metadata and values", "pgx postgres", nil, func(tr *trace) {
		for _, sample := range samples {
			if !strings.Contains(sample, "::mood") && !strings.Contains(sample, "::pair") && !strings.Contains(sample, "::moment") {
				tr.query("SELECT " + sample)
				tr.query("SELECT "+sample+" WHERE $1", true)
			}
		}
	}},
	{"column definitions", "sqlmock", func(m sqlmock.Sqlmock) {
		m.ExpectQuery("").WillReturnRows(m.NewRowsWithColumnDefinition(
			m.NewColumn("a").OfType("NUMERIC", 0.0).Nullable(true).WithPrecisionAndScale(8, 2),
			m.NewColumn("b").OfType("VARCHAR", "").WithLength(5)).AddRow(1.5, "x"))
	}, func(tr *trace) { tr.query("SELECT") }},
	{"prepared statements", "pgx postgres sqlmock", func(m sqlmock.Sqlmock) {
		p := m.ExpectPrepare("").WillBeClosed()
		p.ExpectQuery().WithArgs(1).WillReturnRows(anyRows())
		p.ExpectExec().WithArgs(2).WillReturnResult(sqlmock.NewResult(0, 1))
	}, func(tr *trace) {
		stmt, err := tr.db.PrepareContext(ctx, "INSERT INTO t VALUES ($1) RETURNING n")
		check(tr, err)
		tr.rows(stmt.QueryContext(ctx, 1))
		tr.result(stmt.ExecContext(ctx, 2))
		tr.result(stmt.ExecContext(ctx, 2))
		tr.result(stmt.ExecContext(ctx))
		tr.note(stmt.Close())
		_, err = tr.db.PrepareContext(ctx, "SELEC")
		tr.note(err)
	}},
	{"transactions", "pgx postgres sqlmock", func(m sqlmock.Sqlmock) {
		m.ExpectBegin()
		m.ExpectQuery("").WillReturnRows(anyRows())
		m.ExpectCommit()
		m.ExpectBegin()
		m.ExpectRollback().WillReturnError(io.ErrClosedPipe)
	}, func(tr *trace) {
		tx := tr.begin(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable, ReadOnly: true})
		tr.rows(tx.QueryContext(ctx, "SELECT current_setting('transaction_isolation'), current_setting('transaction_read_only')"))
		tr.result(tx.ExecContext(ctx, "INSERT INTO t VALUES ($1)", 1))
		tr.rows(tx.QueryContext(ctx, "SELECT $1::int", 1))
		tr.note(tx.Commit())
		tx = tr.begin(ctx, nil)
		tr.result(tx.ExecContext(ctx, "SET LOCAL TimeZone = 'Asia/Tokyo'"))
		tr.rows(tx.QueryContext(ctx, "SHOW TimeZone"))
		tr.result(tx.ExecContext(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")) // fails after any query of the wrapper's
		tr.note(tx.Rollback())
		_, err := tr.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelLinearizable})
		tr.note(err)
	}},
	{"a cancelled transaction", "sqlmock", func(m sqlmock.Sqlmock) { m.ExpectBegin(); m.ExpectRollback() }, cancelledTransaction},
	{"a cancelled transaction", "pgx", nil, cancelledTransaction},
	{"a Conn after its cancelled transaction", "pgx", nil, func(tr *trace) {
		conn, err := tr.db.Conn(ctx)
		check(tr, err)
		cancellable, cancel := context.WithCancel(ctx)
		_, err = conn.BeginTx(cancellable, nil)
		cancel()
		check(tr, err)
		pgtest.Eventually(tr, "the rollback", func() bool { return tr.db.Stats().InUse == 0 })
		tr.note(conn.PingContext(ctx), conn.Close())
	}},
	{"optional interfaces", "pgx postgres sqlmock", nil, func(tr *trace) {
		conn, err := tr.db.Conn(ctx)
		check(tr, err)
		tr.note(conn.PingContext(ctx), conn.Raw(func(c any) error {
			_, resets := c.(driver.SessionResetter)
			_, validates := c.(driver.Validator)
			_, isPgx := pgtext.Unwrap(c).(*stdlib.Conn) // to which the wrapper adds IsValid
			tr.note(resets, validates || isPgx, fmt.Sprintf("%T", pgtext.Unwrap(c)))
			return nil
		}), conn.Close())
	}},
	{"a transaction left open", "pgx postgres", nil, func(tr *trace) {
		tr.exec("BEGIN; INSERT INTO t VALUES (1)")
		tr.query("SELECT count(*) FROM t")
	}},
	{"further result sets", "pgx postgres sqlmock", func(m sqlmock.Sqlmock) {
		m.ExpectQuery("").WillReturnRows(anyRows(), sqlmock.NewRows([]string{"only"}).AddRow(2.5))
	}, func(tr *trace) { tr.query("SELECT 1, true; SELECT 2.5::float8; SELECT WHERE false") }},
	{"arguments", "pgx postgres sqlmock", func(m sqlmock.Sqlmock) {
		m.ExpectQuery("").WithArgs(sql.Named("n", 7)).WillReturnRows(anyRows())
	}, func(tr *trace) {
		calls := 0
		tr.query("SELECT $1::int8", sql.Named("n", countingValuer{&calls}))
		tr.query("SELECT $1::int8[]", []int64{1, 2})
		tr.query("SELECT $1::int8[]", []countingValuer{{&calls}, {&calls}})
		tr.query("SELECT $1::text[], $2::bytea, $3::numeric", pq.Array([]string{"a b"}), []byte(nil), uint64(1<<63))
		tr.note(calls)
	}},
	{"pgx's options", "pgx", nil, func(tr *trace) {
		for mode := pgx.QueryExecModeCacheStatement; mode <= pgx.QueryExecModeSimpleProtocol; mode++ {
			tr.query("SELECT $1::int, '2020-01-01 00:00+00'::timestamptz, 1.1::float4", mode, 5)
			tr.exec("INSERT INTO t VALUES (@n)", mode, pgx.NamedArgs{"n": int(mode)})
		}
		tr.query("SELECT @a::text, @b::int", pgx.NamedArgs{"a": "x", "b": 2})
		tr.query("SELECT @a::text", pgx.StrictNamedArgs{})
		tr.query("SELECT 1.5::float8", pgx.QueryResultFormatsByOID{})
	}},
	{"pgx's codecs and named statements", "pgx", nil, func(tr *trace) {
		tr.raw(func(c any) {
			conn := c.(*stdlib.Conn).Conn()
			codec := &pgtype.TimestamptzCodec{ScanLocation: time.FixedZone("mine", 3600)}
			conn.TypeMap().RegisterType(&pgtype.Type{Name: "moment", OID: pgtype.TimestamptzOID, Codec: codec})
			_, err := conn.Prepare(ctx, "named", "SELECT $1::int")
			tr.note(err)
		})
		tr.query("SELECT '2020-01-01 00:00+00'::timestamptz")
		tr.query("named", 3)
	}},
	{"pq's COPY FROM", "postgres", nil, func(tr *trace) {
		tx := tr.begin(ctx, nil)
		stmt, err := tx.PrepareContext(ctx, "COPY t FROM STDIN")
		check(tr, err)
		tr.result(stmt.ExecContext(ctx, 1))
		tr.result(stmt.ExecContext(ctx, 2))
		tr.result(stmt.ExecContext(ctx))
		tr.note(stmt.Close(), tx.Commit())
		tr.query("SELECT * FROM t")
	}},
	{"notices", "pgx postgres", nil, func(tr *trace) { tr.exec("DO $$ BEGIN RAISE NOTICE 'hello'; END $$") }},
	{"rows closed early", "pgx postgres sqlmock", func(m sqlmock.Sqlmock) {
		m.ExpectQuery("").WillReturnRows(anyRows().CloseError(io.ErrClosedPipe)).RowsWillBeClosed()
	}, func(tr *trace) {
		rows, err := tr.db.QueryContext(ctx, "SELECT 1 / (5000 - g) FROM generate_series(1, 5000) g")
		check(tr, err)
		tr.note(rows.Next(), rows.Close(), rows.Err())
	}},
}

func cancelledTransaction(tr *trace) {
	cancellable, cancel := context.WithCancel(ctx)
	tr.begin(cancellable, nil)
	cancel()
	pgtest.Eventually(tr, "the rollback", func() bool { return tr.db.Stats().InUse == 0 })
}

// connect returns a connector of the bare driver, with a new table t or its own mock.
func connect(tr *trace, name, dsn string, admin pgtest.Oracle, expect func(sqlmock.Sqlmock)) driver.Connector {
	if name == "sqlmock" {
		db, mock, err := sqlmock.NewWithDSN(tr.Name(), sqlmock.QueryMatcherOption(sqlmock.QueryMatcherFunc(func(_, _ string) error { return nil })))
		check(tr, err)
		if pgtest.Keep(tr, db); expect != nil {
			expect(mock)
		}
		tr.Cleanup(func() { check(tr, mock.ExpectationsWereMet()) })
		return mockConnector{db.Driver(), tr}
	}
	admin.Run("DROP TABLE IF EXISTS t; CREATE TABLE t (n int PRIMARY KEY)")
	if name == "postgres" {
		connector, err := pq.NewConnector(dsn)
		check(tr, err)
		return pq.ConnectorWithNoticeHandler(connector, func(e *pq.Error) { tr.note(e.Message) })
	}
	config, err := pgx.ParseConfig(dsn)
	check(tr, err)
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { tr.note(n.Message) }
	return stdlib.GetConnector(*config)
}

type mockConnector struct {
	driver driver.Driver
	tr     *trace
}

func (c mockConnector) Connect(context.Context) (driver.Conn, error) {
	return c.driver.Open(c.tr.Name())
}
func (c mockConnector) Driver() driver.Driver { return c.driver }
func (c mockConnector) Close() error          { c.tr.note("connector closed"); return nil }

// wrappings are the ways in which an application must see no difference. The logger takes Native off its shortcut.
func wrappings() map[string][]pgtext.Option {
	logged := pgtext.WithLogger(slog.New(slog.NewTextHandler(io.Discard, nil)), pgtext.LogArgs())
	all := map[string][]pgtext.Option{"native": {pgtext.WithMode(pgtext.Native)}, "native, logged": {pgtext.WithMode(pgtext.Native), logged}}
	if go127 {
		all["auto"] = []pgtext.Option{pgtext.WithMode(pgtext.Auto)}
		all["auto, logged, server text"] = []pgtext.Option{pgtext.WithMode(pgtext.Auto), logged, pgtext.WithServerText()}
	}
	return all
}

func TestNativeAndAutoBehaveAsTheBareDriver(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	admin := pgtest.NewOracle(t, dsn)
	for _, b := range behaviours {
		for name := range strings.FieldsSeq(b.drivers) {
			observe := func(wrapping string, opts []pgtext.Option) (seen string) {
				t.Run(b.name+"/"+name+"/"+wrapping, func(t *testing.T) {
					tr := &trace{T: t}
					connector := connect(tr, name, dsn, admin, b.expect)
					if opts != nil {
						connector = pgtext.WrapConnector(connector, opts...)
					}
					tr.db = pgtest.Keep(t, sql.OpenDB(connector))
					b.run(tr)
					tr.note(tr.db.Stats())
					tr.note(tr.db.Close() == nil)
					seen = tr.lines.String()
				})
				return seen
			}
			want := observe("bare", nil)
			for wrapping, opts := range wrappings() {
				pgtest.Same(t, b.name+" over "+name+", "+wrapping, observe(wrapping, opts), want)
			}
		}
	}
}

func TestEveryWayToWrapGivesTheServersText(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=Asia/Kolkata")
	config, err := pgx.ParseConfig(dsn)
	check(t, err)
	pool, err := pgxpool.New(ctx, dsn)
	check(t, err)
	defer pool.Close()
	pqConnector, err := pq.NewConnector(dsn)
	check(t, err)
	byDriver := func(d driver.Driver, name string) driver.Connector {
		connector, err := pgtext.Wrap(d).(driver.DriverContext).OpenConnector(name)
		check(t, err)
		return connector
	}
	for name, connector := range map[string]driver.Connector{
		"pgx driver":        byDriver(stdlib.GetDefaultDriver(), dsn),
		"registered config": byDriver(stdlib.GetDefaultDriver(), stdlib.RegisterConnConfig(config)),
		"pgx connector":     pgtext.WrapConnector(stdlib.GetConnector(*config)),
		"pgxpool":           pgtext.WrapConnector(stdlib.GetPoolConnector(pool)),
		"pq driver":         byDriver(pq.Driver{}, dsn),
		"pq connector":      pgtext.WrapConnector(pqConnector),
		"twice":             byDriver(pgtext.Wrap(stdlib.GetDefaultDriver()), dsn),
	} {
		db := sql.OpenDB(connector)
		db.SetMaxIdleConns(0)
		agrees(t, name, db, "SELECT '2024-01-01 00:00+00'::timestamptz, 1e15::float8", "2024-01-01 05:30:00+05:30,1e+15\n")
		check(t, db.Close())
	}
	pgtest.Equal(t, "connections kept from the pgxpool", pool.Stat().AcquiredConns(), 0)
}

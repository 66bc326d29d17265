package pgxtext_test

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

// The rows have NULLs, empty strings, cells on both sides of the limit for shared strings, and a few that outgrow
// pgx's buffer.
const mixedRows = `SELECT n, nullif(n % 7, 0) / 3::float8, repeat('é', n % 40), n % 2 = 0,
	'2024-03-09 12:00+00'::timestamptz + n * interval '61.5 s', repeat('x', CASE n % 500 WHEN 0 THEN 20000 END),
	convert_to(n::text, 'UTF8')
FROM generate_series(1, 3000) n`

func TestRowsPrintedAheadAreTheServersText(t *testing.T) {
	if !pgxtext.ReadBufferWorks() {
		t.Error("this pgx keeps its buffer in another way, so Scan takes each row from it")
	}
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	conn, err := pgconn.Connect(t.Context(), dsn)
	pgtest.Check(t, err)
	defer conn.Close(t.Context())
	results, err := conn.Exec(t.Context(), mixedRows).ReadAll()
	pgtest.Check(t, err)
	want := results[0].Rows
	for _, row := range want {
		row[6] = row[0] // Scan gives a bytea's own bytes
	}

	for _, proved := range []bool{true, false} {
		if !proved {
			pgxtext.FailReadBufferProof(t)
		}
		for _, mode := range []string{"cache_statement", "simple_protocol"} {
			db := pgtest.Open(t, "pgtext", dsn, "default_query_exec_mode="+mode)
			got := scanInVariedWays(t, db)
			pgtest.Equal(t, "rows", len(got), len(want))
			for n, row := range got {
				for i, cell := range row {
					if cell.String != string(want[n][i]) || cell.Valid != (want[n][i] != nil) {
						t.Fatalf("proved %v, %s, row %d, column %d: got %v, want %q", proved, mode, n, i, cell, want[n][i])
					}
				}
			}
		}
	}
}

// scanInVariedWays keeps all the strings of mixedRows. Now and then it scans a cell as bytes, and a row twice.
func scanInVariedWays(t *testing.T, db *sql.DB) (all [][]sql.NullString) {
	random := rand.New(rand.NewPCG(1, 2))
	rows, err := db.QueryContext(t.Context(), mixedRows)
	pgtest.Check(t, err)
	defer rows.Close()
	for rows.Next() {
		row := make([]sql.NullString, 7)
		dests := make([]any, len(row))
		for i := range row {
			dests[i] = &row[i]
		}
		pgtest.Check(t, rows.Scan(dests...))
		if i := random.IntN(3 * len(row)); i < len(row) {
			var cell []byte
			dests[i] = &cell
			pgtest.Check(t, rows.Scan(dests...))
			pgtest.Equal(t, "the cell as bytes", string(cell), row[i].String)
		}
		all = append(all, row)
	}
	pgtest.Check(t, rows.Err())
	return all
}

// An observer notes what an application can see of a query, in order.
type observer struct {
	t      *testing.T
	conn   *sql.Conn
	events []string
}

func (o *observer) note(what ...any) { o.events = append(o.events, fmt.Sprint(what...)) }

// scan runs a query of one column, and calls after for each row until that returns false.
func (o *observer) scan(query string, after func(text string) bool) {
	rows, err := o.conn.QueryContext(o.t.Context(), query)
	pgtest.Check(o.t, err)
	for rows.Next() {
		var text string
		pgtest.Check(o.t, rows.Scan(&text))
		o.note(text)
		if after != nil && !after(text) {
			break
		}
	}
	o.note(rows.Close())
	o.note(rows.Err())
}

func (o *observer) withPgConn(use func(*pgconn.PgConn)) {
	pgtest.Check(o.t, o.conn.Raw(func(conn any) error {
		use(pgtext.Unwrap(conn).(*stdlib.Conn).Conn().PgConn())
		return nil
	}))
}

func TestPrintingAheadChangesNothingThatPgxShows(t *testing.T) {
	t.Parallel()
	const series = "SELECT n FROM generate_series(1, 2000) n"
	dsn := pgtest.DSN(t)
	pgtest.Exec(t, pgtest.Open(t, "pgx", dsn), `CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS
		'BEGIN IF n % 30 = 0 THEN RAISE NOTICE ''before %'', n; END IF; RETURN n; END'`)
	for name, run := range map[string]func(o *observer){
		"notices among the rows": func(o *observer) { o.scan("SELECT noisy(n) FROM generate_series(1, 2000) n", nil) },
		"an error after rows": func(o *observer) {
			o.scan("SELECT n / sign(1500 - n)::int FROM generate_series(1, 2000) n", nil)
			o.scan(series, nil)
		},
		"an early Close": func(o *observer) {
			o.scan(series, func(text string) bool { return text != "10" })
			o.scan(series, nil)
		},
		"a closed connection": func(o *observer) {
			o.scan(series, func(text string) bool {
				if text == "10" {
					o.withPgConn(func(pg *pgconn.PgConn) { _ = pg.Close(o.t.Context()) })
				}
				return true
			})
		},
		"a limit on messages": func(o *observer) {
			o.withPgConn(func(pg *pgconn.PgConn) { pg.Frontend().SetMaxBodyLen(300) })
			o.scan("SELECT repeat('x', CASE n WHEN 20 THEN 400 ELSE 1 END) FROM generate_series(1, 50) n", nil)
		},
		"a tracer of the protocol": func(o *observer) {
			var trace bytes.Buffer
			o.withPgConn(func(pg *pgconn.PgConn) { pg.Frontend().Trace(&trace, pgproto3.TracerOptions{}) })
			o.scan(series, nil)
			o.note(strings.Count(trace.String(), "DataRow") >= 2000)
		},
	} {
		t.Run(name, func(t *testing.T) {
			observe := func(wrap func(driver.Connector) driver.Connector) []string {
				o := &observer{t: t}
				config, err := pgx.ParseConfig(dsn)
				pgtest.Check(t, err)
				config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { o.note(n.Message) }
				o.conn = pgtest.Conn(t, pgtest.Keep(t, sql.OpenDB(wrap(stdlib.GetConnector(*config)))))
				run(o)
				return o.events
			}
			want := observe(func(c driver.Connector) driver.Connector { return c })
			got := observe(func(c driver.Connector) driver.Connector { return pgtext.WrapConnector(c) })
			pgtest.Same(t, "events", strings.Join(got, "\n"), strings.Join(want, "\n"))
		})
	}
}

func TestRowsThatHaveArrivedAreGivenWhileTheServerWaits(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	// The server sends its buffer with a notice, and then sleeps until the query is cancelled.
	pgtest.Exec(t, db, `CREATE FUNCTION stall(n int) RETURNS int LANGUAGE plpgsql AS
		'BEGIN IF n > 50 THEN RAISE NOTICE ''stalled''; PERFORM pg_sleep(600); END IF; RETURN n; END'`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	rows, err := db.QueryContext(ctx, "SELECT stall(n) FROM generate_series(1, 51) n")
	pgtest.Check(t, err)
	defer rows.Close()
	var last string
	for rows.Next() {
		pgtest.Check(t, rows.Scan(&last))
		if last == "50" {
			time.AfterFunc(10*time.Millisecond, cancel)
		}
	}
	pgtest.Equal(t, "the last row", last, "50")
	pgtest.Wraps(t, "the end", rows.Err(), context.Canceled)
}

package source_test

import (
	"bytes"
	"context"
	"database/sql"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx       = context.Background()
	check     = pgtest.Check
	execModes = []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"}
)

// A way is one connection, and one way to export from it.
type way struct {
	*sql.Conn
	name, dsn string
}

func (w way) exportTo(out io.Writer, opts export.Options, query string, args ...any) (stats export.Stats, err error) {
	if w.name != "native" {
		return export.Query(ctx, out, w.Conn, opts, query, args...)
	}
	err = w.Raw(func(conn any) (err error) {
		stats, err = pgxexport.Query(ctx, out, pgtext.Unwrap(conn).(*stdlib.Conn).Conn(), opts, query, args...)
		return err
	})
	return stats, err
}

func (w way) exportWithStats(opts export.Options, query string, args ...any) (string, export.Stats, error) {
	var out strings.Builder
	stats, err := w.exportTo(&out, opts, query, args...)
	return out.String(), stats, err
}

func (w way) export(opts export.Options, query string, args ...any) (string, error) {
	text, _, err := w.exportWithStats(opts, query, args...)
	return text, err
}

func (w way) csv(t *testing.T, query string, args ...any) string {
	t.Helper()
	text, err := w.export(export.Options{}, query, args...)
	check(t, err)
	return text
}

// eachWay runs a test over lib/pq, over pgx in each mode, over native pgx, and with pgx reading the rows itself.
func eachWay(t *testing.T, test func(t *testing.T, w way)) {
	t.Parallel()
	for _, name := range append([]string{"pq", "native", "pgx reads"}, execModes...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn := pgtest.DSN(t, "timezone=UTC")
			var db *sql.DB
			switch name {
			case "pq":
				db = pgtest.Open(t, "pgtext-pq", dsn)
			case "native":
				db = pgtest.Open(t, "pgtext", dsn)
			case "pgx reads":
				db = openPgx(t, dsn, func(c *pgx.ConnConfig) { c.MaxProtocolMessageBodyLen = 1 << 20 })
			default:
				db = pgtest.Open(t, "pgtext", dsn, "default_query_exec_mode="+name)
			}
			test(t, way{pgtest.Conn(t, db), name, dsn})
		})
	}
}

func openPgx(t *testing.T, dsn string, change func(*pgx.ConnConfig)) *sql.DB {
	config, err := pgx.ParseConfig(dsn)
	check(t, err)
	change(config)
	return pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config))))
}

// A tripCounter dials connections that count their writes. The drivers wait for an answer after each.
//
// Pings are counted apart. pgx needs one after any write that took 15 ms, which on a busy machine happens by chance.
type tripCounter struct{ trips, pings atomic.Int64 }

func (c *tripCounter) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return countedConn{conn, c}, err
}

// tripsOf returns the round trips of an export.
func (c *tripCounter) tripsOf(t *testing.T, db export.Queryer, query string, args ...any) int64 {
	t.Helper()
	before := c.trips.Load()
	_, err := export.Query(ctx, io.Discard, db, export.Options{}, query, args...)
	check(t, err)
	return c.trips.Load() - before
}

type countedConn struct {
	net.Conn
	counter *tripCounter
}

func (c countedConn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("-- ping")) {
		c.counter.pings.Add(1)
	} else {
		c.counter.trips.Add(1)
	}
	return c.Conn.Write(p)
}

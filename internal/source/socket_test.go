package source_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A socketSpy dials connections that tell who reads them: pgx offers a buffer of 8 kB, and an export a far larger one.
type socketSpy struct {
	readDirectly atomic.Bool
	writeDelay   time.Duration // between the leaving of the bytes and the return of Write
}

func (s *socketSpy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return spiedConn{conn, s}, err
}

type spiedConn struct {
	net.Conn
	spy *socketSpy
}

func (c spiedConn) Read(p []byte) (int, error) {
	if len(p) > column.LargeRow/2 {
		c.spy.readDirectly.Store(true)
	}
	return c.Conn.Read(p)
}

func (c spiedConn) Write(p []byte) (int, error) {
	defer time.Sleep(c.spy.writeDelay)
	return c.Conn.Write(p)
}

const someTimes = "SELECT g, to_timestamp(g * 1e4) FROM generate_series(1, 3000) g"

func TestConnect2IsReadLikeOtherConnections(t *testing.T) {
	t.Parallel()
	dsn := pgtest.With(pgtest.ServerDSN(), "sslmode=disable")
	want := pgtest.NewOracle(t, dsn).CSV(someTimes)
	constructors := map[string]func(w io.Writer, opts pgx.ConnectOptions2) error{
		"Connect2": func(w io.Writer, opts pgx.ConnectOptions2) error {
			conn, err := pgx.Connect2(ctx, dsn, opts)
			check(t, err)
			defer conn.Close(ctx)
			_, err = pgxexport.Query(ctx, w, conn, export.Options{}, someTimes)
			return err
		},
		"New2": func(w io.Writer, opts pgx.ConnectOptions2) error {
			pool, err := pgxpool.New2(ctx, dsn, pgxpool.Options{Connection: opts})
			check(t, err)
			defer pool.Close()
			_, err = pgxexport.Query(ctx, w, pool, export.Options{}, someTimes)
			return err
		},
		"GetConnector2": func(w io.Writer, opts pgx.ConnectOptions2) error {
			db := sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector2(dsn, stdlib.Options2{Connection: opts})))
			defer db.Close()
			_, err := export.Query(ctx, w, db, export.Options{}, someTimes)
			return err
		},
	}
	ownFrontend := func(r io.Reader, w io.Writer) *pgproto3.Frontend { return pgproto3.NewFrontend(io.MultiReader(r), w) }
	for name, run := range constructors {
		for change, opts := range map[string]pgconn.ConnectOptions2{
			"nothing":      {},
			"the Frontend": {BuildFrontend: ownFrontend},
			"a row's size": {MaxProtocolMessageBodyLen: 1 << 20},
		} {
			var spy socketSpy
			var out strings.Builder
			opts.DialFunc = spy.dial
			check(t, run(&out, pgx.ConnectOptions2{ConnectOptions2: opts}))
			what := name + " that changes " + change
			pgtest.Same(t, what, out.String(), want)
			pgtest.Equal(t, what+" is read directly", spy.readDirectly.Load(), change == "nothing")
		}
	}
}

// pgx never gives up the socket of such a connection, so it must read the rows itself.
func TestDialerWhoseWriteIsSlowToReturn(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=UTC")
	oracle := pgtest.NewOracle(t, dsn)
	open := func() *sql.DB {
		spy := socketSpy{writeDelay: 20 * time.Millisecond}
		return openPgx(t, dsn, func(c *pgx.ConnConfig) { c.DialFunc = spy.dial })
	}

	db := open()
	for range 2 {
		var out strings.Builder
		_, err := export.Query(ctx, &out, db, export.Options{}, someTimes)
		check(t, err)
		pgtest.Same(t, "a query", out.String(), oracle.CSV(someTimes))
	}

	// Tiny tables would be read with one message.
	var specs []export.TableSpec
	for i := range 3 {
		name := fmt.Sprint("t", i)
		oracle.Run(fmt.Sprintf("CREATE TABLE %s AS SELECT %d", name, i))
		specs = append(specs, export.TableSpec{Name: name})
	}
	dir := t.TempDir()
	_, err := export.Tables(ctx, export.Files{Pattern: filepath.Join(dir, "{table}.csv")}, open(), export.Options{}, specs...)
	check(t, err)
	for i, spec := range specs {
		files, _ := filepath.Glob(filepath.Join(dir, "*"+spec.Name+".csv"))
		text, err := os.ReadFile(strings.Join(files, ""))
		check(t, err)
		pgtest.Equal(t, spec.Name, string(text), fmt.Sprintln(i))
	}
}

package conformance

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// overTLS returns a connection string that reaches the server of dsn through TLS, which ends at a proxy on loopback.
func overTLS(t *testing.T, dsn string) string {
	certified := httptest.NewTLSServer(nil) // only for its certificate
	certified.Close()
	plain := pgtest.NewProxy(t, dsn)
	target, err := pgconn.ParseConfig(plain.DSN)
	check(t, err)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	// Any error here closes the connection, which fails the client's export.
	serve := func(client net.Conn) {
		defer client.Close()
		server, err := new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("127.0.0.1:", target.Port))
		if err != nil {
			return
		}
		_, _ = io.ReadFull(client, make([]byte, 8)) // the client asks for TLS
		_, _ = client.Write([]byte("S"))
		secure := tls.Server(client, &tls.Config{Certificates: certified.TLS.Certificates})
		go func() { _, _ = io.Copy(server, secure); _ = server.Close() }()
		_, _ = io.Copy(secure, server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return pgtest.With(plain.DSN, fmt.Sprint("port=", listener.Addr().(*net.TCPAddr).Port), "sslmode=require")
}

func TestExportOverTLSKeepsItsRowsAndItsConnection(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		dsn := pgtest.DSN(t, "timezone=UTC")
		oracle := pgtest.NewOracle(t, dsn)
		oracle.Run("CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'row %', n; RETURN n; END$$")
		p := openPool(t, driver, overTLS(t, dsn))
		pid := p.mustCSV(t, "SELECT pg_backend_pid()")

		const withNotices = "SELECT *, noisy(g) FROM (" + someRows + ") q"
		pgtest.Same(t, "rows between notices", p.mustCSV(t, withNotices), oracle.CSV(withNotices))
		large := strings.Repeat("x", 8<<20)
		pgtest.Same(t, "a large argument", exportedAs(t, p.db, export.Options{}, "SELECT $1::text", large), large+"\n")
		_, err := p.csv(ctx, "SELECT 1 / (90000 - g) FROM generate_series(1, 90000) g")
		pgtest.Fails(t, err, "division by zero")
		pgtest.Equal(t, "the connection", p.mustCSV(t, "SELECT pg_backend_pid()"), pid)

		cancellable, cancel := context.WithCancel(ctx)
		defer cancel()
		_, err = p.export(cancellable, pgtest.WriterFunc(func(b []byte) (int, error) { cancel(); return len(b), nil }), pgtest.Endless)
		isError(t, "a cancelled export", err, context.Canceled)
		p.stillUsable(t)
	})
}

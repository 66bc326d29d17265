package pgtest

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Proxy stands between a client and the test's server, on loopback, and makes the network fail.
type Proxy struct {
	// DSN leads to the server through the proxy, without TLS and in UTC.
	DSN string
	// Budget is how many bytes a new connection gets from the server before it is closed.
	Budget atomic.Int64
	// Stalled makes every connection swallow what is sent in either direction, new ones too.
	Stalled atomic.Bool
	// Close ends all connections. The end of the test calls it too.
	Close func()
}

// NewProxy runs a proxy to the server of dsn until the end of the test.
func NewProxy(t testing.TB, dsn string) *Proxy {
	config, err := pgconn.ParseConfig(dsn)
	Check(t, err)
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	Check(t, err)
	address, _ := listener.Addr().(*net.TCPAddr)
	p := &Proxy{DSN: With(fmt.Sprintf("host=127.0.0.1 port=%d sslmode=disable timezone=UTC", address.Port),
		"user="+config.User, "password="+config.Password, "dbname="+config.Database, "search_path="+config.RuntimeParams["search_path"])}
	p.Budget.Store(math.MaxInt64)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	p.Close = func() { cancel(); _ = listener.Close(); running.Wait() }
	t.Cleanup(p.Close)
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			network, address := pgconn.NetworkAddress(config.Host, config.Port)
			server, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				_ = client.Close()
				continue
			}
			closeBoth := func() { _, _ = client.Close(), server.Close() }
			context.AfterFunc(ctx, closeBoth)
			limited := io.LimitReader(server, p.Budget.Load())
			running.Go(func() { p.pass(ctx, server, client); closeBoth() })
			running.Go(func() { p.pass(ctx, client, limited); closeBoth() })
		}
	})
	return p
}

func (p *Proxy) pass(ctx context.Context, to io.Writer, from io.Reader) {
	_, _ = io.Copy(WriterFunc(func(b []byte) (int, error) {
		if p.Stalled.Load() {
			<-ctx.Done()
			return 0, ctx.Err()
		}
		return to.Write(b)
	}), from)
}

package connect

import (
	"context"
	"testing"
	"time"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestHurryEndsTheWaitForAServerThatDoesNotAnswer(t *testing.T) {
	pgtest.Slow(t)
	server, err := pgserver.FromEnv("PGTEXT_TEST_DSN")
	pgtest.Check(t, err)
	defer server.Close()
	defer func(usual time.Duration) { cancelWait = usual }(cancelWait)
	cancelWait = time.Hour

	for _, pq := range []bool{false, true} {
		proxy := pgtest.NewProxy(t, server.DSN)
		ctx, interrupt := context.WithCancel(t.Context())
		hurry, startHurry := context.WithCancel(t.Context())
		db, err := Open(ctx, Options{Database: proxy.DSN, PQ: pq, Hurry: hurry})
		pgtest.Check(t, err)
		conn, err := db.Pool.Conn(ctx)
		pgtest.Check(t, err)
		proxy.Stalled.Store(true)

		closed := make(chan struct{})
		go func() {
			defer close(closed)
			time.AfterFunc(50*time.Millisecond, interrupt)
			time.AfterFunc(100*time.Millisecond, startHurry)
			_, _ = conn.ExecContext(ctx, "SELECT 1") // these all fail, and need only return
			_ = conn.Close()
			_ = db.Close()
		}()
		select {
		case <-closed:
		case <-time.After(time.Minute):
			t.Fatalf("with PQ %v: the pool is still waiting", pq)
		}
	}
}

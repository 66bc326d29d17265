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

	for _, pq := range []bool{false, true} {
		proxy := pgtest.NewProxy(t, server.DSN)
		hurry, startHurry := context.WithCancel(t.Context())
		db, err := Open(t.Context(), Options{Database: proxy.DSN, PQ: pq, Hurry: hurry})
		pgtest.Check(t, err)
		pgtest.Check(t, db.Pool.PingContext(t.Context()))
		proxy.Stalled.Store(true)

		time.AfterFunc(20*time.Millisecond, startHurry)
		patience, stop := context.WithTimeout(t.Context(), time.Minute)
		// Without an answer, the request itself would wait for as long as its context lasts.
		_ = db.connector.sessions()[0].CancelRequest(patience)
		_, err = db.Pool.ExecContext(patience, "SELECT 1")
		pgtest.Equal(t, "the statement fails", err != nil, true)
		pgtest.Check(t, patience.Err())
		stop()
		_ = db.Close() // its sockets are gone
	}
}

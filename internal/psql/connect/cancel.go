package connect

import (
	"context"
	"sync"
	"time"

	"github.com/pgtext/pgtext/internal/source/pgwire"
)

// cancelWait bounds the wait for a server that does not answer a cancel request.
const cancelWait = 2 * time.Second

// abort asks the server to cancel whatever the connections run, and then closes their sockets. That frees every call
// that waits on the network, which lib/pq's calls would otherwise do for ever once it has stalled.
func (c *connector) abort() {
	ctx, cancel := context.WithTimeout(context.Background(), cancelWait)
	defer cancel()
	var requests sync.WaitGroup
	for _, conn := range c.sessions() {
		requests.Go(func() {
			_ = conn.CancelRequest(ctx)              // nothing more can be done for a server that is out of reach
			_ = pgwire.SocketOf(conn.Conn()).Close() // TLS's own Close would wait to write
		})
	}
	requests.Wait()
}

// Close closes the pool, and waits for the answers to all cancel requests. If the process ended first, a query could
// go on, and PgBouncer 1.18 would crash.
func (db *DB) Close() error {
	if !db.stopAbort() {
		<-db.Aborted.Done()
	}
	err := db.Pool.Close()
	if db.connector.opts.PQ {
		db.connector.pqCancels.Lock()
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), cancelWait)
	defer cancel()
	for _, conn := range db.connector.sessions() {
		select {
		case <-conn.CleanupDone():
		case <-ctx.Done():
		}
	}
	return err
}

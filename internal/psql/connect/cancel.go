package connect

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// cancelWait bounds the wait for a server that does not answer a cancel request.
const cancelWait = 2 * time.Second

// Abort asks the server to cancel whatever the pool's connections run, and then closes their sockets. That frees
// every call that waits on the network, which lib/pq's calls would otherwise do for ever once it has stalled.
func (db *DB) Abort() {
	ctx, cancel := context.WithTimeout(context.Background(), cancelWait)
	defer cancel()
	var requests sync.WaitGroup
	for _, conn := range db.connector.opened.all() {
		requests.Go(func() {
			_ = conn.CancelRequest(ctx) // nothing more can be done for a server that is out of reach
			_ = conn.socket.Close()
		})
	}
	requests.Wait()
}

// Close closes the pool, and waits for the answers to the cancel requests that the drivers send in the background.
// PgBouncer 1.18 crashes if the sender of one hangs up first, as it does when the process ends.
func (db *DB) Close() error {
	err := db.Pool.Close()
	db.connector.cancels.finish()
	return err
}

// connections remembers what a connector has opened, for Abort.
type connections struct {
	mu   sync.Mutex
	list []connection
}

type connection struct {
	*pgconn.PgConn
	socket net.Conn // below TLS, whose own Close would wait to write
}

func (c *connections) add(conn connection) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = append(c.list, conn)
}

func (c *connections) all() []connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.list
}

// sessionKey marks the context of a dial that opens a session. Every other dial is for a cancel request.
type sessionKey struct{}

// cancelRequests knows which cancel requests are under way.
type cancelRequests struct {
	// sending is locked for reading by each request until its socket is closed, and for good by finish.
	sending sync.RWMutex
}

func (r *cancelRequests) track(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if ctx.Value(sessionKey{}) != nil {
			return dial(ctx, network, address)
		}
		if !r.sending.TryRLock() {
			return nil, net.ErrClosed
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			r.sending.RUnlock()
			return nil, err
		}
		return cancelConn{conn, sync.OnceFunc(r.sending.RUnlock)}, nil
	}
}

// finish refuses further requests, and gives those under way cancelWait to end.
func (r *cancelRequests) finish() {
	ended := make(chan struct{})
	go func() {
		r.sending.Lock()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(cancelWait):
	}
}

type cancelConn struct {
	net.Conn
	done func()
}

func (c cancelConn) Close() error {
	defer c.done()
	return c.Conn.Close()
}

package source

import (
	"context"
	"database/sql/driver"
	"time"
)

// An export must return soon after its context ends, and must have ended its statement on the server by then.
// Neither driver does both: lib/pq waits for ever on a stalled network, and pgx cancels in the background.

// Grace is how long the server has to answer a cancel request, before the connection is closed without an answer.
const Grace = 2 * time.Second

// CutAfterGrace calls cut if Grace passes after the end of ctx, and release has not been called by then.
// Once release has returned, cut is not called.
func CutAfterGrace(ctx context.Context, cut func()) (release func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	released, returned := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(returned)
		select {
		case <-released:
		case <-time.After(Grace):
			cut()
		}
	})
	return func() {
		if !stop() {
			close(released)
			<-returned
		}
	}
}

// Connect is how the wrapper connects. For an export it gives up when ctx ends, which lib/pq does not do once it has
// dialled. The attempt goes on in the background, and its connection is closed.
func Connect(ctx context.Context, connector driver.Connector) (driver.Conn, error) {
	if ctx.Done() == nil || RequestIn(ctx) == nil {
		return connector.Connect(ctx)
	}
	type attempt struct {
		conn driver.Conn
		err  error
	}
	done := make(chan attempt)
	go func() {
		conn, err := connector.Connect(ctx)
		select {
		case done <- attempt{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close() // nobody is left to tell
			}
		}
	}()
	select {
	case a := <-done:
		return a.conn, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

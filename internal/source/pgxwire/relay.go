package pgxwire

import (
	"bytes"
	"context"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgproto3"
)

// A relay passes to pgconn a message that was read from the socket without it. pgconn must see every message but the
// rows: it keeps the transaction's status and the settings, and calls the application for notices and errors.
type relay struct {
	message  bytes.Reader
	frontend *pgproto3.Frontend // reads message
}

// pass has pgconn receive one whole message, and calls use with what pgconn made of it.
//
// pgconn reads only through its Frontend, which it lets others use but not replace. So the relay's Frontend takes the
// place of pgconn's own for this one call.
func (r *relay) pass(pg *pgconn.PgConn, message []byte, use func(pgproto3.BackendMessage)) error {
	if r.frontend == nil {
		r.frontend = pgproto3.NewFrontend(&r.message, pg.Conn())
	}
	r.message.Reset(message)
	frontend := pg.Frontend()
	*frontend, *r.frontend = *r.frontend, *frontend
	defer func() {
		if !pg.IsClosed() { // or pgconn may be using the Frontend on another goroutine, to say goodbye
			*frontend, *r.frontend = *r.frontend, *frontend
		}
		r.message.Reset(nil)
	}()
	received, err := pg.ReceiveMessage(context.Background())
	if err == nil {
		use(received)
	}
	return err
}

// relayWorks tries on a connection to nowhere what reading past pgx relies on, and pgx does not promise: that pgconn
// takes a message from the relay and notes it, and that an empty pipeline sends nothing and makes the connection busy.
var relayWorks = sync.OnceValue(func() bool {
	pg, err := ConnectToNowhere(pgproto3.NewFrontend)
	if err != nil {
		return false
	}
	ready, _ := (&pgproto3.ReadyForQuery{TxStatus: 'T'}).Encode(nil) // it cannot be too long
	if new(relay).pass(pg, ready, func(pgproto3.BackendMessage) {}) != nil || pg.TxStatus() != 'T' {
		return false
	}
	pipeline := pg.StartPipeline(context.Background())
	return pg.IsBusy() && pipeline.Close() == nil && !pg.IsBusy() && !pg.IsClosed()
})

// ConnectToNowhere returns a connection that has no server, on which to prove how pgx works inside.
func ConnectToNowhere(buildFrontend pgconn.BuildFrontendFunc) (*pgconn.PgConn, error) {
	socket, server := net.Pipe()
	_ = server.Close() // so that any use of the socket fails at once
	return pgconn.Construct(&pgconn.HijackedConn{Conn: socket, Config: &pgconn.Config{
		BuildFrontend:              buildFrontend,
		BuildContextWatcherHandler: func(*pgconn.PgConn) ctxwatch.Handler { return &pgconn.DeadlineContextWatcherHandler{Conn: socket} },
	}})
}

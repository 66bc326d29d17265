package pgxwire

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5/pgconn"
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

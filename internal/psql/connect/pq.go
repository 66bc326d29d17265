package connect

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/lib/pq"
)

// connectPQ has pgx log in, and hands the session to lib/pq. lib/pq's own login reads the settings differently, and
// cannot meet demands such as channel_binding and require_auth.
func (l *login) connectPQ(ctx context.Context) (conn driver.Conn, err error) {
	pgxConn, err := pgx.Connect2(ctx, l.route, l.pgxOptions())
	if err != nil {
		return nil, err
	}
	pgConn := pgxConn.PgConn()
	defer func() {
		if err != nil {
			_ = pgConn.Conn().Close() // err is the one to report
		}
	}()
	if err := pgConn.SyncConn(ctx); err != nil {
		return nil, err
	}
	session, err := pgConn.Hijack()
	if err != nil {
		return nil, err
	}
	greeting, err := greetingFor(session)
	if err != nil {
		return nil, err
	}

	// Any TLS is already in place, and a password keeps lib/pq from reading the password file.
	pqConnector, err := pq.NewConnectorConfig(pq.Config{SSLMode: pq.SSLModeDisable, Password: "unused"})
	if err != nil {
		return nil, err
	}
	pqConnector.Dialer(&sessionDialer{pgConn: pgConn, conn: &loggedInConn{session.Conn, greeting}, cancels: &l.pqCancels})
	conn, err = pqConnector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if onNotice := l.opts.OnNotice; onNotice != nil {
		pq.SetNoticeHandler(conn, func(n *pq.Error) { onNotice(n.Severity, n.Message, n.Detail, n.Hint) })
	}
	return conn, nil
}

// greetingFor returns what a server that wants no password would answer to a startup message for this session.
func greetingFor(session *pgconn.HijackedConn) (*bytes.Buffer, error) {
	greeting := new(bytes.Buffer)
	server := pgproto3.NewBackend(nil, greeting)
	server.Send(&pgproto3.AuthenticationOk{})
	for name, value := range session.ParameterStatuses {
		server.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	server.Send(&pgproto3.ReadyForQuery{TxStatus: session.TxStatus})
	return greeting, server.Flush()
}

// A loggedInConn drops lib/pq's startup message and answers it with the greeting. After that it is the real connection.
type loggedInConn struct {
	net.Conn
	greeting *bytes.Buffer
}

func (c *loggedInConn) Write(p []byte) (int, error) {
	if c.greeting.Len() > 0 {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *loggedInConn) Read(p []byte) (int, error) {
	if c.greeting.Len() > 0 {
		return c.greeting.Read(p)
	}
	return c.Conn.Read(p)
}

// A sessionDialer gives lib/pq its one connection. lib/pq dials again only to cancel a query, which pgx then does for it.
type sessionDialer struct {
	pgConn  *pgconn.PgConn
	conn    net.Conn // nil once lib/pq has it
	cancels *sync.RWMutex
}

var errCancelSent = errors.New("the cancel request has been sent already")

func (d *sessionDialer) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	if conn := d.conn; conn != nil {
		d.conn = nil
		return conn, nil
	}
	if !d.cancels.TryRLock() {
		return nil, net.ErrClosed
	}
	defer d.cancels.RUnlock()
	ctx, cancel := context.WithTimeout(ctx, cancelWait) // lib/pq's statements wait for this call
	defer cancel()
	return nil, errors.Join(errCancelSent, d.pgConn.CancelRequest(ctx))
}

// Dial and DialTimeout complete pq.Dialer. lib/pq calls neither when there is a DialContext.
func (*sessionDialer) Dial(_, _ string) (net.Conn, error) { return nil, net.ErrClosed }
func (*sessionDialer) DialTimeout(_, _ string, _ time.Duration) (net.Conn, error) {
	return nil, net.ErrClosed
}

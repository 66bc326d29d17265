package connect

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"
)

var errNoPassword = errors.New("the server wants a password, and none was given: set PGPASSWORD, or add a line to ~/.pgpass")

// A login is one attempt to open a session, on any of the hosts in its connection string.
type login struct {
	*connector
	route string // the connection string for pgx

	// These say what happened at the last host that was tried.
	host            pgconn.ConnectionInfo
	foundNoPassword bool
	wantedPassword  bool
}

func (c *connector) newLogin(route string) *login { return &login{connector: c, route: route} }

// run opens the session. Afterwards host is where it leads.
func (l *login) run(ctx context.Context) (conn driver.Conn, err error) {
	if l.opts.PQ {
		conn, err = l.connectPQ(ctx)
	} else {
		conn, err = stdlib.GetConnector2(l.route, stdlib.Options2{Connection: l.pgxOptions()}).Connect(ctx)
	}
	switch {
	case err == nil:
		return conn, nil
	case l.foundNoPassword && l.wantedPassword:
		// pgx answers a request for a password with an empty one, so the server's refusal would mislead.
		return nil, fmt.Errorf("cannot connect to %s as %s: %w", l.host.Host, l.host.User, errNoPassword)
	}
	return nil, loginError{err}
}

// pgxOptions returns the hooks through which this package adds to pgx.
func (l *login) pgxOptions() pgx.ConnectOptions2 {
	opts := pgx.ConnectOptions2{AfterConnect: l.afterConnect}
	opts.DialFunc = l.dial
	opts.TLSProvider = l.keys.tlsMaterial
	opts.AfterNetConnect = l.afterNetConnect
	opts.OnPgError = l.onServerError
	if l.keys["password"] == "" {
		opts.PasswordProvider = l.passwordFor
	}
	if onNotice := l.opts.OnNotice; onNotice != nil {
		opts.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { onNotice(n.Severity, n.Message, n.Detail, n.Hint) }
	}
	return opts
}

// afterNetConnect comes after any TLS handshake, and before the startup message.
func (l *login) afterNetConnect(_ context.Context, _ pgconn.ConnectionInfo, conn net.Conn) (net.Conn, error) {
	if err := l.keys.checkPeer(conn); err != nil {
		return nil, err
	}
	if len(l.server.others) == 0 {
		return conn, nil
	}
	return &startupConn{Conn: conn, settings: l.server.others}, nil
}

func (l *login) passwordFor(_ context.Context, host pgconn.ConnectionInfo) (string, error) {
	l.host = host
	password := cmp.Or(l.typed, findPassword(l.keys, host))
	l.foundNoPassword = password == ""
	l.wantedPassword = false
	return password, nil
}

// onServerError notes whether the server had asked for a password. Like pgx's default, it keeps the connection open
// unless the error is fatal.
func (l *login) onServerError(conn *pgconn.PgConn, err *pgconn.PgError) (keepOpen bool) {
	if conn.Frontend().GetAuthType() != pgproto3.AuthTypeOk {
		l.wantedPassword = true
	}
	return !strings.EqualFold(err.Severity, "FATAL")
}

func (l *login) afterConnect(ctx context.Context, conn *pgx.Conn) error {
	l.host = conn.PgConn().ConnectionInfo()
	l.addSession(conn.PgConn())
	return l.server.passASCIIThrough(ctx, conn, l.opts.PQ)
}

package connect

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"
)

var errNoPassword = errors.New("the server wants a password, and none was given: set PGPASSWORD, or add a line to ~/.pgpass")

// connectTo opens one session on one host.
func (c *connector) connectTo(ctx context.Context, t *target) (conn driver.Conn, err error) {
	config := t.config.Copy()
	// A BuildFrontend could tell this too, but would keep exports from reading the socket themselves.
	askedForPassword, onError := false, config.OnPgError
	config.OnPgError = func(pgConn *pgconn.PgConn, e *pgconn.PgError) bool {
		askedForPassword = pgConn.Frontend().GetAuthType() != pgproto3.AuthTypeOk
		return onError(pgConn, e)
	}
	if c.opts.OnNotice != nil {
		config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { c.opts.OnNotice(n.Severity, n.Message, n.Detail, n.Hint) }
	}
	config.AfterConnect = func(ctx context.Context, pgConn *pgconn.PgConn) error {
		c.opening.Lock()
		c.opened = append(c.opened, pgConn)
		c.opening.Unlock()
		return c.matchEncoding(ctx, pgConn, config)
	}

	if c.opts.PQ {
		conn, err = c.connectPQ(ctx, &config.Config)
	} else {
		conn, err = stdlib.GetConnector(*config).Connect(ctx)
	}
	// pgx answers a request for a password with an empty one, so the server's refusal would mislead.
	if _, refusal := errors.AsType[*pgconn.PgError](err); refusal && config.Password == "" && askedForPassword {
		return nil, fmt.Errorf("cannot connect to %s as %s: %w", t.name, config.User, errNoPassword)
	}
	return conn, err
}

// matchEncoding lets a SQL_ASCII database's bytes through as they are. The server cannot convert them, so for a UTF8
// client it only checks them, and fails at the first that is not UTF-8.
func (c *connector) matchEncoding(ctx context.Context, pgConn *pgconn.PgConn, config *pgx.ConnConfig) error {
	needsUTF8 := !c.opts.PQ && config.DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol // pgx refuses any other
	if c.encodingGiven || needsUTF8 || pgConn.ParameterStatus("server_encoding") != "SQL_ASCII" {
		return nil
	}
	return pgConn.Exec(ctx, "SET client_encoding = 'SQL_ASCII'").Close()
}

// Package connect reaches the database that psql would reach, with no less security, over pgx or lib/pq.
//
// pgx's parser reads the settings, and pgx opens every connection, even one that lib/pq then takes over. So the two
// drivers cannot differ in where they go or in what they check. This package adds what libpq has and pgx lacks.
// Each of libpq's keys and variables is honoured, harmless to ignore, or refused by name; keys.go lists them.
package connect

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	_ "github.com/pgtext/pgtext/pgxtext" // lets pgtext wrap pgx
	_ "github.com/pgtext/pgtext/pqtext"  // and lib/pq
)

// Options are psql's connection flags, and a few more. The environment fills in what they leave out.
type Options struct {
	// Database is a URL, a key=value string or a database's name. Without it and the next three, it is DATABASE_URL.
	Database string
	// Host, Port and User give way to the same keys in Database, as in psql.
	Host, Port, User string
	// TimeZone wins over every other source of that setting.
	TimeZone string
	// PQ chooses lib/pq rather than pgx.
	PQ bool

	// AskPassword, if set, is called at most once, when a server wants a password and there is none.
	AskPassword func(ctx context.Context, user string) (string, error)
	// OnNotice, if set, gets the server's notices. Several connections may call it at once.
	OnNotice func(severity, message, detail, hint string)
}

// A DB is a pool of connections that pgtext wraps.
type DB struct {
	Pool *sql.DB
	// Aborted ends after the context of Open, once the queries are cancelled and the sockets closed.
	Aborted   context.Context
	stopAbort func() bool
	connector *connector
}

// Open reads the settings. It does not connect yet, so its errors are mistakes in them.
func Open(ctx context.Context, opts Options) (*DB, error) {
	connString, err := opts.connString()
	if err != nil {
		return nil, err
	}
	c := &connector{opts: opts}
	pool, err := backend.OpenDB(pgtext.Wrap(c), connString)
	if err != nil {
		return nil, err
	}
	aborted, done := context.WithCancel(context.Background())
	return &DB{pool, aborted, context.AfterFunc(ctx, func() { c.abort(); done() }), c}, nil
}

// IsDirect reports whether the sessions are surely the pool's own. A pooler's may have other clients' settings, and it
// shows itself by telling a process ID of its own at login.
func (db *DB) IsDirect(ctx context.Context) bool {
	rows, err := source.Ask(ctx, source.Of(db.Pool), "SELECT pg_catalog.pg_backend_pid()")
	return err == nil && slices.ContainsFunc(db.connector.sessions(), func(c *pgconn.PgConn) bool { return rows[0][0] == fmt.Sprint(c.PID()) })
}

// A connector is the driver that pgtext wraps, and also its only driver.Connector.
type connector struct {
	opts Options
	*settings
	pqCancels sync.RWMutex // read-locked by each of lib/pq's cancel requests, and locked for good by Close

	opening sync.Mutex
	opened  []*pgconn.PgConn

	choosing sync.Mutex
	chosen   *target // the first host that took a connection
}

func (c *connector) sessions() []*pgconn.PgConn {
	c.opening.Lock()
	defer c.opening.Unlock()
	return c.opened
}

// Open is never called, since there is an OpenConnector.
func (c *connector) Open(string) (driver.Conn, error) { return nil, errors.ErrUnsupported }

// OpenConnector gets the connection string without pgtext's own keys.
func (c *connector) OpenConnector(connString string) (_ driver.Connector, err error) {
	c.settings, err = readSettings(connString, c.opts)
	return c, err
}

func (c *connector) Driver() driver.Driver { return c }

// Connect sends all connections to the host that took the first, since they may have to share a snapshot.
func (c *connector) Connect(ctx context.Context) (conn driver.Conn, err error) {
	c.choosing.Lock()
	chosen := c.chosen
	if chosen == nil {
		conn, err = c.chooseHost(ctx)
	}
	if c.choosing.Unlock(); chosen != nil {
		conn, err = c.connectTo(ctx, chosen)
	}
	return conn, c.withoutMisplacedPassword(err)
}

func (c *connector) chooseHost(ctx context.Context) (driver.Conn, error) {
	var failures []error
	for _, t := range c.targets {
		conn, err := c.connectTo(ctx, t)
		if errors.Is(err, errNoPassword) && c.opts.AskPassword != nil {
			if t.config.Password, err = c.opts.AskPassword(ctx, t.config.User); err == nil {
				conn, err = c.connectTo(ctx, t)
			}
		}
		if err == nil {
			c.chosen = t
			return conn, nil
		}
		failures = append(failures, err)
		if ctx.Err() != nil || !allowsNextHost(err) {
			break
		}
	}
	return nil, errors.Join(failures...)
}

// allowsNextHost has libpq's rule: a host is passed over if it is out of reach, starting up, or of the wrong kind.
// A failure of TLS or of the login ends the search.
func allowsNextHost(err error) bool {
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return serverErr.Code == "57P03" // cannot_connect_now
	}
	_, unknownName := errors.AsType[*net.DNSError](err)
	return unknownName || errors.Is(err, errUnreachable) || errors.Is(err, errWrongKind) ||
		pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)
}

// fromURLVariable is false beside any flag, since the URL's password could go to a server that it was not meant for.
func (o Options) fromURLVariable() bool {
	return o.Database+o.Host+o.Port+o.User == "" && os.Getenv("DATABASE_URL") != ""
}

// connString puts the flags into the connection string. Like psql it accepts a database's bare name.
func (o Options) connString() (string, error) {
	connString := o.Database
	if o.fromURLVariable() {
		connString = os.Getenv("DATABASE_URL")
	}
	switch beforeKey, _, hasKey := strings.Cut(connString, "="); {
	case connString == "", dsn.IsURL(connString):
	case strings.Contains(beforeKey, ":"): // taken for a name, its password would be sent to the server
		return "", errors.New("a connection URL must start with postgres:// or postgresql://")
	case !hasKey:
		connString = dsn.With("", "dbname", connString)
	}
	given := dsn.Keys(connString)
	for _, flag := range []dsn.Setting{{Key: "host", Value: o.Host}, {Key: "port", Value: o.Port}, {Key: "user", Value: o.User}} {
		if _, ok := given[flag.Key]; !ok && flag.Value != "" {
			connString = dsn.With(connString, flag.Key, flag.Value)
		}
	}
	return connString, nil
}

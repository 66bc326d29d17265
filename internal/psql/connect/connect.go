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
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	_ "github.com/pgtext/pgtext/pgxtext" // lets pgtext wrap pgx
	_ "github.com/pgtext/pgtext/pqtext"  // and lib/pq
)

// Options are psql's connection flags, and a few more. The environment fills in what they leave out.
type Options struct {
	// Database is a URL, a key=value string or a database's name.
	Database string
	// Host, Port and User give way to the same keys in Database, as in psql.
	Host, Port, User string
	// TimeZone wins over every other source of that setting.
	TimeZone string
	// PQ chooses lib/pq rather than pgx.
	PQ bool

	// AskPassword, if set, is called at most once, when a server wants a password and there is none.
	AskPassword func(ctx context.Context, user string) (string, error)
	// OnNotice, if set, gets the server's notices, and warnings about the settings. Several connections may call it at once.
	OnNotice func(Notice)
}

// A Notice is a message that is not an error.
type Notice struct{ Severity, Message, Detail, Hint string }

// A DB is a pool of connections that pgtext wraps, and the means to abort them.
type DB struct {
	Pool      *sql.DB
	connector *connector
}

// Open reads the settings. It does not connect yet, so its errors are mistakes in them.
func Open(opts Options) (*DB, error) {
	connString, err := opts.connString()
	if err != nil {
		return nil, err
	}
	c := &connector{opts: opts}
	db, err := backend.OpenDB(pgtext.Wrap(c), connString)
	if err != nil {
		return nil, err
	}
	return &DB{db, c}, nil
}

// A connector is the driver that pgtext wraps, and also its only driver.Connector.
type connector struct {
	opts Options
	*settings
	opened  connections
	cancels cancelRequests

	choosing sync.Mutex
	chosen   *target // the first host that took a connection
}

// Open is never called, since there is an OpenConnector.
func (c *connector) Open(string) (driver.Conn, error) { return nil, errors.ErrUnsupported }

// OpenConnector gets the connection string without pgtext's own keys.
func (c *connector) OpenConnector(connString string) (_ driver.Connector, err error) {
	if c.settings, err = readSettings(connString, c.opts); err != nil {
		return nil, err
	}
	for _, t := range c.targets {
		t.config.DialFunc = c.cancels.track(t.config.DialFunc)
	}
	return c, nil
}

func (c *connector) Driver() driver.Driver { return c }

// Connect sends all connections to the host that took the first, since they may have to share a snapshot.
func (c *connector) Connect(ctx context.Context) (conn driver.Conn, err error) {
	ctx = context.WithValue(ctx, sessionKey{}, true)
	c.choosing.Lock()
	if t := c.chosen; t != nil {
		c.choosing.Unlock()
		conn, err = c.connectTo(ctx, t)
	} else {
		conn, err = c.chooseHost(ctx)
		c.choosing.Unlock()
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

// connString puts the flags into the connection string.
func (o Options) connString() (string, error) {
	connString, err := asConnString(o.Database)
	if err != nil {
		return "", err
	}
	given := dsn.Keys(connString)
	for _, flag := range []dsn.Setting{{Key: "host", Value: o.Host}, {Key: "port", Value: o.Port}, {Key: "user", Value: o.User}} {
		if _, ok := given[flag.Key]; !ok && flag.Value != "" {
			connString = dsn.With(connString, flag.Key, flag.Value)
		}
	}
	return connString, nil
}

func refused(key, why string) error { return fmt.Errorf("%s is not supported: %s", key, why) }

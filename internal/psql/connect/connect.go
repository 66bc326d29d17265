// Package connect reaches the database that psql would reach, with no less security, over pgx or lib/pq.
//
// pgx's Connect2 opens every connection, even one that lib/pq then takes over, so the two drivers cannot differ in where
// they go or in what they check. It chooses among the hosts, negotiates TLS and logs in. This package adds what libpq
// has and Connect2 lacks. Each of libpq's keys is honoured, harmless to ignore, or refused by name; keys.go lists them.
package connect

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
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
	// Taken is the result of TakeVariables.
	Taken map[string]string
	// Hurry, if set, is a context whose end closes every socket at once, even those of cancel requests.
	Hurry context.Context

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
	if opts.Hurry == nil {
		opts.Hurry = context.Background()
	}
	c := &connector{opts: opts}
	pool, err := backend.OpenDB(pgtext.Wrap(c), connString)
	if err != nil {
		return nil, err
	}
	aborted, done := context.WithCancel(context.Background())
	stopAbort := context.AfterFunc(ctx, func() {
		c.abort()
		done()
	})
	return &DB{Pool: pool, Aborted: aborted, stopAbort: stopAbort, connector: c}, nil
}

// IsDirect reports whether the connections lead straight to the server. A pooler's sessions may have other clients'
// settings. A pooler is known by the process ID that it gives at login, which is not that of the server's process.
func (db *DB) IsDirect(ctx context.Context) bool {
	rows, err := source.Ask(ctx, source.Of(db.Pool), "SELECT pg_catalog.pg_backend_pid()")
	if err != nil {
		return false
	}
	hasThatID := func(conn *pgconn.PgConn) bool { return fmt.Sprint(conn.PID()) == rows[0][0] }
	return slices.ContainsFunc(db.connector.sessions(), hasThatID)
}

// A connector is the driver that pgtext wraps, and also its only driver.Connector.
type connector struct {
	opts Options
	*settings
	pqCancels sync.RWMutex // each of lib/pq's cancel requests holds it for reading, so that Close can wait for them

	openedMu sync.Mutex
	opened   []*pgconn.PgConn

	choosing sync.Mutex // held while the first connection is being opened
	pinned   string     // a connection string that leads only to the first connection's address
	typed    string     // the password that the user has typed
}

func (c *connector) addSession(conn *pgconn.PgConn) {
	c.openedMu.Lock()
	defer c.openedMu.Unlock()
	c.opened = append(c.opened, conn)
}

func (c *connector) sessions() []*pgconn.PgConn {
	c.openedMu.Lock()
	defer c.openedMu.Unlock()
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

// Connect sends all connections to the address that took the first, since they may have to share a snapshot.
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	c.choosing.Lock()
	if c.pinned == "" {
		defer c.choosing.Unlock()
		conn, err := c.connectFirst(ctx)
		return conn, c.withoutMisplacedPassword(err)
	}
	c.choosing.Unlock()
	conn, err := c.newLogin(c.pinned).run(ctx)
	return conn, c.withoutMisplacedPassword(err)
}

// connectFirst lets pgx choose the host, and asks for a password if that host wants one.
func (c *connector) connectFirst(ctx context.Context) (driver.Conn, error) {
	l := c.newLogin(c.connString)
	conn, err := l.run(ctx)
	if errors.Is(err, errNoPassword) && c.opts.AskPassword != nil {
		c.typed, err = c.opts.AskPassword(ctx, l.host.User)
		if err != nil {
			return nil, err
		}
		l = c.newLogin(c.connString)
		conn, err = l.run(ctx)
	}
	if err != nil {
		return nil, withTLSFiles(err)
	}
	c.pinned = c.pinnedTo(l.host)
	return conn, nil
}

// fromURLVariable reports whether DATABASE_URL is used. Beside any flag it is not, since the flag could send the URL's
// password to a server that it was not meant for.
func (o Options) fromURLVariable() bool {
	return o.Database+o.Host+o.Port+o.User == "" && os.Getenv("DATABASE_URL") != ""
}

// connString puts the flags into the connection string. Like psql it accepts a database's bare name.
func (o Options) connString() (string, error) {
	connString := o.Database
	if o.fromURLVariable() {
		connString = os.Getenv("DATABASE_URL")
	}
	beforeKey, _, hasKey := strings.Cut(connString, "=")
	switch {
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

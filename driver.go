package pgtext

import (
	"context"
	"database/sql/driver"
	"io"
	"slices"
	"time"

	"github.com/pgtext/pgtext/internal/source"
)

var (
	_ driver.DriverContext = (*wrappedDriver)(nil)
	_ io.Closer            = (*connector)(nil)
)

// Wrap returns a driver that gives PostgreSQL's text for d's values, and takes pgtext's connection string keys.
//
// To wrap pgx or lib/pq, the program must import pgxtext or pqtext. Any other driver's values are encoded from their
// Go type and the column's type name. Put other wrappers outside this one: one inside hides the driver.
func Wrap(d driver.Driver, opts ...Option) driver.Driver {
	return &wrappedDriver{inner: d, opts: slices.Clone(opts)}
}

// WrapConnector is [Wrap] for a connector, to be opened with sql.OpenDB. Closing the DB closes c if it has a Close method.
func WrapConnector(c driver.Connector, opts ...Option) driver.Connector {
	return &connector{inner: c, opts: slices.Clone(opts)}
}

type wrappedDriver struct {
	inner driver.Driver
	opts  []Option
}

// ServesExports tells an export that pgtext wraps a DB, without a connection.
func (*wrappedDriver) ServesExports() {}

func (d *wrappedDriver) Open(name string) (driver.Conn, error) {
	opts, name, err := withDSN(d.opts, name)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	inner, err := d.inner.Open(name)
	if err != nil {
		config{}.with(opts).logOptions.ConnectFailed(context.Background(), start, err)
		return nil, err
	}
	return wrapConn(context.Background(), inner, opts)
}

func (d *wrappedDriver) OpenConnector(name string) (driver.Connector, error) {
	opts, name, err := withDSN(d.opts, name)
	if err != nil {
		return nil, err
	}
	var inner driver.Connector = nameConnector{d.inner, name}
	if opener, ok := d.inner.(driver.DriverContext); ok {
		inner, err = opener.OpenConnector(name)
		if err != nil {
			return nil, err
		}
	}
	return &connector{inner: inner, opts: opts, driver: d}, nil
}

// nameConnector is the connector of a driver that has none.
type nameConnector struct {
	driver driver.Driver
	name   string
}

func (c nameConnector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.name) }

func (c nameConnector) Driver() driver.Driver { return c.driver }

type connector struct {
	inner  driver.Connector
	opts   []Option
	driver driver.Driver // the one that made this connector, if any
}

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	start := time.Now()
	inner, err := source.Connect(ctx, c.inner)
	if err != nil {
		setTags(requestOf(ctx).tags, "")
		config{}.with(c.opts).logOptions.ConnectFailed(ctx, start, err)
		return nil, err
	}
	return wrapConn(ctx, inner, c.opts)
}

func (c *connector) Driver() driver.Driver {
	if c.driver != nil {
		return c.driver
	}
	return Wrap(c.inner.Driver(), c.opts...)
}

func (c *connector) Close() error {
	if closer, ok := c.inner.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

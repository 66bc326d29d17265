// Package pgxwire runs one query on one pgx connection, and gives its rows as the server sent them.
// It is the source of exports over pgx, for database/sql (package pgxtext) and for native pgx (package pgxexport).
//
// A query enters in runner.go, is planned in query.go, and is read straight from the socket in rows.go. Where that
// cannot be done, as in pgx's simple_protocol mode, pgx reads it, in pgxrows.go.
package pgxwire

import (
	"context"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/session/memo"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/textcodec"
)

// A Conn is a pgx connection, and what has been learnt about the server behind it.
type Conn struct {
	// Mode is the connection's default.
	Mode  pgx.QueryExecMode
	Zones session.Zones

	conn   *pgx.Conn
	pg     *pgconn.PgConn
	tracer pgx.QueryTracer
	// mayReadSocket says that results may be read from the socket, without pgx.
	mayReadSocket bool
	style         styleSetting
	relay         relay
	small         memo.Map[uint64, bool] // by sizeKey
}

// connKey keeps the Conn on pgx's connection, which a pool lends to one user after another.
const connKey = "github.com/pgtext/pgtext/internal/source/pgxwire"

// Of returns the Conn for a pgx connection.
func Of(conn *pgx.Conn) *Conn {
	data := conn.PgConn().CustomData()
	if c, ok := data[connKey].(*Conn); ok {
		return c
	}
	config := conn.Config()
	c := &Conn{Mode: config.DefaultQueryExecMode, conn: conn, pg: conn.PgConn(), tracer: config.Tracer}
	c.mayReadSocket = hasPlainFrontend(config) && relayWorks()
	if data != nil {
		data[connKey] = c
	}
	return c
}

// hasPlainFrontend reports whether the application has left alone how pgx reads messages.
func hasPlainFrontend(config *pgx.ConnConfig) bool {
	build := config.BuildFrontend
	maxLength := config.MaxProtocolMessageBodyLen
	if options := config.Connect2Options; options != nil {
		build = options.BuildFrontend
		maxLength = options.MaxProtocolMessageBodyLen
		if build == nil {
			build = pgproto3.NewFrontend
		}
	}
	return maxLength == 0 && reflect.ValueOf(build).Pointer() == reflect.ValueOf(pgproto3.NewFrontend).Pointer()
}

// checkFree returns pgconn's error for a closed or busy connection, or an ended context. An empty pipeline sends nothing.
func (c *Conn) checkFree(ctx context.Context) error { return c.pg.StartPipeline(ctx).Close() }

// takeSocket reports whether the next result can be read from the socket, which needs pgconn to hold none of its bytes.
func (c *Conn) takeSocket(ctx context.Context) (bool, error) {
	if !c.mayReadSocket {
		return false, nil
	}
	if err := c.checkFree(ctx); err != nil {
		return false, err
	}
	err := c.pg.SyncConn(ctx)
	if err != nil && !c.pg.IsClosed() && ctx.Err() == nil {
		// After each write that is slow to return, pgconn leaves a goroutine reading. If all writes are, as through
		// some tunnels, it never lets go of the socket. Finding that out takes ten round trips, so it is done once.
		c.mayReadSocket = false
		return false, nil
	}
	return err == nil, err
}

// Pipelines reports whether a Query may be Several. A tracer is to see each statement by itself.
func (c *Conn) Pipelines() bool {
	return c.mayReadSocket && c.Mode != pgx.QueryExecModeSimpleProtocol && c.tracer == nil
}

// Idle implements session.Conn.
func (c *Conn) Idle() bool { return !c.pg.IsClosed() && c.pg.TxStatus() == 'I' }

// Ask implements session.Conn. It uses the simple protocol, which every pooler takes, and goes around pgx's tracer and
// statement cache.
func (c *Conn) Ask(ctx context.Context, sql string) ([]string, error) {
	return readTexts(c.pg.Exec(ctx, sql))
}

// readTexts returns the values of all the results, row after row.
func readTexts(reader *pgconn.MultiResultReader) (values []string, _ error) {
	results, err := reader.ReadAll()
	for _, result := range results {
		for _, row := range result.Rows {
			values = appendTexts(values, row)
		}
	}
	return values, err
}

func appendTexts(texts []string, values [][]byte) []string {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

// A styleSetting remembers how the DateStyle that the server last reported was read.
type styleSetting struct {
	reported string
	settings column.Settings
}

// DateStyle returns settings that know the session's DateStyle, if it can be told. mayAsk allows a query for it.
func (c *Conn) DateStyle(ctx context.Context, mayAsk bool) (s column.Settings, _ error) {
	reported := c.pg.ParameterStatus("DateStyle")
	if reported == c.style.reported {
		return c.style.settings, nil
	}
	style, err := textcodec.ParseDateStyle(reported)
	if err != nil {
		// A pooler reports a startup parameter as the client spelled it, perhaps without the order.
		if !mayAsk {
			return s, nil
		}
		shown, askErr := c.Ask(ctx, "SHOW DateStyle")
		if askErr != nil {
			return s, askErr
		}
		style, err = textcodec.ParseDateStyle(strings.Join(shown, ""))
	}
	if err == nil {
		s = column.Settings{Known: column.DateStyle, Style: style}
	}
	c.style = styleSetting{reported, s}
	return s, nil
}

// AddZone adds the session's zone to s, if the client's rules for it are the server's. mayAsk allows a query to check.
func (c *Conn) AddZone(ctx context.Context, s *column.Settings, mayAsk bool) (err error) {
	if s.Known&column.DateStyle == 0 {
		return nil
	}
	if name := c.pg.ParameterStatus("TimeZone"); mayAsk {
		s.Zone, err = c.Zones.Check(ctx, c, name, s.Style)
	} else {
		s.Zone, _ = c.Zones.Known(name, s.Style)
	}
	if s.Zone != nil {
		s.Known |= column.TimeZone
	}
	return err
}

// Cancelling implements source.Stopper. pgx sends a cancel request in the background when it gives up on a connection.
func (c *Conn) Cancelling() <-chan struct{} {
	if !c.pg.IsClosed() {
		return nil
	}
	return c.pg.CleanupDone()
}

// close closes the connection, and waits for any cancel request, for Grace at most.
func (c *Conn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), source.Grace)
	defer cancel()
	c.closeWithin(ctx)
}

func (c *Conn) closeWithin(ctx context.Context) {
	_ = c.pg.Close(ctx) // the export has an error to report
	select {
	case <-c.pg.CleanupDone():
	case <-ctx.Done():
	}
}

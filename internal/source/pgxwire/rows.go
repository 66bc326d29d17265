package pgxwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// directRows reads a result from the socket itself. Going through pgx would cost several calls for each row and a
// wake-up for each 8 kB, which together take longer than encoding the rows does.
type directRows struct {
	*plan
	conn     *Conn
	ctx      context.Context
	reader   *reader
	traceEnd func(pgconn.CommandTag, error)

	stopWatching func()
	busy         *pgconn.Pipeline // set between calls, so that pgx refuses other queries
	described    bool             // the server has told the columns, or that there are none
	ready        bool             // the server has finished, and takes the next query
	released     bool
	err          error
}

func (c *Conn) readDirectly(ctx context.Context, p *plan, traceEnd func(pgconn.CommandTag, error)) (source.DriverRows, error) {
	var params pgx.ExtendedQueryBuilder
	parse, err := c.bind(&params, p)
	if err == nil {
		err = c.makeReady(ctx)
	}
	if err != nil {
		traceEnd(pgconn.CommandTag{}, err)
		return nil, err
	}

	r := &directRows{plan: p, conn: c, ctx: ctx, reader: newReader(paced(c.pg.Conn())), traceEnd: traceEnd}
	r.watchContext()
	defer func() {
		if r.busy == nil { // after an error, or a panic in the application's handler for notices
			r.Close()
		}
	}()
	frontend := c.pg.Frontend()
	frontend.SendParse(parse)
	frontend.SendBind(&pgproto3.Bind{ParameterFormatCodes: params.ParamFormats, Parameters: params.ParamValues, ResultFormatCodes: p.formats})
	frontend.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	frontend.SendExecute(&pgproto3.Execute{})
	frontend.SendSync(&pgproto3.Sync{})
	if err := frontend.Flush(); err != nil {
		r.fail(err)
	}
	for !r.described && r.err == nil && !r.ready {
		r.receive()
	}
	if r.err = cmp.Or(r.err, p.checkColumns()); r.err != nil {
		return nil, r.err
	}
	r.markBusy()
	return r, nil
}

// bind encodes the arguments as pgx does in the query's mode.
func (c *Conn) bind(params *pgx.ExtendedQueryBuilder, p *plan) (*pgproto3.Parse, error) {
	parse, args := &pgproto3.Parse{Query: p.query.SQL}, p.query.Args
	if !p.opts.Describes() {
		return parse, params.Build(c.conn.TypeMap(), nil, args)
	}
	if parse.ParameterOIDs = p.description.ParamOIDs; len(parse.ParameterOIDs) != len(args) {
		return nil, fmt.Errorf("expected %d arguments, got %d", len(parse.ParameterOIDs), len(args))
	}
	return parse, params.Build(c.conn.TypeMap(), p.description, args)
}

// makeReady makes sure that the connection is free, and that pgconn holds none of the socket's bytes.
func (c *Conn) makeReady(ctx context.Context) error {
	// An empty pipeline sends nothing, but has pgconn's errors for a closed or busy connection and an ended context.
	if err := c.pg.StartPipeline(ctx).Close(); err != nil {
		return err
	}
	return c.pg.SyncConn(ctx)
}

// watchContext makes the end of the context interrupt a read or a write.
func (r *directRows) watchContext() {
	socket, interrupted := r.conn.pg.Conn(), make(chan struct{})
	stop := context.AfterFunc(r.ctx, func() {
		_ = socket.SetDeadline(time.Now()) // it fails only on a closed socket, which interrupts too
		close(interrupted)
	})
	r.stopWatching = func() {
		if !stop() {
			<-interrupted
			_ = socket.SetDeadline(time.Time{})
		}
	}
}

func (r *directRows) markBusy() { r.busy = r.conn.pg.StartPipeline(context.Background()) }

func (r *directRows) markFree() {
	if r.busy != nil {
		_ = r.busy.Close() // it is empty
		r.busy = nil
	}
}

func (r *directRows) Result() *source.Result { return &r.result }

func (r *directRows) Next() (*column.Batch, error) {
	r.markFree()
	batch := &r.reader.batch
	batch.Reset()
	if !r.released {
		r.fail(r.ctx.Err())
	}
	for r.err == nil && !r.ready {
		r.fail(r.reader.takeRows(len(r.result.Columns)))
		if r.err == nil && batch.Len() > 0 {
			r.markBusy()
			return batch, nil
		}
		if r.err == nil {
			r.receive()
		}
	}
	r.Release()
	return nil, cmp.Or(r.err, io.EOF)
}

// receive waits for one message. After an error of the server's it goes on until the server is ready again, so that
// the connection can be kept.
func (r *directRows) receive() {
	var serverErr error
	for r.err == nil {
		message, err := r.reader.next()
		switch {
		case err != nil:
		case message[0] == dataRowType && r.described && serverErr == nil:
			err = r.reader.addRow(message, len(r.result.Columns))
		default:
			err = r.conn.relay.pass(r.conn.pg, message, func(m pgproto3.BackendMessage) {
				if response, ok := m.(*pgproto3.ErrorResponse); ok {
					serverErr = pgconn.ErrorResponseToPgError(response)
				}
				r.note(m)
			})
		}
		if serverErr == nil || err != nil || r.ready {
			r.fail(cmp.Or(serverErr, err))
			return
		}
	}
}

func (r *directRows) note(message pgproto3.BackendMessage) {
	switch m := message.(type) {
	case *pgproto3.RowDescription:
		r.described = true
		r.result.Columns = make([]column.Column, 0, len(m.Fields))
		for _, f := range m.Fields {
			r.addColumn(string(f.Name), f.DataTypeOID, f.TypeModifier, f.Format)
		}
	case *pgproto3.NoData:
		r.described, r.result.NoResult = true, true
	case *pgproto3.CommandComplete:
		r.setTag(string(m.CommandTag))
	case *pgproto3.ReadyForQuery:
		r.ready = true
	case *pgproto3.CopyInResponse, *pgproto3.CopyBothResponse:
		r.fail(errors.New("export: the statement waits for rows, and returns none"))
	case *pgproto3.DataRow, *pgproto3.PortalSuspended:
		r.fail(errMalformed)
	}
}

// fail keeps the first error. The statement has been sent, so the error must not say that it is safe to retry.
func (r *directRows) fail(err error) {
	if err == nil || r.err != nil {
		return
	}
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		r.err = server
	} else if r.err = cmp.Or(r.ctx.Err(), err); pgconn.SafeToRetry(r.err) {
		r.err = errors.New(r.err.Error())
	}
}

// Release implements source.DriverRows.
func (r *directRows) Release() {
	if r.released {
		return
	}
	r.released = true
	r.markFree()
	if !r.ready {
		r.fail(errors.New("export: the rows were closed before their end"))
	}
	whole := r.ready && r.passTheRest()
	r.stopWatching()
	if !whole {
		r.conn.abandon()
	}
	if r.err != nil {
		r.result.Tag = ""
	}
	r.traceEnd(pgconn.NewCommandTag(r.result.Tag), r.err)
}

// passTheRest gives pgconn what came behind the result, such as a notification, and reports whether that went well.
func (r *directRows) passTheRest() bool {
	for len(r.reader.unread) > 0 {
		message, err := r.reader.next()
		if err != nil || r.conn.relay.pass(r.conn.pg, message, func(pgproto3.BackendMessage) {}) != nil {
			return false
		}
	}
	return true
}

func (r *directRows) Close() {
	r.Release()
	if r.reader != nil {
		r.reader.free()
		r.reader = nil
	}
}

// abandon ends the statement and the connection. Closing alone would leave the server at work until it next sends.
func (c *Conn) abandon() {
	if c.pg.IsClosed() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), source.Grace)
	defer cancel()
	// The export has failed already, and has that error to report.
	_ = c.pg.CancelRequest(ctx)
	_ = c.pg.Close(ctx)
}

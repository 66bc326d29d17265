package pgxwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/source/pgwire"
)

// directRows reads a result from the socket itself. pgx reads 8 kB at a time and makes several calls for each row.
// Even with its Frontend.ReceiveRaw, an export takes 20 to 60% more of the client's CPU that way.
type directRows struct {
	*plan
	ctx    context.Context
	reader *pgwire.Reader

	stopWatching func()
	writing      sync.WaitGroup
	busy         *pgconn.Pipeline // set between calls, so that pgx refuses other queries
	described    bool             // the server has told the columns, or that there are none
	complete     bool             // it has sent the last row
	ending       []string         // the values that came after that
	ready        bool             // it has finished, and takes the next query
	released     bool
	err          error
}

func (p *plan) readDirectly(ctx context.Context) (source.DriverRows, error) {
	messages, err := p.messages()
	if err != nil {
		p.release()
		return nil, err
	}

	socket := p.conn.pg.Conn()
	r := &directRows{plan: p, ctx: ctx, reader: pgwire.NewReader(pgwire.Paced(socket, socket))}
	r.watchContext()
	defer func() {
		if r.busy == nil { // after an error, or a panic in the application's handler for notices
			r.Close()
		}
	}()
	if len(messages) <= smallWrite {
		_, err = socket.Write(messages)
		r.fail(err)
	} else {
		// The server may send notices before it has read them all, and read no more until those are taken.
		r.writing.Go(func() { _, _ = socket.Write(messages) }) // a broken socket fails the read too
	}
	for !r.described && r.err == nil && !r.ready {
		r.receive()
	}
	if r.err != nil {
		return nil, r.err
	}
	r.markBusy()
	return r, nil
}

// smallWrite is what any socket takes without waiting for the other end.
const smallWrite = 4 << 10

// messages returns all that is sent for the query. Its arguments are encoded as pgx does in the query's mode.
func (p *plan) messages() (buf []byte, err error) {
	if p.Query.Several {
		return (&pgproto3.Query{String: p.Query.SQL}).Encode(nil)
	}
	parse := &pgproto3.Parse{Query: p.Query.SQL}
	args := p.Query.Args
	var description *pgconn.StatementDescription
	if p.opts.Describes() {
		description = p.description
		parse.ParameterOIDs = description.ParamOIDs
		if len(description.ParamOIDs) != len(args) {
			return nil, fmt.Errorf("expected %d arguments, got %d", len(description.ParamOIDs), len(args))
		}
	}
	var params pgx.ExtendedQueryBuilder
	err = params.Build(p.conn.conn.TypeMap(), description, args)

	buf = make([]byte, 0, 512)
	add := func(messages ...pgproto3.FrontendMessage) {
		for i := 0; i < len(messages) && err == nil; i++ {
			buf, err = messages[i].Encode(buf)
		}
	}
	if p.ReadOnly {
		add(&pgproto3.Parse{Query: source.Begin}, &pgproto3.Bind{}, &pgproto3.Execute{})
	}
	add(parse, &pgproto3.Bind{ParameterFormatCodes: params.ParamFormats, Parameters: params.ParamValues, ResultFormatCodes: p.formats()},
		&pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{})
	for _, sql := range p.Ending() {
		add(&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{})
	}
	add(&pgproto3.Sync{})
	return buf, err
}

// watchContext makes the end of the context interrupt a read or a write.
func (r *directRows) watchContext() {
	socket := r.conn.pg.Conn()
	interrupted := make(chan struct{})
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

func (r *directRows) Next() (*column.Batch, error) {
	r.markFree()
	batch := &r.reader.Batch
	batch.Reset()
	if !r.released {
		r.fail(r.ctx.Err())
	}
	wasDescribed := r.described
	for r.err == nil && !r.ready {
		// If the Query is Several, an empty batch marks the end of one result and the start of the next.
		between := r.described != wasDescribed
		if r.described && !r.complete && !between {
			r.fail(r.reader.TakeRows(len(r.Columns)))
		}
		if r.err == nil && (batch.Len() > 0 || between) {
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
		message, err := r.reader.Next()
		switch {
		case err != nil:
		case message[0] == pgwire.DataRow && r.described && !r.complete && serverErr == nil:
			err = r.reader.AddRow(message, len(r.Columns))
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
		fields := make([]source.Field, len(m.Fields))
		for i, f := range m.Fields {
			fields[i] = source.Field{Name: string(f.Name), OID: f.DataTypeOID, Modifier: f.TypeModifier, Binary: f.Format == pgx.BinaryFormatCode}
		}
		r.described = true
		r.fail(r.SetColumns(fields))
	case *pgproto3.NoData:
		r.described = true
		r.Result().NoResult = true
	case *pgproto3.CommandComplete:
		if r.Query.Several {
			r.described = false
			r.Columns = nil
		} else if r.described && !r.complete {
			r.complete = true
			r.SetTag(string(m.CommandTag))
		}
	case *pgproto3.DataRow:
		r.ending = appendTexts(r.ending, m.Values)
		if !r.complete {
			r.fail(pgwire.ErrMalformed)
		}
	case *pgproto3.ReadyForQuery:
		r.ready = true
	case *pgproto3.CopyInResponse, *pgproto3.CopyBothResponse:
		r.fail(errors.New("export: the statement waits for rows, and returns none"))
	case *pgproto3.PortalSuspended:
		r.fail(pgwire.ErrMalformed)
	}
}

// fail keeps the first error. The statement has been sent, so the error must not say that it is safe to retry.
func (r *directRows) fail(err error) {
	if err == nil || r.err != nil {
		return
	}
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		r.err = r.Failed(server)
		return
	}
	r.err = cmp.Or(r.ctx.Err(), err)
	if pgconn.SafeToRetry(r.err) {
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
	// An export that gives up need not lose the connection if the rest of the answer has arrived.
	arrived := r.ready
	if !arrived && r.err == nil && r.reader.BufferedEnds() > 0 {
		arrived = true
		r.reader.KeepBatch() // another goroutine may still be encoding it
	}
	if !r.ready {
		r.fail(source.ErrClosedEarly)
	}
	r.fail(r.Finish(r.ending))
	r.noteSize(r.reader.Received, r.err == nil)
	whole := arrived && r.passTheRest()
	r.stopWatching()
	if !whole {
		_ = r.conn.pg.Conn().SetWriteDeadline(time.Now()) // it fails only on a closed socket, which ends the write too
		r.writing.Wait()
		_ = r.conn.pg.Conn().SetWriteDeadline(time.Time{})
		r.conn.abandon()
	}
	r.release()
}

// passTheRest gives pgconn what is left in the buffer, such as a notification, and reports whether that went well.
func (r *directRows) passTheRest() bool {
	for r.reader.Buffered() > 0 {
		message, err := r.reader.Next()
		if err != nil || r.conn.relay.pass(r.conn.pg, message, func(pgproto3.BackendMessage) {}) != nil {
			return false
		}
	}
	return true
}

func (r *directRows) Close() {
	r.Release()
	if r.reader != nil {
		r.reader.Free()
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

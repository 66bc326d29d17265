package pgxwire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/source"
)

// pgxRows has pgx run a query, and copies its rows into batches. It serves what directRows cannot: the simple protocol,
// for which only pgx can put arguments into SQL; a statement's name, which only pgx knows; and a socket that pgtext
// may not read.
type pgxRows struct {
	*plan
	rows    pgx.Rows
	results pgx.BatchResults // nil unless the statement is in a batch
	end     func() error     // runs the plan's Ending
	cancel  func()           // nil once the connection has been released

	pending bool // a row has been read, and is not in a batch yet
	batch   column.Batch
	err     error
}

func (p *plan) readThroughPgx(ctx context.Context, batched bool) (source.DriverRows, error) {
	r := &pgxRows{plan: p}
	ctx, r.cancel = context.WithCancel(ctx)
	switch {
	case p.opts.Mode == pgx.QueryExecModeSimpleProtocol && mayGiveSecondResult(p.Query.SQL):
		r.err = source.ErrSeveralResults // pgx would drop all but the first
	case batched:
		r.err = r.sendBatch(ctx)
	default:
		r.err = r.send(ctx)
	}
	if r.err == nil {
		r.pending = r.rows.Next() // the columns and most errors come with the first row
		fields := r.rows.FieldDescriptions()
		// pgx does not tell a result of no columns and no rows from none. CREATE TABLE AS can have the same tag, too.
		emptySelect := r.rows.CommandTag().String() == "SELECT 0" && !mayBeStatementName(p.Query.SQL)
		p.Result().NoResult = !r.pending && len(fields) == 0 && !emptySelect
		r.err = r.rows.Err()
		if r.err == nil {
			r.err = p.SetColumns(fieldsOf(fields))
		}
	}
	if r.err != nil {
		r.Close()
		return nil, p.Failed(r.err)
	}
	return r, nil
}

func (r *pgxRows) send(ctx context.Context) (err error) {
	sql := r.Query.SQL
	mode := r.opts.Mode
	if !mayBeStatementName(sql) {
		sql = UnlikePrepared(sql)
	}
	switch {
	case mode == pgx.QueryExecModeCacheStatement:
		mode = pgx.QueryExecModeDescribeExec // it keeps nothing
	case mode == pgx.QueryExecModeCacheDescribe && r.description != nil && len(r.description.ParamOIDs) > 0:
		// This mode is for poolers, behind which DescribeExec could run another client's statement. It parses afresh,
		// and keeps only the parameters' types. With those in the SQL, its cache cannot give older ones.
		sql += fmt.Sprint("\n-- ", r.description.ParamOIDs)
	}
	formats := pgx.QueryResultFormats(r.formats())
	if len(formats) == 0 {
		formats = pgx.QueryResultFormats{pgx.TextFormatCode} // or pgx would choose
	}
	if r.ReadOnly {
		if _, err := r.conn.Ask(ctx, source.Begin+"; "+source.LiftIdleTimeout); err != nil {
			return err
		}
	}
	r.end = func() error { return r.End(ctx, r.conn) }
	r.rows, err = r.conn.conn.Query(ctx, sql, append([]any{mode, formats}, r.Query.Args...)...)
	return err
}

// sendBatch sends the statement and its transaction as one message of the simple protocol.
func (r *pgxRows) sendBatch(ctx context.Context) error {
	var batch pgx.Batch
	batch.Queue(source.Begin)
	batch.Queue(r.Query.SQL, r.Query.Args...)
	batch.Queue(strings.Join(r.Ending(), "; "))
	results := r.conn.conn.SendBatch(ctx, &batch)
	r.results = results
	r.end = func() error {
		var values []string
		rows, _ := results.Query() // Err has the error
		for rows.Next() {
			values = appendTexts(values, rows.RawValues())
		}
		return cmp.Or(rows.Err(), results.Close(), r.Finish(values))
	}
	_, err := results.Exec()
	if err == nil {
		r.rows, err = results.Query()
	}
	if server, ok := errors.AsType[*pgconn.PgError](err); ok { // pgx puts a line break and a semicolon after Begin
		server.Position = max(0, server.Position-int32(len(source.Begin+"\n;")))
	}
	return err
}

func (r *pgxRows) Next() (*column.Batch, error) {
	r.batch.Reset()
	if r.cancel == nil {
		return nil, cmp.Or(r.err, io.EOF)
	}
	for r.pending && !r.batch.Full() {
		values := r.rows.RawValues()
		if len(values) != len(r.Columns) {
			return nil, errors.New("pgtext: a row does not have the columns that the statement was described with")
		}
		r.batch.Add(values)
		for i, value := range r.batch.Large {
			r.batch.Large[i] = bytes.Clone(value) // pgx may reuse its memory for the next row
		}
		clear(values) // the connection keeps this slice, and through it the last row, however large
		r.pending = r.rows.Next()
	}
	r.err = r.rows.Err()
	if r.err == nil && r.batch.Len() > 0 {
		return &r.batch, nil
	}
	if r.err == nil {
		r.SetTag(r.rows.CommandTag().String())
		r.err = r.end()
	}
	r.end = nil
	r.Release()
	return nil, cmp.Or(r.Failed(r.err), io.EOF)
}

// Release implements source.DriverRows.
func (r *pgxRows) Release() {
	if r.cancel == nil {
		return
	}
	if servererror.Code(r.err) == "" {
		r.cancel() // first, or pgx would read all that is left
	}
	if r.rows != nil {
		r.rows.Close()
	}
	if r.results != nil {
		_ = r.results.Close() // r.err has the first error
	}
	r.cancel()
	r.cancel = nil
	if r.end != nil {
		r.err = cmp.Or(r.err, source.ErrClosedEarly)
	}
	r.release()
}

func (r *pgxRows) Close() { r.Release() }

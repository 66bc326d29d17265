package pgxwire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// pgxRows has pgx run a query, and copies its rows into batches. It serves what directRows cannot: the simple protocol,
// for which only pgx can put arguments into SQL; a statement's name, which only pgx knows; and a Frontend of the
// application's own.
type pgxRows struct {
	*plan
	conn   *Conn
	rows   pgx.Rows
	cancel context.CancelFunc

	pending bool // a row has been read, and is not in a batch yet
	batch   column.Batch
}

func (c *Conn) readThroughPgx(ctx context.Context, p *plan) (source.DriverRows, error) {
	sql, mode := p.query.SQL, p.opts.Mode
	if mode == pgx.QueryExecModeSimpleProtocol && mayGiveSecondResult(sql) {
		return nil, source.ErrSeveralResults // pgx would drop all but the first
	}
	if !mayBeStatementName(sql) {
		sql = UnlikePrepared(sql)
	}
	switch {
	case mode == pgx.QueryExecModeCacheStatement:
		mode = pgx.QueryExecModeDescribeExec // it keeps nothing
	case mode == pgx.QueryExecModeCacheDescribe && p.description != nil && len(p.description.ParamOIDs) > 0:
		// This mode is for poolers, behind which DescribeExec could run another client's statement. It parses afresh,
		// and keeps only the parameters' types. With those in the SQL, its cache cannot give older ones.
		sql += fmt.Sprint("\n-- ", p.description.ParamOIDs)
	}
	formats := pgx.QueryResultFormats{pgx.TextFormatCode}
	if len(p.formats) > 0 {
		formats = p.formats
	}

	ctx, cancel := context.WithCancel(ctx)
	rows, err := c.conn.Query(ctx, sql, append([]any{mode, formats}, p.query.Args...)...)
	r := &pgxRows{plan: p, conn: c, rows: rows, cancel: cancel}
	if err == nil {
		r.pending = rows.Next() // the columns and most errors come with the first row
		for _, f := range rows.FieldDescriptions() {
			p.addColumn(f.Name, f.DataTypeOID, f.TypeModifier, f.Format)
		}
		// pgx does not tell a result of no columns and no rows from none. CREATE TABLE AS can have the same tag, too.
		emptySelect := rows.CommandTag().String() == "SELECT 0" && !mayBeStatementName(sql)
		p.result.NoResult = !r.pending && len(p.result.Columns) == 0 && !emptySelect
		err = cmp.Or(rows.Err(), p.checkColumns())
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *pgxRows) Result() *source.Result { return &r.result }

func (r *pgxRows) Next() (*column.Batch, error) {
	r.batch.Reset()
	for ; r.pending && !r.batch.Full(); r.pending = r.rows.Next() {
		values := r.rows.RawValues()
		if len(values) != len(r.result.Columns) {
			return nil, errors.New("pgtext: a row does not have the columns that the statement was described with")
		}
		r.batch.Add(values)
		for i, value := range r.batch.Large {
			r.batch.Large[i] = bytes.Clone(value) // pgx may reuse its memory for the next row
		}
		clear(values) // the connection keeps this slice, and through it the last row, however large
	}
	if err := r.rows.Err(); err != nil {
		return nil, err
	}
	if r.batch.Len() > 0 {
		return &r.batch, nil
	}
	r.setTag(r.rows.CommandTag().String())
	return nil, io.EOF
}

// Release implements source.DriverRows.
func (r *pgxRows) Release() {
	r.cancel() // first, or pgx would read all that is left
	r.rows.Close()
	r.conn.AwaitCancel()
}

func (r *pgxRows) Close() { r.Release() }

package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// exportRows turns lib/pq's rows into batches of wire values.
type exportRows struct {
	exportPlan
	session     *pqSession
	ctx         context.Context
	cancel      context.CancelFunc
	stopCutting func()

	inner    driver.Rows
	row      []driver.Value // what inner fills
	cells    []driver.Value // the part of row that is the result's columns
	fromJSON []int          // the columns that are taken from the server's JSON of the row
	finished bool           // the server has nothing more to send
	released bool
	err      error // it is returned after the rows that came before it, which the log counts

	batch    column.Batch
	count    int64 // of the rows in earlier batches
	headroom *headroom
}

func (r *exportRows) start() (err error) {
	call := r.call
	if r.list != "" {
		call.SQL = r.statement.Select(r.list, r.renamed)
	}
	// lib/pq takes results in binary only for a query that has arguments, or is prepared. A prepared one would wait for
	// ever on a stalled network once it is cancelled, so the query is given an argument.
	if r.query.OwnSelect && r.list != "" && len(call.Args) == 0 {
		call.SQL, call.Args = call.SQL+" WHERE $1", []driver.NamedValue{{Ordinal: 1, Value: true}}
	}
	if r.inner, err = backend.Query(r.ctx, r.session.conn, call); err != nil {
		// database/sql would run the statement again, though it may have committed. A connection that was dead already
		// has failed in readSettings, where trying another is safe.
		if errors.Is(err, driver.ErrBadConn) && r.query.CheckEncoding != nil {
			return errLostConnection
		}
		if r.list != "" {
			return inStatement(err, r.statement, r.list, r.renamed)
		}
		return err
	}
	r.finished = false

	columns := columnsOf(r.inner, r.settings)
	r.row = make([]driver.Value, len(columns))
	r.cells = r.row
	if r.wholeRowJSON {
		columns, r.cells = columns[1:], r.row[1:]
	}
	for i := range columns {
		c := &columns[i]
		c.Binary, c.Modifier = r.isMadeBinary(c.Type), -1
		if i < len(r.typeNames) {
			c.TypeName = r.typeNames[i]
		}
		if r.converted != nil {
			if c.Name = r.converted[i].Name; r.converted[i].Type != nil {
				c.Encoder = r.converted[i].Encoder
			}
		}
		if r.wholeRowJSON && r.needsServerJSON(&c.Encoder) {
			c.Encoder, r.fromJSON = column.Encoder{Type: column.JSON}, append(r.fromJSON, i)
		}
	}
	if r.result.Columns = columns; r.query.JSON {
		return source.CheckJSON(columns)
	}
	return nil
}

func (r *exportRows) Result() *source.Result { return &r.result }

func (r *exportRows) Next() (*column.Batch, error) {
	if r.count += int64(r.batch.Len()); r.count >= rowsBeforeHeadroom && r.headroom == nil {
		r.headroom = takeHeadroom()
	}
	r.batch.Reset()
	for r.err == nil && !r.finished && !r.batch.Full() {
		if err := r.inner.Next(r.row); err == nil {
			r.err = r.addRow()
		} else {
			r.err = r.end(err)
		}
	}
	if r.batch.Len() == 0 {
		return nil, cmp.Or(r.err, io.EOF)
	}
	return &r.batch, nil
}

// end is given what lib/pq returned in place of a row. It returns nil if that was the result's proper end.
func (r *exportRows) end(err error) error {
	if err != io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection
		_, r.finished = errors.AsType[*pq.Error](err)
		return err
	}
	if sets, ok := r.inner.(driver.RowsNextResultSet); ok && sets.HasNextResultSet() {
		return source.ErrSeveralResults
	}
	r.finished = true
	if done, ok := r.inner.(finished); ok {
		r.result.Tag = tagOf(done)
	}
	if r.list != "" {
		r.result.Tag = r.statement.Tag(r.result.Tag)
	}
	r.result.NoResult = r.inner.Columns() == nil // a result of no columns has an empty list
	return nil
}

// Release implements source.DriverRows. Any error has been reported by Next, or comes after the export has failed.
func (r *exportRows) Release() {
	if r.released {
		return
	}
	r.released = true
	if !r.finished {
		r.cancel() // first, or lib/pq would read all that is left
	}
	if r.inner != nil {
		_ = r.inner.Close()
	}
	r.stopCutting()
	r.cancel()
}

func (r *exportRows) Close() {
	r.Release()
	r.inner, r.row, r.cells, r.batch, r.headroom = nil, nil, nil, column.Batch{}, nil
}

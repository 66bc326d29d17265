package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// exportRows turns lib/pq's rows into batches of wire values.
type exportRows struct {
	source.Plan
	args        []driver.NamedValue
	nested      bool
	session     *pqSession
	ctx         context.Context
	cancel      context.CancelFunc
	stopCutting func()

	inner    driver.Rows
	row      []driver.Value // what inner fills
	finished bool           // the server has nothing more to send
	ended    bool           // the statements after the query have succeeded
	released bool
	err      error // it is returned after the rows that came before it, which the log counts

	batch    column.Batch
	count    int64 // of the rows in earlier batches
	headroom *headroom
}

func (r *exportRows) Next() (*column.Batch, error) {
	if r.count += int64(r.batch.Len()); r.count >= rowsBeforeHeadroom && r.headroom == nil {
		r.headroom = takeHeadroom()
	}
	r.batch.Reset()
	for r.err == nil && !r.finished && !r.batch.Full() {
		if err := r.inner.Next(r.row); err == nil {
			r.addRow()
		} else {
			r.err = r.Failed(r.end(err))
		}
	}
	if r.batch.Len() == 0 {
		return nil, cmp.Or(r.err, io.EOF)
	}
	return &r.batch, nil
}

// end is given what lib/pq returned in place of a row. It returns nil if that was the result's proper end.
func (r *exportRows) end(err error) error {
	if !source.AtEnd(err) {
		_, r.finished = errors.AsType[*pq.Error](err)
		return err
	}
	if sets, ok := r.inner.(driver.RowsNextResultSet); ok && sets.HasNextResultSet() {
		return source.ErrSeveralResults
	}
	r.finished = true
	if done, ok := r.inner.(finished); ok {
		r.SetTag(tagOf(done))
	}
	r.Result().NoResult = r.inner.Columns() == nil // a result of no columns has an empty list
	err = r.End(context.WithoutCancel(r.ctx), r.session)
	r.ended = err == nil
	return err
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
	if r.ReadOnly && !r.ended {
		r.cancel() // which limits the wait
		if _, err := r.session.Ask(context.Background(), "ROLLBACK"); err != nil {
			r.session.Cut()
		}
	}
	r.stopCutting()
	r.cancel()
}

func (r *exportRows) Close() {
	r.Release()
	r.inner, r.row, r.batch, r.headroom = nil, nil, column.Batch{}, nil
}

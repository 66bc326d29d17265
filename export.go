package pgtext

import (
	"cmp"
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// serve runs a query that has come with an export's request.
func (c *conn) serve(ctx context.Context, call backend.Call, request *source.Request) (driver.Rows, error) {
	return request.Serve(ctx, call.SQL, c.handle,
		func(q source.Query) (source.DriverRows, error) { return c.export(ctx, call, q) },
		func() (driver.Rows, error) { return c.queryToScan(ctx, call) })
}

// export runs the query of an export, which wants wire values whatever the mode is.
func (c *conn) export(ctx context.Context, call backend.Call, q source.Query) (source.DriverRows, error) {
	w := c.watch(ctx, call.SQL, requestOf(ctx).tags)
	call, err := w.send(ctx, call)
	var rows source.DriverRows
	if err == nil {
		q.SQL = call.SQL
		q.ServerText = q.ServerText || c.serverText
		rows, err = c.session.Export(ctx, call, q)
	}
	if err != nil {
		w.finish("", 0, err)
		return nil, err
	}
	w.entry.KeepOpen()
	if c.log.LogsRows() {
		w.entry.StartRows(column.Names(rows.Result().Columns))
	}
	return &exportRows{DriverRows: rows, watcher: w}, nil
}

// exportRows reports an export's rows and their end to the log, and fills any Tag that the context captures.
type exportRows struct {
	source.DriverRows
	watcher watcher
	count   int64
	err     error // what Next returned last
}

func (r *exportRows) Next() (*column.Batch, error) {
	r.watcher.entry.Resume()
	defer r.watcher.entry.Pause()
	batch, err := r.DriverRows.Next()
	r.err = err
	if err == nil {
		r.count += int64(batch.Len())
		r.watcher.addBatch(r.Result().Columns, batch)
	}
	return batch, err
}

func (r *exportRows) Release() {
	r.DriverRows.Release()
	if source.AtEnd(r.err) {
		r.watcher.finish(r.Result().Tag, r.count, nil)
		return
	}
	r.watcher.dropTagsIfCancelled()
	r.watcher.finish("", r.count, cmp.Or(r.err, context.Canceled)) // with no error, the export has given up
}

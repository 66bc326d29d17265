package pgtext

import (
	"cmp"
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// export runs the query of an export, which wants wire values whatever the mode is.
func (c *conn) export(ctx context.Context, call backend.Call, request *source.Request) (driver.Rows, error) {
	w := c.watch(ctx, call.SQL, requestOf(ctx).tags)
	call, err := w.send(ctx, call)
	var rows source.DriverRows
	if err == nil {
		q := request.Query
		q.ServerText = q.ServerText || c.serverText
		rows, err = c.session.Export(ctx, call, q)
	}
	if err != nil {
		request.Fail()
		w.finish("", 0, err)
		return nil, err
	}
	request.Start(rows)
	w.entry.KeepOpen()
	if c.log.LogsRows() {
		w.entry.StartRows(column.Names(rows.Result().Columns))
	}
	return &exportRows{request: request, rows: rows, watcher: w}, nil
}

// exportRows has no columns. Each of its rows stands for a batch, which the export takes from the request.
type exportRows struct {
	request *source.Request
	rows    source.DriverRows

	watcher watcher
	count   int64
	err     error // what the last Fetch returned
}

func (r *exportRows) Columns() []string { return nil }

func (r *exportRows) Next([]driver.Value) error {
	batch, err := r.request.Fetch()
	if r.err = err; err == nil {
		r.count += int64(batch.Len())
		r.watcher.addBatch(r.rows.Result().Columns, batch)
	}
	return err
}

func (r *exportRows) Close() error {
	r.rows.Release()
	if r.request.Ended() {
		r.err = nil
	} else {
		r.err = cmp.Or(r.err, context.Canceled) // with no error, the export has given up and cancelled the query
		r.watcher.dropTagsIfCancelled()
	}
	r.watcher.finish(r.rows.Result().Tag, r.count, r.err)
	return nil
}

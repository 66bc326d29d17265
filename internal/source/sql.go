package source

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/internal/column"
)

// A Queryer is a *sql.DB, *sql.Conn or *sql.Tx.
type Queryer interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Of returns the Source for db, which pgtext must wrap. A db that is a Source already is returned as it is.
func Of(db Queryer) Source {
	if src, ok := db.(Source); ok {
		return src
	}
	return sqlSource{db}
}

type sqlSource struct{ db Queryer }

var (
	errNotWrapped = errors.New(`export: pgtext does not wrap this database: open it with sql.Open("pgtext", dsn), or use export.Rows`)
	errUnserved   = errors.New("export: the query ran, but a wrapper around pgtext has dropped its context or read its rows")
)

// probe makes sure that pgtext wraps db before a statement runs, since another driver would commit what that writes.
// It returns the Handle of the connection that has answered. A pool whose driver is pgtext's is not asked, and has none.
func probe(ctx context.Context, db Queryer) (*Handle, error) {
	if pool, ok := db.(*sql.DB); ok {
		if _, ok := pool.Driver().(interface{ ServesExports() }); ok {
			return nil, nil
		}
	}
	request := &Request{query: Query{SQL: probeSQL}}
	rows, err := db.QueryContext(context.WithValue(ctx, requestKey{}, request), probeSQL)
	if err == nil {
		err = rows.Close()
	}
	switch {
	case request.handle != nil:
		return request.handle, err
	case err != nil && ctx.Err() != nil, errors.Is(err, sql.ErrTxDone), errors.Is(err, sql.ErrConnDone):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("export: the database cannot be reached, or pgtext does not wrap it: %w", err)
	}
	return nil, errNotWrapped
}

func (s sqlSource) Query(ctx context.Context, q Query) (_ Rows, err error) {
	if _, err := probe(ctx, s.db); err != nil {
		return nil, WithContextError(ctx, err)
	}
	r := &sqlRows{Request: Request{query: q}, ctx: ctx}
	r.carrier, err = s.db.QueryContext(context.WithValue(ctx, requestKey{}, &r.Request), q.SQL, q.Args...)
	if err != nil {
		return nil, Explain(ctx, err)
	}
	r.reading.Store(true)
	if r.rows == nil {
		_, err = r.carrier.Columns() // this starts a statement that an outer wrapper has rewritten
	}
	if r.rows == nil {
		r.carrier.Next() // if the start has failed, this fetches its error
		err = cmp.Or(r.carrier.Err(), err, errUnserved)
		r.Close()
		return nil, Explain(ctx, err)
	}
	return r, nil
}

// sqlRows gets a batch for each call of sql.Rows.Next. So the export encodes and writes while database/sql holds no
// lock, and a cancelled context can free the connection meanwhile.
type sqlRows struct {
	Request
	ctx     context.Context
	carrier *sql.Rows // has no columns, and one row for each batch
}

func (r *sqlRows) Result() *Result { return r.rows.Result() }

func (r *sqlRows) Next() (*column.Batch, error) {
	r.batch = nil
	more := r.carrier.Next()
	switch {
	case more && r.batch != nil:
		return r.batch, nil
	case more:
		return nil, errUnserved
	case r.carrier.Err() != nil:
		return nil, Explain(r.ctx, r.carrier.Err())
	case !AtEnd(r.err): // database/sql takes some ends, such as that of the Tx, for the end of the rows
		return nil, WithContextError(r.ctx, ErrClosedEarly)
	}
	return nil, io.EOF
}

func (r *sqlRows) Close() {
	_ = r.carrier.Close() // Next has reported any error
	if r.rows != nil {
		r.rows.Close()
		// A driver may keep the context, and with it the request.
		r.rows = nil
		r.batch = nil
	}
}

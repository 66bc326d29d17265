package source

import (
	"context"
	"database/sql"
	"errors"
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

var errUnclaimed = errors.New("export: the query ran, but did not reach pgtext as it was sent: " +
	"a wrapper around pgtext has dropped its context or rewritten it")

func (s sqlSource) Query(ctx context.Context, q Query) (Rows, error) {
	if err := CheckWrapped(ctx, s.db); err != nil {
		return nil, err
	}
	request := &Request{Query: q}
	queryCtx, cancel := context.WithCancel(context.WithValue(ctx, requestKey{}, request))
	rows, err := s.db.QueryContext(queryCtx, q.SQL, q.Args...)
	if err != nil {
		cancel()
		return nil, Explain(ctx, err)
	}
	r := &sqlRows{ctx: ctx, cancel: cancel, request: request, rows: rows}
	if request.rows == nil {
		r.Close()
		return nil, errUnclaimed
	}
	return r, nil
}

// sqlRows gets a batch for each call of sql.Rows.Next. So the export encodes and writes while database/sql holds no
// lock, and a cancelled context can free the connection meanwhile.
type sqlRows struct {
	ctx     context.Context
	cancel  context.CancelFunc
	request *Request
	rows    *sql.Rows
}

func (r *sqlRows) Result() *Result { return r.request.rows.Result() }

func (r *sqlRows) Next() (*column.Batch, error) {
	r.request.batch = nil
	more := r.rows.Next()
	switch {
	case more && r.request.batch != nil:
		return r.request.batch, nil
	case more:
		return nil, errUnclaimed
	case r.rows.Err() != nil:
		return nil, Explain(r.ctx, r.rows.Err())
	case !r.request.ended: // database/sql takes some ends, such as that of the Tx, for the end of the rows
		return nil, WithContextError(r.ctx, errors.New("export: the rows were closed before their end"))
	}
	return nil, io.EOF
}

func (r *sqlRows) Close() {
	r.cancel()         // first, or some drivers would read all that is left
	_ = r.rows.Close() // Next has reported any error
	if r.request.rows != nil {
		r.request.rows.Close()
		r.request.rows, r.request.batch = nil, nil // a driver may keep the context
	}
}

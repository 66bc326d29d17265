package pgxexport

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/source/pgxwire"
)

var _ source.Source = pgxSource{}

// A pgxSource is the source over native pgx.
type pgxSource struct{ db Queryer }

// QueryContext lets it be given to package export, which sees that it is a Source and so calls Query.
func (pgxSource) QueryContext(context.Context, string, ...any) (*sql.Rows, error) {
	return nil, errors.ErrUnsupported
}

func (s pgxSource) Query(ctx context.Context, q source.Query) (source.Rows, error) {
	conn, release, err := connOf(ctx, s.db)
	if err != nil {
		return nil, err
	}
	var rows source.Rows
	defer func() {
		if rows == nil { // after an error, or a panic in the application's code
			release()
		}
	}()
	inner, err := pgxwire.Of(conn).Query(ctx, q)
	if err != nil {
		return nil, source.Explain(ctx, err)
	}
	rows = &heldRows{Rows: inner, ctx: ctx, release: release}
	return rows, nil
}

// connOf returns the connection on which db would run a query.
func connOf(ctx context.Context, db Queryer) (_ *pgx.Conn, release func(), _ error) {
	switch db := db.(type) {
	case *pgx.Conn:
		return db, func() {}, nil
	case *pgxpool.Conn:
		return db.Conn(), func() {}, nil
	case *pgxpool.Pool:
		conn, err := db.Acquire(ctx)
		if err != nil {
			return nil, nil, err
		}
		return conn.Conn(), conn.Release, nil
	case pgx.Tx:
		// A transaction that has ended still gives out its connection, which may be another request's by now.
		// Only its other methods tell, and this one runs nothing.
		if _, err := db.Prepare(ctx, "", "SELECT"); err != nil {
			return nil, nil, err
		}
		return db.Conn(), func() {}, nil
	}
	return nil, nil, fmt.Errorf("pgxexport: cannot export from a %T: want a *pgx.Conn, a pgx.Tx, a *pgxpool.Pool or a *pgxpool.Conn", db)
}

// heldRows gives the connection back when it is closed.
type heldRows struct {
	source.Rows
	ctx     context.Context
	release func()
}

func (r *heldRows) Next() (*column.Batch, error) {
	batch, err := r.Rows.Next()
	if err != nil && !source.AtEnd(err) {
		err = source.Explain(r.ctx, err)
	}
	return batch, err
}

func (r *heldRows) Close() {
	r.Rows.Close()
	r.release()
}

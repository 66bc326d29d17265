// Package pgxexport is package export for programs that use pgx without database/sql.
//
//	stats, err := pgxexport.Query(ctx, w, tx, export.Options{Header: true}, "SELECT * FROM orders WHERE day = $1", day)
//
// It writes the same bytes as package export, with the same code, and works inside [export.WriteFile] and
// [export.Serve]. Nothing needs to be wrapped or registered first.
package pgxexport

import (
	"context"
	"database/sql"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	_ "github.com/pgtext/pgtext/pgxtext" // lets lend wrap pgx
)

// A Queryer is a *pgx.Conn, a pgx.Tx, a *pgxpool.Pool or a *pgxpool.Conn. Any other type is an error, since an export
// needs the connection itself, and would go around whatever that type's Query adds.
type Queryer interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Query is [export.Query] on db's own connection, so it sees a transaction's rows and its SET LOCAL. The arguments are
// those that pgx takes, such as pgx.NamedArgs, and the connection's tracer sees the query.
//
// If a write fails or ctx ends, Query cancels the query and closes the connection rather than read the rest of the
// result. That ends a transaction on it, except as [export.Query] says for Settings. A pool stays usable.
func Query(ctx context.Context, w io.Writer, db Queryer, opts export.Options, query string, args ...any) (export.Stats, error) {
	return export.Query(ctx, w, pgxSource{db: db}, opts, query, args...)
}

// Each is [export.Each], with db and the arguments as for [Query].
func Each(ctx context.Context, db Queryer, opts export.Options, f func(*export.Row) error, query string, args ...any) (export.Result, error) {
	return export.Each(ctx, pgxSource{db: db}, opts, f, query, args...)
}

// QueryFiles is [export.QueryFiles], with db and the arguments as for [Query].
func QueryFiles(ctx context.Context, files export.Files, db Queryer, opts export.Options, query string, args ...any) (export.Manifest, error) {
	return export.QueryFiles(ctx, files, pgxSource{db: db}, opts, query, args...)
}

// Table is [export.Table] on connections from pool. They are in transactions of the export's own, so a role or a
// tenant goes in [export.TableSpec.Settings].
func Table(ctx context.Context, w io.Writer, pool *pgxpool.Pool, opts export.Options, spec export.TableSpec) (export.Stats, error) {
	db := lend(pool)
	defer db.Close()
	return export.Table(ctx, w, db, opts, spec)
}

// Tables is [export.Tables] on connections from pool.
func Tables(ctx context.Context, files export.Files, pool *pgxpool.Pool, opts export.Options, specs ...export.TableSpec) (export.Manifest, error) {
	db := lend(pool)
	defer db.Close()
	return export.Tables(ctx, files, db, opts, specs...)
}

// lend returns a database whose connections are the pool's. Each goes back as soon as the export is done with it.
func lend(pool *pgxpool.Pool) *sql.DB {
	db := sql.OpenDB(pgtext.WrapConnector(stdlib.GetPoolConnector(pool)))
	db.SetMaxIdleConns(0)
	db.SetMaxOpenConns(int(pool.Stat().MaxConns())) // so that the export can tell when it waits for the pool
	return db
}

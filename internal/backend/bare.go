package backend

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// The functions in this file call a driver as database/sql would, with its fallbacks for optional interfaces
// and its wording for their errors.

// Query runs a query on the bare driver. It returns driver.ErrSkip if the driver needs a prepared statement.
//
//nolint:staticcheck // the deprecated interfaces are the fallback
func Query(ctx context.Context, conn driver.Conn, call Call) (driver.Rows, error) {
	if stmt, ok := call.Stmt.(driver.StmtQueryContext); ok {
		return stmt.QueryContext(ctx, call.Args)
	}
	if call.Stmt != nil {
		return withValues(ctx, call.Args, call.Stmt.Query)
	}
	switch conn := conn.(type) {
	case driver.QueryerContext:
		return conn.QueryContext(ctx, call.SQL, call.Args)
	case driver.Queryer:
		return withValues(ctx, call.Args, func(args []driver.Value) (driver.Rows, error) { return conn.Query(call.SQL, args) })
	}
	return nil, driver.ErrSkip
}

// Exec is Query for a statement that returns no rows.
//
//nolint:staticcheck // the deprecated interfaces are the fallback
func Exec(ctx context.Context, conn driver.Conn, call Call) (driver.Result, error) {
	if stmt, ok := call.Stmt.(driver.StmtExecContext); ok {
		return stmt.ExecContext(ctx, call.Args)
	}
	if call.Stmt != nil {
		return withValues(ctx, call.Args, call.Stmt.Exec)
	}
	switch conn := conn.(type) {
	case driver.ExecerContext:
		return conn.ExecContext(ctx, call.SQL, call.Args)
	case driver.Execer:
		return withValues(ctx, call.Args, func(args []driver.Value) (driver.Result, error) { return conn.Exec(call.SQL, args) })
	}
	return nil, driver.ErrSkip
}

// RunsDirectly reports whether the driver can run anything without preparing it.
//
//nolint:staticcheck // the deprecated interfaces count too
func RunsDirectly(conn driver.Conn) bool {
	switch conn.(type) {
	case driver.QueryerContext, driver.ExecerContext, driver.Queryer, driver.Execer:
		return true
	}
	return false
}

func withValues[T any](ctx context.Context, named []driver.NamedValue, run func([]driver.Value) (T, error)) (none T, _ error) {
	values := make([]driver.Value, len(named))
	for i, arg := range named {
		if arg.Name != "" {
			return none, errors.New("sql: driver does not support the use of Named Parameters")
		}
		values[i] = arg.Value
	}
	if err := ctx.Err(); err != nil {
		return none, err
	}
	return run(values)
}

// Prepare prepares a statement on the bare driver.
func Prepare(ctx context.Context, conn driver.Conn, query string) (driver.Stmt, error) {
	if conn, ok := conn.(driver.ConnPrepareContext); ok {
		return conn.PrepareContext(ctx, query)
	}
	stmt, err := conn.Prepare(query)
	if err == nil && ctx.Err() != nil {
		_ = stmt.Close() // the context's error is the one to report
		return nil, ctx.Err()
	}
	return stmt, err
}

// Begin starts a transaction on the bare driver.
func Begin(ctx context.Context, conn driver.Conn, opts driver.TxOptions) (driver.Tx, error) {
	if conn, ok := conn.(driver.ConnBeginTx); ok {
		return conn.BeginTx(ctx, opts)
	}
	if opts.Isolation != driver.IsolationLevel(sql.LevelDefault) {
		return nil, errors.New("sql: driver does not support non-default isolation level")
	}
	if opts.ReadOnly {
		return nil, errors.New("sql: driver does not support read-only transactions")
	}
	tx, err := conn.Begin() //nolint:staticcheck // the fallback
	if err == nil && ctx.Err() != nil {
		_ = tx.Rollback() // the context's error is the one to report
		return nil, ctx.Err()
	}
	return tx, err
}

// OpenDB is sql.Open for a wrapped driver that is not registered.
func OpenDB(d driver.Driver, dsn string) (*sql.DB, error) {
	opener, ok := d.(driver.DriverContext)
	if !ok {
		return nil, errors.New("pgtext: the driver is not wrapped")
	}
	connector, err := opener.OpenConnector(dsn)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

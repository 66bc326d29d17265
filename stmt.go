package pgtext

import (
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
)

var (
	_ driver.StmtExecContext   = (*stmt)(nil)
	_ driver.StmtQueryContext  = (*stmt)(nil)
	_ driver.NamedValueChecker = (*stmt)(nil)
)

type stmt struct {
	conn  *conn
	inner driver.Stmt
	sql   string
}

// converterStmt is a stmt of a driver that has ColumnConverter. Offering it for others would change how arguments convert.
type converterStmt struct {
	*stmt
	converter driver.ColumnConverter //nolint:staticcheck // passed on for the drivers that use it
}

func (s converterStmt) ColumnConverter(i int) driver.ValueConverter {
	return s.converter.ColumnConverter(i)
}

func wrapStmt(ctx context.Context, c *conn, inner driver.Stmt, query string) driver.Stmt {
	s := &stmt{conn: c, inner: inner, sql: query}
	if copier, ok := c.session.(backend.Copier); ok && copier.IsCopy(inner) {
		w := c.watch(ctx, query, requestOf(ctx).tags)
		w.entry.MayQuoteOthers()
		w.entry.KeepOpen()
		return &copyStmt{stmt: s, watcher: w}
	}
	if converter, ok := inner.(driver.ColumnConverter); ok { //nolint:staticcheck // see converterStmt
		return converterStmt{s, converter}
	}
	return s
}

func (s *stmt) call(args []driver.NamedValue) backend.Call {
	return backend.Call{SQL: s.sql, Args: args, Stmt: s.inner}
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.query(ctx, s.call(args))
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.exec(ctx, s.call(args))
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), named(args))
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), named(args))
}

func named(values []driver.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return args
}

// CheckNamedValue falls back on the connection's checker, since database/sql asks only the statement's if it has one.
func (s *stmt) CheckNamedValue(arg *driver.NamedValue) error {
	if checker, ok := s.inner.(driver.NamedValueChecker); ok {
		return checker.CheckNamedValue(arg)
	}
	return s.conn.checkArg(arg)
}

func (s *stmt) NumInput() int { return s.inner.NumInput() }

func (s *stmt) Close() error { return s.inner.Close() }

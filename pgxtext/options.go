package pgxtext

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source/pgxwire"
)

// options are the leading arguments that pgx takes as instructions.
type options struct {
	pgxwire.Options
	count int
	// described says that pgx will know the statement's types. Otherwise everything travels as text.
	described bool
}

func (s *session) optionsOf(call backend.Call) options {
	opts := options{Options: pgxwire.Options{Mode: s.wire.Mode}}
	for opts.count < len(call.Args) && opts.Take(call.Args[opts.count].Value) {
		opts.count++
	}
	opts.described = call.Stmt != nil || opts.Describes()
	return opts
}

// rewrite applies a QueryRewriter such as pgx.NamedArgs, as pgx would, and returns the call that is left.
func (s *session) rewrite(ctx context.Context, call backend.Call, opts options) (backend.Call, error) {
	sql, values, err := opts.Rewrite(ctx, s.conn, call.SQL, appendValues(nil, call.Args[opts.count:]))
	if err != nil {
		return call, err
	}
	isRewriter := func(arg driver.NamedValue) bool { _, is := arg.Value.(pgx.QueryRewriter); return is }
	call.Args = slices.DeleteFunc(slices.Clone(call.Args[:opts.count]), isRewriter)
	for _, value := range values {
		call.Args = append(call.Args, driver.NamedValue{Value: value})
	}
	if sql != call.SQL {
		call.SQL = sql
		call.Stmt = nil
	}
	return call, nil
}

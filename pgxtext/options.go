package pgxtext

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
)

// options are the leading arguments that pgx takes as instructions.
type options struct {
	count    int
	mode     pgx.QueryExecMode
	rewriter pgx.QueryRewriter
	// described says that pgx will know the statement's types. Otherwise everything travels as text.
	described bool
}

func (s *session) optionsOf(call backend.Call) options {
	opts := options{mode: s.execMode}
scan:
	for _, arg := range call.Args {
		switch option := arg.Value.(type) {
		case pgx.QueryResultFormats, pgx.QueryResultFormatsByOID:
		case pgx.QueryExecMode:
			opts.mode = option
		case pgx.QueryRewriter:
			opts.rewriter = option
		default:
			break scan
		}
		opts.count++
	}
	opts.described = call.Stmt != nil || describes(opts.mode)
	return opts
}

func describes(mode pgx.QueryExecMode) bool {
	return mode != pgx.QueryExecModeExec && mode != pgx.QueryExecModeSimpleProtocol
}

// rewrite applies a QueryRewriter such as pgx.NamedArgs, as pgx would, and returns the call that is left.
func (s *session) rewrite(ctx context.Context, call backend.Call) (backend.Call, error) {
	opts := s.optionsOf(call)
	if opts.rewriter == nil {
		return call, nil
	}
	sql, values, err := opts.rewriter.RewriteQuery(ctx, s.conn, call.SQL, appendValues(nil, call.Args[opts.count:]))
	if err != nil {
		return call, fmt.Errorf("rewrite query failed: %w", err)
	}
	var args []driver.NamedValue
	for _, arg := range call.Args[:opts.count] {
		if _, ok := arg.Value.(pgx.QueryRewriter); !ok {
			args = append(args, arg)
		}
	}
	for _, value := range values {
		args = append(args, driver.NamedValue{Value: value})
	}
	if sql != call.SQL {
		call.Stmt = nil
	}
	call.SQL, call.Args = sql, args
	return call, nil
}

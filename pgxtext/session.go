package pgxtext

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/source/pgxwire"
)

// A session runs statements on pgx's own connection, since stdlib hides the wire bytes and the tag.
// It holds what has been learnt about the server behind that connection.
type session struct {
	conn   *pgx.Conn
	wire   *pgxwire.Conn
	buffer *readBuffer // nil if pgx must read every row

	params params
}

// sessionKey keeps the session on pgx's connection, which a pgxpool lends to one stdlib.Conn after another.
const sessionKey = "github.com/pgtext/pgtext"

func openSession(_ context.Context, driverConn driver.Conn) (backend.Session, error) {
	std, ok := driverConn.(*stdlib.Conn)
	if !ok {
		return nil, fmt.Errorf("pgtext: cannot wrap a %T", driverConn)
	}
	conn := std.Conn()
	data := conn.PgConn().CustomData()
	if s, ok := data[sessionKey].(*session); ok {
		return s, nil
	}
	s := &session{conn: conn, wire: pgxwire.Of(conn), params: params{types: conn.TypeMap()}}
	s.buffer = readBufferOf(conn.PgConn().Frontend())
	if data != nil {
		data[sessionKey] = s
	}
	return s, nil
}

func (s *session) HasTags() bool { return true }

func (s *session) Exec(ctx context.Context, call backend.Call) (driver.Result, string, error) {
	if s.conn.IsClosed() {
		return nil, "", driver.ErrBadConn
	}
	tag, err := s.conn.Exec(ctx, call.SQL, appendValues(make([]any, 0, len(call.Args)), call.Args)...)
	if err != nil {
		return nil, "", s.failed(call, err)
	}
	return driver.RowsAffected(tag.RowsAffected()), tag.String(), nil
}

func (s *session) Query(ctx context.Context, call backend.Call) (backend.Rows, error) {
	if s.conn.IsClosed() {
		return nil, driver.ErrBadConn
	}
	opts := s.optionsOf(call)
	plan, err := s.plan(ctx, call, opts)
	if err != nil {
		return nil, s.failed(call, err)
	}

	// Of two format options pgx takes the later. Text needs ours; without text, the application's stands.
	at := opts.count
	if call.Native {
		at = 0
	}
	args := appendValues(make([]any, 0, len(call.Args)+1), call.Args[:at])
	sql := call.SQL
	if !call.Native && opts.described && backend.ColumnsCanChange(sql) {
		mode := pgx.QueryExecModeDescribeExec
		if opts.Mode != pgx.QueryExecModeCacheStatement && s.idle() {
			mode = pgx.QueryExecModeExec // one round trip, since a pooler may give the second to another server
		}
		sql = pgxwire.UnlikePrepared(sql)
		args = append(args, mode)
	}
	args = appendValues(append(args, plan.formats), call.Args[at:])
	result, err := s.conn.Query(ctx, sql, args...)
	if err != nil {
		return nil, s.failed(call, err)
	}

	// The columns and most errors only come with the first row.
	pending := result.Next()
	if err := result.Err(); err != nil {
		result.Close()
		s.params.forget(call.SQL)
		return nil, err // never ErrBadConn: the statement may have run
	}
	return newRows(ctx, s, result, plan, pending), nil
}

func (s *session) Export(ctx context.Context, call backend.Call, q source.Query) (source.DriverRows, error) {
	if s.conn.IsClosed() {
		return nil, driver.ErrBadConn
	}
	q.SQL = call.SQL
	q.Args = appendValues(nil, call.Args)
	rows, err := s.wire.Query(ctx, q)
	if err != nil {
		return nil, s.failed(call, err)
	}
	return rows, nil
}

// Pipelines is for source.Handle.
func (s *session) Pipelines() bool { return s.wire.Pipelines() }

// IsValid implements driver.Validator, which stdlib does not. pgx closes a connection whose query is cancelled, and so
// does an export that is abandoned.
func (s *session) IsValid() bool { return !s.conn.IsClosed() }

// Cut implements source.Stopper. pgx does not wait for the network once a call's context has ended.
func (s *session) Cut() {}

// Cancelling implements source.Stopper.
func (s *session) Cancelling() <-chan struct{} { return s.wire.Cancelling() }

// BeforeBegin checks the zone now, since Scan may not ask during the transaction.
func (s *session) BeforeBegin(ctx context.Context) error {
	if s.conn.IsClosed() {
		return nil
	}
	_, err := s.plan(ctx, backend.Call{}, s.optionsOf(backend.Call{}))
	return retryable(err)
}

func (s *session) idle() bool { return s.wire.Idle() }

// failed returns the error to report.
func (s *session) failed(call backend.Call, err error) error {
	s.params.forget(call.SQL)
	return retryable(err)
}

// retryable lets database/sql try another connection, if nothing was sent on this one.
func retryable(err error) error {
	if err != nil && pgconn.SafeToRetry(err) {
		return driver.ErrBadConn
	}
	return err
}

func appendValues(dst []any, args []driver.NamedValue) []any {
	for _, arg := range args {
		dst = append(dst, arg.Value)
	}
	return dst
}

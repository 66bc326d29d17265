package pgxtext

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext/internal/backend"
)

// A session runs statements on pgx's own connection, since stdlib hides the wire bytes and the tag.
// It holds what has been learnt about the server behind that connection.
type session struct {
	conn     *pgx.Conn
	execMode pgx.QueryExecMode

	style         styleSetting
	zones         memo[zoneKey, zoneVerdict]
	abbreviations memo[string, []abbreviationSpan]
	formats       memo[wireSet, pgx.QueryResultFormatsByOID]
	paramTypes    memo[string, []uint32]
	skipsProbe    memo[string, bool] // exports whose last result gained nothing from asking for the settings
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
	s := &session{conn: conn, execMode: conn.Config().DefaultQueryExecMode}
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
	if call.Export != nil {
		var err error
		if call, err = s.checkExport(ctx, call); err != nil {
			return nil, s.failed(call, err)
		}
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
	args = appendValues(append(args, s.resultFormats(plan.binary)), call.Args[at:])
	result, err := s.conn.Query(ctx, call.SQL, args...)
	if err != nil {
		return nil, s.failed(call, err)
	}

	// The columns and most errors only come with the first row.
	pending := result.Next()
	if err := result.Err(); err != nil {
		result.Close()
		delete(s.paramTypes, call.SQL)
		return nil, err // never ErrBadConn: the statement may have run
	}
	r := newRows(ctx, s, result, plan, pending)
	if call.Export != nil {
		r.exportSQL = call.SQL
	}
	return r, nil
}

func (s *session) BeforeBegin(ctx context.Context) error {
	if s.conn.IsClosed() || !describes(s.execMode) {
		return nil
	}
	_, err := s.planTimes(ctx, s.idle())
	return retryable(err)
}

func (s *session) idle() bool { return s.conn.PgConn().TxStatus() == 'I' }

// failed forgets what pgx forgets of a statement that fails.
func (s *session) failed(call backend.Call, err error) error {
	delete(s.paramTypes, call.SQL)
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

// ask runs the wrapper's own SQL, and returns the first value of each result. It uses the simple protocol,
// which every pooler takes, and goes around pgx's tracer and statement cache.
func (s *session) ask(ctx context.Context, sql string) ([]string, error) {
	results, err := s.conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, err
	}
	values := make([]string, max(1, len(results)))
	for i, result := range results {
		if len(result.Rows) > 0 && len(result.Rows[0]) > 0 {
			values[i] = string(result.Rows[0][0])
		}
	}
	return values, nil
}

// A memo is a map that starts again when it is full, so that no workload makes it grow without bound.
type memo[K comparable, V any] map[K]V

const memoSize = 256

func (m *memo[K, V]) put(key K, value V) {
	if *m == nil || len(*m) >= memoSize {
		*m = memo[K, V]{}
	}
	(*m)[key] = value
}

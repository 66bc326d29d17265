package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
)

var _ source.Runner = runner{}

// A runner runs the statements of one export.
type runner struct{ session *pqSession }

// Export implements backend.Session.
func (s *pqSession) Export(ctx context.Context, call backend.Call, q source.Query) (source.DriverRows, error) {
	if s.socket == nil {
		return nil, errNoSocket
	}
	q.Args = make([]any, len(call.Args))
	for i, arg := range call.Args {
		q.Args[i] = arg.Value
	}
	return source.Run(ctx, runner{s}, q)
}

// Pipelines is for source.Handle.
func (s *pqSession) Pipelines() bool { return true }

// Exec implements source.Runner.
func (run runner) Exec(ctx context.Context, statements []session.Statement) ([]string, error) {
	values, _, err := run.exchange(ctx, statements)
	return values, err
}

// InTransaction implements source.Runner. lib/pq does not tell, so it takes a round trip.
func (run runner) InTransaction(ctx context.Context) (bool, error) {
	_, status, err := run.exchange(ctx, nil)
	return status != idle, err
}

// exchange runs the statements, and returns their values and the status of the transaction.
func (run runner) exchange(ctx context.Context, statements []session.Statement) (values []string, status byte, _ error) {
	request := newRequest()
	for _, statement := range statements {
		params := make([]param, len(statement.Args))
		for i, arg := range statement.Args {
			params[i].value = []byte(arg)
		}
		request.parse(statement.SQL, nil)
		request.bind(params, nil)
		request.execute()
	}
	request.sync()

	w, err := openWire(ctx, run.session.socket)
	if err != nil {
		return nil, 0, err
	}
	defer w.reader.Free()
	defer w.close()
	answer, err := w.exchange(request, "")
	if w.broken != nil {
		err = cmp.Or(ctx.Err(), driver.ErrBadConn)
	}
	return answer.values, w.status, err
}

// Drop implements source.Runner.
func (run runner) Drop() { run.session.Cut() }

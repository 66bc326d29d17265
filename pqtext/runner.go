package pqtext

import (
	"context"
	"fmt"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
)

var _ source.Runner = runner{}

// A runner runs the statements of one export.
type runner struct{ session *pqSession }

// maxArgs is the most arguments that the protocol can count.
const maxArgs = 1<<16 - 1

// Export implements backend.Session.
func (s *pqSession) Export(ctx context.Context, call backend.Call, q source.Query) (source.DriverRows, error) {
	if s.socket == nil {
		return nil, errNoSocket
	}
	if len(call.Args) > maxArgs {
		return nil, fmt.Errorf("pq: got %d parameters but PostgreSQL only supports %d parameters", len(call.Args), maxArgs)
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
	values, _, err := run.exchange(ctx, request)
	return values, err
}

// InTransaction implements source.Runner. lib/pq does not tell, so it takes a round trip.
func (run runner) InTransaction(ctx context.Context) (bool, error) {
	request := newRequest()
	request.parse("", nil) // its answer shows that no other query's rows are open
	request.sync()
	_, status, err := run.exchange(ctx, request)
	return status != idle, err
}

// exchange borrows the socket for one request, and returns its values and the status of the transaction.
func (run runner) exchange(ctx context.Context, request *request) (values []string, status byte, _ error) {
	w, err := openWire(ctx, run.session.socket)
	if err != nil {
		return nil, 0, err
	}
	defer w.reader.Free()
	defer w.close()
	answer, err := w.exchange(request, "")
	return answer.values, w.status, w.retryIfLost(err)
}

// Drop implements source.Runner.
func (run runner) Drop() {
	run.session.Cut()
	_ = run.session.conn.Close() // it fails, which has lib/pq report the connection as bad to any wrapper
}

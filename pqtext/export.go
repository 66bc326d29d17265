package pqtext

import (
	"context"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// An export takes two round trips, as it does over pgx. The first asks for the settings and the statement's columns.
// The second runs the statement, with all that comes before and after it. So the export's own transaction ends with
// the statement, and is never idle, however slowly the rows are written.

// Run implements source.Runner.
func (run runner) Run(ctx context.Context, q source.Query) (source.DriverRows, error) {
	w, err := openWire(ctx, run.session.socket)
	if err != nil {
		return nil, err
	}
	r := &exportRows{Plan: source.Plan{Query: q}, session: run.session, wire: w}
	// The server describes only a single statement, but lib/pq runs several if they have no arguments.
	r.simple = len(q.Args) == 0 && q.Typed == nil && sqlscan.HasSeveralStatements(q.SQL)
	started := false
	defer func() {
		if !started { // after an error, or a panic in the application's handler for notices
			r.Close()
		}
	}()
	if err := r.start(); err != nil {
		return nil, err
	}
	started = true
	return r, nil
}

// start plans the statement, sends it, and waits for its columns.
func (r *exportRows) start() error {
	request, err := r.plan()
	if err != nil {
		return r.wire.retryIfLost(err)
	}
	err = r.wire.send(request, r.Query.SQL)
	for err == nil && !r.described {
		err = r.receive()
	}
	if err != nil && r.Query.Bare {
		return r.wire.retryIfLost(err) // a statement of pgtext's own may run twice
	}
	return r.explain(err)
}

// plan asks the server what must be known before the statement runs, and returns the request that runs it.
func (r *exportRows) plan() (*request, error) {
	ctx := r.wire.ctx
	var err error
	switch {
	case !r.Query.Bare:
		err = r.AskSettings(ctx, r.askAndDescribe)
		r.ReadOnly = r.wire.Idle()
	case len(r.Query.Args) > 0:
		_, err = r.askAndDescribe(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	if r.simple {
		return r.planSimple()
	}
	params, err := r.session.encodeArgs(r.Query.Args, r.description.paramTypes)
	if err != nil {
		return nil, err
	}
	if !r.Query.Bare {
		if err := r.Choose(ctx, r.wire, &r.session.zones, r.description.fields, true); err != nil {
			return nil, err
		}
		if err := r.NestForJSON(); err != nil {
			return nil, err
		}
		r.ApplyLimit()
	}

	request := newRequest()
	if r.ReadOnly {
		request.run(source.Begin)
	}
	request.parse(r.Query.SQL, r.description.paramTypes)
	request.bind(params, r.Columns)
	request.describePortal()
	request.execute()
	for _, sql := range r.Ending() {
		request.run(sql)
	}
	request.sync()
	return request, nil
}

// askAndDescribe runs a query of pgtext's own, and in the same round trip asks for the statement's parameters and
// columns. The statement is parsed again when it runs, so a pooler may send that elsewhere.
func (r *exportRows) askAndDescribe(_ context.Context, sql string) (_ []string, err error) {
	statement := r.Query.SQL
	if r.simple {
		statement = ""
	}
	request := newRequest()
	request.run(sql)
	request.parse(statement, nil)
	request.describeStatement()
	request.sync()
	r.description, err = r.wire.exchange(request, statement)
	return r.description.values, err
}

// planSimple is the end of plan for SQL with several statements, which only the simple protocol takes.
func (r *exportRows) planSimple() (*request, error) {
	// In that protocol the server would run the statements even if Begin had failed, so its answer must come first.
	if r.ReadOnly {
		if _, err := r.wire.Ask(r.wire.ctx, source.Begin); err != nil {
			return nil, err
		}
	}
	if r.Query.JSON {
		r.Watched = column.DateStyle // the JSON of a time is made from its ISO text
	}
	request := newRequest()
	request.query(r.Query.SQL)
	if ending := r.Ending(); ending != nil {
		request.query(strings.Join(ending, "; "))
	}
	return request, nil
}

package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// This file serves Query.Limit. A statement is never cut short, which would cost the connection or the transaction.
// Instead the server is asked for few rows: by a LIMIT if their number is known, and otherwise through a cursor.
// Any other statement runs to its end, as one that writes must, and Stop drops the rest of its rows.

// Stop ends the rows before their end, so that the connection and its transaction stay usable. Like Next, it reports
// whether the rows so far were right. Afterwards the Result has a Tag only if the statement has run to its end.
func Stop(rows Rows) error {
	rows.Result().Stopped = true
	for {
		_, err := rows.Next()
		if AtEnd(err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

const cursorName = "pgtext_rows"

// ApplyLimit is the last step of planning. It may replace the SQL, and for a cursor leaves the Plan without columns.
func (p *Plan) ApplyLimit() {
	if p.Query.Limit <= 0 {
		return
	}
	statement, ok := p.Statement()
	if !ok || statement.Writes || p.selectsInto() {
		return
	}
	if !p.Query.MaySkip {
		p.Query.SQL = statement.Limit(p.Query.Limit)
		p.cutTag = selectTag(p.Query.Limit)
		return
	}
	p.Query.SQL = statement.Declare(cursorName)
	p.result.declared = true
	p.result.cursorColumns = p.Columns
	p.Columns = nil
	p.Watched = 0 // each FETCH has a Plan of its own
}

// selectsInto reports whether a statement that does not write may be a SELECT INTO, which makes a table.
func (p *Plan) selectsInto() bool {
	for t := range sqlscan.TokensWith(p.Query.SQL, p.backslashesEscape()) {
		if t.Is("into") {
			return true
		}
	}
	return false
}

func selectTag(rows int64) string { return fmt.Sprint("SELECT ", rows) }

// maxFetch is the most rows that one FETCH asks for. The server stores them all before it sends the first, and those
// that come after Stop are wasted.
const maxFetch = 16 << 10

// cursorRows reads the cursor that ApplyLimit has declared. The first FETCH asks for Limit rows, and each later one
// for twice as many as the one before. So there are few of them, and the server makes at most about twice the rows
// that are read.
type cursorRows struct {
	ctx    context.Context
	runner Runner
	query  Query // for each FETCH, but for its SQL
	result Result

	fetched         DriverRows
	asked, received int64 // rows of the current FETCH
	total           int64
}

// readCursor starts to read. q is the query that has declared the cursor, and declaration is its result.
func readCursor(ctx context.Context, runner Runner, q Query, declaration *Result) (DriverRows, error) {
	r := &cursorRows{ctx: ctx, runner: runner, query: Query{
		ServerText:     q.ServerText || sqlscan.MentionsSetConfig(q.SQL),
		Verbatim:       q.Verbatim,
		JSON:           q.JSON,
		Describe:       q.Typed != nil, // the declaration has told the rest
		Typed:          q.Typed,
		NeedsText:      q.NeedsText,
		ownTransaction: q.ownTransaction,
		twins:          len(declaration.Twins),
	}}
	if err := r.fetch(q.Limit); err != nil {
		return nil, err
	}
	r.result = *r.fetched.Result()
	// A SELECT that was added for JSON has names and types of its own.
	r.result.Twins = declaration.Twins
	r.result.Settings = declaration.Settings
	columns := declaration.cursorColumns
	for i := range min(len(columns), len(r.result.Columns)) {
		r.result.Columns[i].Name = columns[i].Name
		r.result.Columns[i].TypeName = columns[i].TypeName
	}
	return r, nil
}

func (r *cursorRows) fetch(count int64) error {
	count = min(count, maxFetch)
	q := r.query
	q.SQL = fmt.Sprintf("FETCH %d FROM %s", count, cursorName)
	rows, err := r.runner.Run(r.ctx, q)
	if err != nil {
		return err
	}
	if r.fetched != nil {
		r.fetched.Close()
	}
	r.fetched = rows
	r.asked = count
	r.received = 0
	return nil
}

func (r *cursorRows) Result() *Result { return &r.result }

func (r *cursorRows) Next() (*column.Batch, error) {
	for {
		batch, err := r.fetched.Next()
		switch {
		case err == nil:
			r.received += int64(batch.Len())
			r.total += int64(batch.Len())
			return batch, nil
		case !AtEnd(err):
			return nil, err
		case r.received < r.asked:
			r.result.Tag = selectTag(r.total)
			return nil, io.EOF
		case r.result.Stopped:
			r.result.Tag = ""
			return nil, io.EOF
		}
		if err := r.fetch(2 * r.asked); err != nil {
			return nil, err
		}
		sameForm := func(a, b column.Column) bool { return a.Binary == b.Binary }
		if !slices.EqualFunc(r.fetched.Result().Columns, r.result.Columns, sameForm) {
			return nil, errors.New("export: a setting changed while the query ran, so its rows may be printed wrongly: set it before the export")
		}
	}
}

func (r *cursorRows) Release() { r.fetched.Release() }

func (r *cursorRows) Close() { r.fetched.Close() }

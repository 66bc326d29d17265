package source

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// This file is the way through database/sql. The export calls QueryContext with a request in the context, which is
// all that reaches a driver untouched. The wrapper serves it with rows of no columns, each of which stands for a batch.

type requestKey struct{}

// probeSQL is a query that the wrapper answers itself. It does no harm to a database that pgtext does not wrap.
const probeSQL = "SELECT 1 AS pgtext_probe"

// A Request asks the wrapper for a query's wire values.
type Request struct {
	query Query

	claimed atomic.Bool // the wrapper has found the export's statement
	reading atomic.Bool // QueryContext has returned, so the export itself is the one that uses the rows
	handle  *Handle     // the answer to a probe
	rows    DriverRows
	batch   *column.Batch
	err     error // what rows.Next returned last
}

// RequestIn returns the Request that is waiting in ctx, or nil.
func RequestIn(ctx context.Context) *Request {
	if r, _ := ctx.Value(requestKey{}).(*Request); r != nil && !r.claimed.Load() {
		return r
	}
	return nil
}

// Serve runs a statement that has come with the request. It calls export for the export's statement, and ordinary for
// any other, since the hook of an outer wrapper can run statements of its own with the same context.
func (r *Request) Serve(ctx context.Context, sql string, handle *Handle, export func(Query) (DriverRows, error), ordinary func() (driver.Rows, error)) (driver.Rows, error) {
	rows := &servedRows{ctx: ctx, request: r, export: export, ordinary: ordinary}
	switch {
	case r.query.SQL != probeSQL:
		if sql == r.query.SQL || slices.Equal(words(sql), words(r.query.SQL)) {
			rows.start(true) // at once, so that an outer wrapper sees its time and its error, and database/sql can retry
		}
	case strings.Contains(strings.ToLower(sql), "pgtext_probe"):
		r.handle = handle
		rows.started = true
	default:
		return ordinary()
	}
	return rows, rows.err
}

// words returns what identifies a statement. It leaves out the comments that some wrappers add, and the placeholders
// that some write in another way.
func words(sql string) (words []string) {
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.Word || t.Kind == sqlscan.Name || t.Kind == sqlscan.String {
			words = append(words, t.Text)
		}
	}
	return words
}

// servedRows are what the wrapper gives database/sql.
//
// If the SQL is not the export's, either an outer wrapper has rewritten it, or it is a hook's own query. A hook reads
// its rows before QueryContext returns, and the export reads its own afterwards. So such a statement is not started
// until its rows are first used, and the moment of that use shows whose it is.
type servedRows struct {
	ctx      context.Context
	request  *Request
	export   func(Query) (DriverRows, error)
	ordinary func() (driver.Rows, error)

	started bool
	err     error       // of the start
	own     DriverRows  // if the statement is the export's
	other   driver.Rows // if it is a hook's
}

func (s *servedRows) start(isExport bool) {
	if s.started {
		return
	}
	s.started = true
	r := s.request
	switch {
	case s.ctx.Err() != nil:
		s.err = s.ctx.Err()
	case isExport && r.claimed.CompareAndSwap(false, true):
		s.own, s.err = s.export(r.query)
		r.rows = s.own
		r.claimed.Store(s.err == nil) // database/sql may try another connection
	default:
		s.other, s.err = s.ordinary()
	}
}

func (s *servedRows) Columns() []string {
	s.start(s.request.reading.Load())
	if s.other != nil {
		return s.other.Columns()
	}
	return nil
}

func (s *servedRows) Next(dest []driver.Value) error {
	s.start(s.request.reading.Load())
	switch {
	case s.other != nil:
		return s.other.Next(dest)
	case s.own == nil:
		return cmp.Or(s.err, io.EOF)
	}
	s.request.batch, s.request.err = s.own.Next()
	return s.request.err
}

func (s *servedRows) Close() error {
	s.start(false)
	switch {
	case s.other != nil:
		return s.other.Close()
	case s.own != nil:
		s.own.Release()
	}
	return s.err
}

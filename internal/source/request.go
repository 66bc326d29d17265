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

	// claimed is set once the wrapper has found the export's statement, and reading once the export reads its rows.
	claimed, reading atomic.Bool
	handle           *Handle // the answer to a probe
	rows             DriverRows
	batch            *column.Batch
	err              error // what rows.Next returned last
}

// RequestIn returns the Request that is waiting in ctx, or nil.
func RequestIn(ctx context.Context) *Request {
	if r, _ := ctx.Value(requestKey{}).(*Request); r != nil && !r.claimed.Load() {
		return r
	}
	return nil
}

// Serve runs a statement that has come with the request: by export if it is the export's, and otherwise by ordinary,
// since a hook can run statements of its own with the same context.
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

// words leaves out the comments that some wrappers add, and the placeholders that some respell.
func words(sql string) (words []string) {
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.Word || t.Kind == sqlscan.Name || t.Kind == sqlscan.String {
			words = append(words, t.Text)
		}
	}
	return words
}

// servedRows are what the wrapper gives database/sql. SQL that is not the export's own is a hook's, or is what an outer
// wrapper has made of the export's. Only its reader tells which, so it starts when its rows are first used.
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
	switch r := s.request; {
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
	if s.start(s.request.reading.Load()); s.other != nil {
		return s.other.Columns()
	}
	return nil
}

func (s *servedRows) Next(dest []driver.Value) error {
	switch s.start(s.request.reading.Load()); {
	case s.other != nil:
		return s.other.Next(dest)
	case s.own == nil:
		return cmp.Or(s.err, io.EOF)
	}
	s.request.batch, s.request.err = s.own.Next()
	return s.request.err
}

func (s *servedRows) Close() error {
	switch s.start(false); {
	case s.other != nil:
		return s.other.Close()
	case s.own != nil:
		s.own.Release()
	}
	return s.err
}

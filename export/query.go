package export

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
)

// A Queryer is a *sql.DB, *sql.Conn or *sql.Tx.
type Queryer interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Query runs a query and writes its result to w. pgtext must wrap db, in any mode.
//
// Over pgx the output equals that of COPY (query) TO STDOUT under every session setting. Over lib/pq it assumes
// the defaults of extra_float_digits and bytea_output.
//
// After an error the output is not whole. If a write fails or ctx ends, Query does not read the rest of the result:
// that ends the connection, and a Tx on it. The pool stays usable.
func Query(ctx context.Context, w io.Writer, db Queryer, opts Options, query string, args ...any) (Stats, error) {
	l, err := opts.sessionLayout()
	if err != nil {
		return Stats{}, err
	}
	return l.query(ctx, w, db, opts.Progress, query, args)
}

func (l *layout) query(ctx context.Context, w io.Writer, db Queryer, report func(Progress), query string, args []any) (Stats, error) {
	if err := checkWrapped(ctx, db); err != nil {
		return Stats{}, err
	}
	var tag pgtext.Tag
	out := &output{w: w, meter: &meter{report: report}}
	err := l.stream(pgtext.CaptureTag(ctx, &tag), out, db, query, args)
	stats := out.meter.stats()
	if err == nil {
		stats.Tag = tag
	}
	return stats, err
}

// checkWrapped makes a call that any driver refuses before it sends anything, and tells by how it is refused.
func checkWrapped(ctx context.Context, db Queryer) error {
	if pool, ok := db.(*sql.DB); ok && backend.IsWrapped(pool.Driver()) {
		return nil
	}
	probe := new(backend.Probe)
	rows, err := db.QueryContext(ctx, "", probe)
	switch {
	case errors.Is(err, backend.ErrWrapped):
		return nil
	case err == nil:
		defer rows.Close()
	case !probe.Asked:
		return err
	}
	return backend.ErrNotWrapped
}

// stream runs one query into out.
func (l *layout) stream(ctx context.Context, out *output, db Queryer, query string, args []any) error {
	s := streamer{encoder: newEncoder(l)}
	defer s.release()
	request := &backend.Export{CheckEncoding: l.checkEncoding, Fill: s.fill}
	if len(l.forceQuote) > 0 {
		request.CheckColumns = l.checkColumns
	}
	queryCtx, cancel := context.WithCancel(backend.WithExport(ctx, request))
	defer cancel()
	rows, err := db.QueryContext(queryCtx, query, args...)
	if err != nil {
		return withContextError(ctx, err)
	}
	defer func() {
		cancel() // first, or Close would read all that is left
		_ = rows.Close()
	}()
	if !request.Started {
		return errors.New("export: the query ran, but did not reach pgtext with its context")
	}

	for rows.Next() {
		if s.err != nil {
			return s.err
		}
		if err := s.flush(out); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return withContextError(ctx, err)
	}
	if !s.done { // database/sql takes some ends, such as that of the Tx, for the end of the rows
		return withContextError(ctx, errors.New("export: the rows were closed before their end"))
	}
	if s.noResult {
		return errors.New("export: the statement ran, but it returns no rows: give a query, without COPY, or add RETURNING")
	}
	return s.flush(out)
}

// withContextError adds the context's error, which lib/pq leaves out of the one for a cancelled query.
func withContextError(ctx context.Context, err error) error {
	if cause := ctx.Err(); cause != nil && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

// A streamer fills an encoder from inside sql.Rows.Next.
type streamer struct {
	*encoder
	started, done, noResult bool
	// err is a failure of ours. Returned to database/sql, it would close the rows before the query is cancelled.
	err error
}

func (s *streamer) fill(source backend.Rows) (int64, error) {
	if !s.started {
		s.started = true
		s.err = s.start(source.Driver().Columns(), source.Encoders())
	}
	for s.err == nil && !s.full() {
		raw, err := source.NextRaw()
		if err != nil {
			return s.rows, s.end(source, err)
		}
		s.err = s.addRow(raw)
	}
	return s.rows, nil
}

var errSeveralResults = errors.New("export: the query gave more than one result")

func (s *streamer) end(source backend.Rows, err error) error {
	if err != io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection
		return err
	}
	if sets, ok := source.Driver().(driver.RowsNextResultSet); ok && sets.HasNextResultSet() {
		s.err = errSeveralResults
		return nil
	}
	s.done = true
	s.noResult = len(s.columns) == 0 && s.rows == 0 && !strings.HasPrefix(source.Tag(), "SELECT")
	return io.EOF
}

package pgtext

import (
	"database/sql/driver"
	"io"

	"github.com/pgtext/pgtext/internal/backend"
)

var _ driver.RowsNextResultSet = (*rows)(nil)

type rows struct {
	source     backend.Rows
	mode       Mode
	byteValues bool
	boxer      boxer

	watcher *watcher
	count   int64
	err     error // what cut the rows short
}

func (r *rows) Columns() []string { return r.source.Driver().Columns() }

// Next is how Go 1.26 reads a row. It cannot see the destinations, so Text mode gives text for every column.
func (r *rows) Next(dest []driver.Value) error {
	if err := r.advance(); err != nil {
		return err
	}
	if r.mode != Text {
		return r.note(r.source.Values(dest))
	}
	if r.byteValues {
		return r.note(r.boxer.fillBytes(dest, r.source))
	}
	return r.note(r.boxer.fillStrings(dest, r.source))
}

func (r *rows) advance() error {
	if err := r.source.Advance(); err != nil {
		return r.note(err)
	}
	r.count++
	return nil
}

// note remembers a failure for the tag and the log, since a driver's Close need not repeat it.
func (r *rows) note(err error) error {
	if err != nil && err != io.EOF && r.err == nil { //nolint:errorlint // only io.EOF itself is the end, as in database/sql
		r.err = err
	}
	return err
}

func (r *rows) HasNextResultSet() bool {
	sets, ok := r.source.Driver().(driver.RowsNextResultSet)
	return ok && sets.HasNextResultSet()
}

func (r *rows) NextResultSet() error {
	r.boxer = boxer{}
	return r.note(r.source.NextResultSet())
}

func (r *rows) Close() error {
	err := r.note(r.source.Close())
	if r.watcher != nil {
		r.watcher.finish(r.source.Tag(), r.count, r.err)
	}
	r.watcher, r.boxer = nil, boxer{}
	return err
}

package pgtext

import (
	"database/sql/driver"
	"io"

	"github.com/pgtext/pgtext/internal/backend"
)

var _ driver.RowsNextResultSet = (*rows)(nil)

// rows hands a result to database/sql, as text or as the driver's values, and reports its end to the watcher.
type rows struct {
	conversion
	source  backend.Rows
	strings stringMaker
	row     rowStrings
	bytes   byteBoxer
	batcher *batcher // set while export.Rows reads these rows

	watcher watcher
	count   int64
	err     error // what cut the rows short
	atEnd   bool  // the application has read past the last row
}

func (r *rows) Columns() []string { return r.source.Driver().Columns() }

// Next is how Go 1.26 reads a row. It cannot see the destinations, so Text mode gives text for every column.
func (r *rows) Next(dest []driver.Value) error {
	if r.batcher != nil {
		return r.fillBatch()
	}
	if err := r.advance(); err != nil {
		return err
	}
	if r.scope.includesAny() {
		return r.note(r.fillText(dest))
	}
	return r.note(r.source.Values(dest))
}

// converts reports whether column i may be given as text.
func (r *rows) converts(i int) bool { return r.untouched == 0 || !r.untouched.Has(r.source.Type(i)) }

func (r *rows) advance() error {
	r.watcher.entry.Resume()
	if r.row.printer != nil {
		r.row.next()
	}
	err := r.source.Advance()
	r.watcher.entry.Pause()
	if err != nil {
		r.atEnd = true
		return r.note(err)
	}
	r.count++
	if r.watcher.entry.WantsRows() {
		r.watcher.addRow(r.source)
	}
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
	r.row = rowStrings{}
	r.bytes = byteBoxer{}
	r.atEnd = false
	r.watcher.entry.StopRows()
	r.watcher.entry.Resume()
	defer r.watcher.entry.Pause()
	return r.note(r.source.NextResultSet())
}

func (r *rows) Close() error {
	// After the last result database/sql closes the rows before its Next returns, so the application is still waiting.
	if len(r.watcher.tags) > 0 && (!r.atEnd || r.HasNextResultSet()) {
		r.watcher.dropTagsIfCancelled()
	}
	r.watcher.entry.Resume()
	err := r.note(r.source.Close())
	if r.watcher.active() {
		r.watcher.finish(r.source.Tag(), r.count, r.err)
	}
	r.bytes = byteBoxer{} // its buffers may be large
	return err
}

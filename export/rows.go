package export

import (
	"context"
	"database/sql"
	"io"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// Rows writes the rest of the current result of rows to w. The rows may come from any driver, wrapped or not.
// It closes them unless it succeeds and they have a further result.
//
// Prefer [Query] where there is a choice. Rows cannot cancel the query, so after a failed write it waits for the
// driver to read what is left. Outside Text mode it cannot know pgx's session zone: a timestamptz is printed in
// [Options.Location], or else in the value's own zone.
func Rows(w io.Writer, rows *sql.Rows, opts Options) (Stats, error) {
	whole := false
	defer func() {
		if !whole {
			_ = rows.Close() // there is an error or a panic to report
		}
	}()
	j, err := newLocalJob(opts, w)
	if err != nil {
		return Stats{}, err
	}
	scanned, err := source.Scanned(rows, opts.Location)
	if err != nil {
		return Stats{}, err
	}
	out := format.NewOutput(context.Background(), j.format, j.meter, w)
	if err = j.copy(out, scanned); err == nil {
		err = j.finish(out, scanned.Result())
	}
	whole = err == nil
	return j.stats(), err
}

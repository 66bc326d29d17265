package export

import (
	"cmp"
	"context"
	"database/sql"
	"io"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// Rows writes the rest of the current result of rows to w. The rows may come from any driver, wrapped or not.
// It closes them, unless it has written the whole result and they have a further one.
//
// Prefer [Query] where there is a choice. Rows cannot cancel the query, so after a failed write, or at the Limit, it
// waits for the driver to read what is left.
//
// A timestamptz is printed in [Options.Location], in every mode. Without one it is as Scan gives it: in the session's
// zone as text, and in its own zone as a time.Time.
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
	defer scanned.Close()
	out := format.NewOutput(context.Background(), j.format, j.meter, w)
	err = j.copy(out, scanned)
	if err == nil && j.stats().Truncated {
		err = cmp.Or(rows.Close(), rows.Err()) // the statement may still fail
	}
	if err == nil {
		err = j.finish(out, scanned.Result())
	}
	whole = err == nil
	return j.stats(), err
}

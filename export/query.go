package export

import (
	"context"
	"database/sql"
	"io"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// A Queryer is a *sql.DB, *sql.Conn or *sql.Tx.
type Queryer interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Query runs a query and writes its result to w. pgtext must wrap db, in any mode.
//
// The output equals that of COPY (query) TO STDOUT in that session. Outside a transaction the query runs read-only.
// To export a statement that writes, give a Tx, and commit it once the output is whole.
//
// After an error the output is not whole. If a write fails or ctx ends, Query does not read the rest of the result:
// that ends the connection, and a Tx on it. The pool stays usable. With [Options.Settings] in a Tx, Query first reads on
// for up to two seconds after a failed write, so that it can leave the Tx as it was.
func Query(ctx context.Context, w io.Writer, db Queryer, opts Options, query string, args ...any) (Stats, error) {
	j, err := newJob(opts, w)
	if err != nil {
		return Stats{}, err
	}
	out := format.NewOutput(ctx, j.format, j.meter, w)
	result, err := j.run(ctx, out, source.Of(db), j.query(query, args))
	if err == nil {
		err = j.finish(out, result)
	}
	stats := j.stats()
	if err == nil {
		err = stats.Tag.UnmarshalText([]byte(result.Tag))
	}
	return stats, err
}

package source

import (
	"context"
	"io"
	"slices"
	"sync/atomic"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A Request asks the wrapper for a query's wire values. It travels in the query's context, which is the only thing
// that database/sql passes to a driver untouched.
type Request struct {
	Query Query

	claimed atomic.Bool
	rows    DriverRows
	batch   *column.Batch
	// ended is written only in Fetch, under database/sql's lock, since the goroutine that closes cancelled rows reads it.
	ended bool
}

// DriverRows are Rows behind database/sql, which may want the connection back while a batch is still being encoded.
type DriverRows interface {
	Rows
	// Release does to the connection what Close does, but leaves the last batch valid until Close.
	Release()
}

type requestKey struct{}

// Claim returns the Request that a statement serves, or nil if it is not an export's. Tracers and hooks run
// statements of their own with the export's context, so the SQL must be the export's, and only one claim succeeds.
// The caller must go on to Start or Fail. It is conn.query, in the root package's run.go.
func Claim(ctx context.Context, sql string) *Request {
	r, _ := ctx.Value(requestKey{}).(*Request)
	if r == nil || r.claimed.Load() || !sameWords(sql, r.Query.SQL) || !r.claimed.CompareAndSwap(false, true) {
		return nil
	}
	return r
}

// sameWords allows for wrappers that add a comment to a statement, or respell its placeholders.
func sameWords(a, b string) bool { return a == b || slices.Equal(words(a), words(b)) }

func words(sql string) (words []string) {
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.Word || t.Kind == sqlscan.Name || t.Kind == sqlscan.String {
			words = append(words, t.Text)
		}
	}
	return words
}

// Start gives the export its rows.
func (r *Request) Start(rows DriverRows) { r.rows = rows }

// Fail gives up the claim, since database/sql may try the statement again on another connection.
func (r *Request) Fail() { r.claimed.Store(false) }

// Fetch reads the next batch for the export, and returns it too. The wrapper calls it for each sql.Rows.Next.
func (r *Request) Fetch() (_ *column.Batch, err error) {
	r.batch, err = r.rows.Next()
	r.ended = err == io.EOF //nolint:errorlint // an error that wraps io.EOF is a lost connection
	return r.batch, err
}

// Ended reports whether the last Fetch found the proper end of the rows.
func (r *Request) Ended() bool { return r.ended }

package source

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
)

// A Pipeline is a Source that has been told which queries will come. If they need nothing but the server's text, it
// sends them all with the first, so that the server works on one while the client writes the one before.
type Pipeline struct {
	src     Source
	waiting []string // nil if each query is to be sent by itself
	rows    Rows     // of all the queries, once they have been sent
}

// Pipeline returns src for these queries of pgtext's own, which must be run in their order, in the Conn's transaction,
// and have no arguments. Close must be called.
func (c *Conn) Pipeline(src Source, queries []string) *Pipeline {
	if !c.handle.Pipelines || len(queries) < 2 {
		queries = nil
	}
	return &Pipeline{src: src, waiting: queries}
}

// ErrOneAtATime is a driver's answer to a Query that is Several, if it finds that it cannot run one. It has sent nothing.
var ErrOneAtATime = errors.New("export: this connection runs one query at a time")

var errOutOfStep = errors.New("export: the server's results do not match the queries that were sent")

// Query implements Source. The first query decides whether they are all sent together.
func (p *Pipeline) Query(ctx context.Context, q Query) (Rows, error) {
	sent := p.rows != nil
	if !sent && (p.waiting == nil || !q.ServerText || !q.Verbatim) {
		return p.src.Query(ctx, q)
	}
	if len(p.waiting) == 0 || q.SQL != p.waiting[0] {
		return nil, errOutOfStep
	}

	var err error
	if sent {
		err = p.nextResult()
	} else {
		err = p.sendAll(ctx, q)
	}
	if errors.Is(err, ErrOneAtATime) {
		p.waiting = nil
		return p.src.Query(ctx, q)
	}
	p.waiting = p.waiting[1:]
	return pipedRows{p}, err
}

// sendAll sends all the queries, with the options of the first.
func (p *Pipeline) sendAll(ctx context.Context, first Query) (err error) {
	all := first
	all.SQL = strings.Join(p.waiting, ";\n")
	all.Several = true
	p.rows, err = p.src.Query(ctx, all)
	return err
}

// nextResult waits for the next query's columns, which an empty batch announces.
func (p *Pipeline) nextResult() error {
	_, err := p.rows.Next()
	if AtEnd(err) {
		return errOutOfStep
	}
	return err
}

// Close is Rows.Close for all the queries.
func (p *Pipeline) Close() {
	if p.rows != nil {
		p.rows.Close()
	}
}

// pipedRows are the rows of one of a Pipeline's queries.
type pipedRows struct{ p *Pipeline }

func (r pipedRows) Result() *Result { return r.p.rows.Result() }

// Next takes an empty batch for the end of its query's rows.
func (r pipedRows) Next() (*column.Batch, error) {
	batch, err := r.p.rows.Next()
	switch {
	case AtEnd(err):
		return nil, errOutOfStep
	case err != nil || batch.Len() > 0:
		return batch, err
	case len(r.p.waiting) > 0:
		return nil, io.EOF
	}
	_, err = r.p.rows.Next() // the last query reads to the very end, which frees the connection
	if err == nil {
		err = errOutOfStep
	}
	return nil, err
}

func (pipedRows) Close() {}

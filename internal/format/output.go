package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgtext/pgtext/internal/column"
)

// Parts supplies the files into which an Output cuts its result. Calls of the two methods alternate.
type Parts interface {
	// Next starts the next file.
	Next() (io.Writer, error)
	// Done ends that file, which is whole.
	Done(rows int64) error
}

// An Output takes a result from one connection or several, and writes it as one file or as parts.
type Output struct {
	// Table, if it is set before the first rows, is named in the error for a value.
	Table string

	format Format
	meter  *Meter
	limit  Limit
	parts  Parts
	sheet  sheet
	taken  atomic.Int64 // rows that encoders have been given

	mu             sync.Mutex
	started        bool
	columns        []column.Column
	file           File // nil until NewEncoder
	dest           *countingWriter
	rows, partRows int64 // that have been written in all, and to file
	err            error // once a write has failed, no other connection may add to the output
}

// NewOutput returns an Output that writes to w in the format f until ctx ends, and counts in meter what it writes.
func NewOutput(ctx context.Context, f Format, meter *Meter, w io.Writer) *Output {
	return NewParts(ctx, f, meter, Limit{}, onePart{w})
}

// NewParts is NewOutput into files, of which the next starts before a row that would exceed limit.
func NewParts(ctx context.Context, f Format, meter *Meter, limit Limit, parts Parts) *Output {
	return &Output{format: f, meter: meter, limit: limit, parts: parts, dest: &countingWriter{ctx: ctx}}
}

// A sheet is an Output's place in a file of several results.
type sheet struct {
	name    string
	before  *Output // from which it takes the file over
	hasNext bool
	whole   bool
}

// NewSheets returns an Output for each name, all into one file, for a format with that trait.
// Each must be finished before the next gets its first query.
func NewSheets(ctx context.Context, f Format, meter *Meter, names []string, file Parts) []*Output {
	outs := make([]*Output, len(names))
	for i, name := range names {
		outs[i] = NewParts(ctx, f, meter, Limit{}, file)
		outs[i].sheet = sheet{name: name, hasNext: i+1 < len(names)}
		if i > 0 {
			outs[i].sheet.before = outs[i-1]
			outs[i].dest = outs[0].dest
		}
	}
	return outs
}

type onePart struct{ w io.Writer }

func (p onePart) Next() (io.Writer, error) { return p.w, nil }
func (onePart) Done(int64) error           { return nil }

// Limit returns the most that a part holds, for an encoder whose blocks cannot be cut.
func (o *Output) Limit() Limit { return o.limit }

// Columns returns the result's columns. It may be called once no connection is writing.
func (o *Output) Columns() []column.Column { return o.columns }

// Rows returns how many rows of the result have been written. It may be called once no connection is writing.
func (o *Output) Rows() int64 { return o.rows }

// Started reports whether a query has given the output its columns.
func (o *Output) Started() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.started
}

// NewEncoder returns the encoder for one query. A table has a query for each page range, and the first one's columns count.
func (o *Output) NewEncoder(columns []column.Column) (Encoder, error) {
	err := o.locked(func() error {
		if o.file != nil {
			return nil
		}
		o.started = true
		o.columns = slices.Clone(columns) // later parts need them when this query is gone
		return o.startPart()
	})
	if err != nil {
		return nil, err
	}
	return o.format.NewEncoder(columns, o), nil
}

// Encode gives a batch to one of the output's encoders. In a *ValueError it adds the rows before the batch.
func (o *Output) Encode(e Encoder, batch *column.Batch) error {
	rowsBefore := o.taken.Add(int64(batch.Len())) - int64(batch.Len())
	err := e.Encode(batch)
	if bad, ok := errors.AsType[*ValueError](err); ok {
		bad.Row += rowsBefore
	}
	return err
}

// Write is for encoders. It writes a block, and starts the next part whenever the file has no room for the rest.
func (o *Output) Write(block Block) error {
	return o.locked(func() error {
		for left := block.Len(); left > 0; left = block.Len() {
			if err := o.file.Write(block); err != nil {
				return fmt.Errorf("export: %w", err)
			}
			written := int64(left - block.Len())
			o.rows += written
			o.partRows += written
			if block.Len() == 0 {
				break
			}
			if err := o.endPart(End{}); err != nil {
				return err
			}
			if err := o.startPart(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Finish ends the last file. It is called only if all went well.
func (o *Output) Finish(end End) error { return o.locked(func() error { return o.endPart(end) }) }

// locked gives the file to one connection at a time, and counts what it writes.
func (o *Output) locked(do func() error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return o.err
	}
	rowsBefore := o.rows
	o.err = do()
	if o.rows > rowsBefore || o.dest.written > 0 {
		o.meter.Add(o.rows-rowsBefore, o.dest.written)
		o.dest.written = 0
	}
	return o.err
}

func (o *Output) startPart() (err error) {
	switch before := o.sheet.before; {
	case before == nil:
		o.dest.w, err = o.parts.Next()
		if err != nil {
			return err
		}
		o.file = o.format.NewFile(o.dest, o.limit)
		o.partRows = 0
	case before.sheet.whole:
		o.file = before.file
		o.partRows = before.partRows
		before.file = nil
	default:
		return fmt.Errorf("export: the sheet %s would start before %s is whole", o.sheet.name, before.sheet.name)
	}
	if err := o.file.Begin(o.sheet.name, o.columns); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	return nil
}

func (o *Output) endPart(end End) error {
	if o.file == nil {
		return errors.New("export: there is no result to finish")
	}
	o.sheet.whole = true
	if o.sheet.hasNext {
		return nil
	}
	if err := o.file.Close(end); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	o.file = nil // a feed keeps its outputs, which must not keep their buffers
	return o.parts.Done(o.partRows)
}

// A countingWriter counts bytes, and makes an error of a short write that has none.
// It fails once ctx has ended, which stops a format that does its work in Close.
type countingWriter struct {
	ctx     context.Context
	w       io.Writer
	written int64
}

// A contextWriter can give up a write that is waiting, as for a client that reads nothing.
type contextWriter interface {
	WriteContext(ctx context.Context, p []byte) (int, error)
}

func (c *countingWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	write := c.w.Write
	if w, ok := c.w.(contextWriter); ok {
		write = func(p []byte) (int, error) { return w.WriteContext(c.ctx, p) }
	}
	n, err := write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	c.written += int64(n)
	return n, err
}

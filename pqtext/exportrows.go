package pqtext

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/source/pgwire"
)

// exportRows reads the result of an export's statement from the wire.
type exportRows struct {
	source.Plan
	session     *pqSession
	wire        *wire
	simple      bool   // the SQL has several statements, and so goes by the simple protocol
	description answer // of the statement, before it ran

	described bool     // the server has told the columns, or that there are none
	complete  bool     // it has sent the last row, and the tag
	ending    []string // the values that came after that
	released  bool
	err       error // what Next returns from now on
}

func (r *exportRows) Next() (*column.Batch, error) {
	if r.err != nil {
		return nil, r.err
	}
	batch := &r.wire.reader.Batch
	batch.Reset()
	err := r.wire.ctx.Err()
	wasDescribed := r.described
	for err == nil && r.wire.awaited > 0 {
		if r.described != wasDescribed {
			return batch, nil // if the Query is Several, an empty batch marks a result's end, and the next one's start
		}
		if r.described && !r.complete {
			err = r.wire.breaks(r.wire.reader.TakeRows(len(r.Columns)))
		}
		if err == nil && batch.Len() > 0 {
			return batch, nil
		}
		if err == nil {
			err = r.receive()
		}
	}
	if err == nil {
		err = r.Finish(r.ending)
	}
	r.err = cmp.Or(r.explain(err), io.EOF)
	r.Release()
	return nil, r.err
}

// receive waits for one message of the result, and acts on it.
func (r *exportRows) receive() error {
	message, err := r.wire.receive()
	if err != nil {
		return err
	}
	switch kind := message[0]; {
	case r.complete && kind == dataRow:
		r.ending, err = appendTexts(r.ending, message)
	case r.complete:
	case kind == dataRow && r.described:
		err = r.wire.reader.AddRow(message, len(r.Columns))
	case kind == rowDescription:
		return r.setColumns(message)
	case kind == noData:
		return r.setNoResult()
	case kind == commandComplete && r.Query.Several:
		r.described = false
		r.Columns = nil
	case kind == commandComplete && (r.described || r.simple):
		r.SetTag(readTag(message))
		r.complete = !r.simple
	case kind == emptyQueryResponse:
		r.complete = r.described && !r.simple
	case kind == readyForQuery && r.simple:
		r.complete = true
		if !r.described && !r.Query.Several {
			return r.setNoResult()
		}
	case kind == copyInResponse:
		err = errors.New("export: the statement waits for rows, and returns none")
	case kind == parseComplete, kind == bindComplete, kind == commandComplete: // the last is that of Begin
	case kind == copyOutResponse, kind == copyData, kind == copyDone: // what COPY prints is no result
	default:
		err = pgwire.ErrMalformed
	}
	return r.wire.breaks(err)
}

func (r *exportRows) setColumns(message []byte) error {
	if r.described {
		return source.ErrSeveralResults
	}
	r.described = true
	fields, err := readFields(message)
	if err != nil {
		return r.wire.breaks(err)
	}
	if err := r.SetColumns(fields); err != nil {
		return err
	}
	needsStyle := func(c column.Column) bool { return c.Type.Needs&column.DateStyle != 0 }
	if r.simple && !slices.ContainsFunc(r.Columns, needsStyle) {
		r.Watched = 0 // planSimple could not know the columns
	}
	return nil
}

func (r *exportRows) setNoResult() error {
	r.described = true
	r.Result().NoResult = true
	return r.SetColumns(nil)
}

// explain returns the error to report once the statement has been sent. It is never driver.ErrBadConn, on which
// database/sql would run the statement again.
func (r *exportRows) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case servererror.Code(err) != "":
		return r.Failed(err)
	case r.wire.ctx.Err() != nil:
		return r.wire.ctx.Err()
	case r.wire.broken != nil:
		return fmt.Errorf("%w: %w", errLostConnection, err)
	}
	return err
}

// Release implements source.DriverRows. Any error has been reported by Next, or comes after the export has failed.
func (r *exportRows) Release() {
	if r.released {
		return
	}
	r.released = true
	r.err = cmp.Or(r.err, source.ErrClosedEarly)
	w := r.wire
	defer w.close()
	// An export that gives up need not lose the connection if the rest of the answer has arrived.
	if w.awaited > 0 && w.reader.BufferedEnds() >= w.awaited {
		w.reader.KeepBatch() // another goroutine may still be encoding it
		w.skipAnswers()
	}
	if r.ReadOnly && w.awaited == 0 && w.broken == nil && !w.Idle() { // an error has kept the Ending from running
		w.rollBack()
	}
}

func (r *exportRows) Close() {
	r.Release()
	if r.wire != nil {
		r.wire.reader.Free()
		r.wire = nil
	}
}

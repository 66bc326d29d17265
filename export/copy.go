package export

import (
	"errors"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

var errNoResult = errors.New("export: the statement ran, but it returns no rows: give a query, without COPY, or add RETURNING")

// copy is the loop of every export from a source: it gives the format the columns of rows, and then each batch.
func (j *job) copy(out *format.Output, rows source.Rows) error {
	result := rows.Result()
	if err := j.takeColumns(out.Table, result); err != nil {
		return err
	}
	copyRows := j.copyBatches
	if j.opts.Edit != nil || j.opts.Limit > 0 {
		copyRows = j.copyRowByRow
	}
	encoder, err := copyRows(out, rows)
	if err != nil {
		return err
	}
	if result.NoResult && !j.traits.PrintsTags {
		return errNoResult
	}
	return encoder.Close()
}

// copyBatches passes the source's batches on as they are. It returns the encoder, which is still to be closed.
func (j *job) copyBatches(out *format.Output, rows source.Rows) (format.Encoder, error) {
	encoder, err := out.NewEncoder(rows.Result().Columns)
	if err != nil {
		return nil, err
	}
	return encoder, j.eachBatch(out.Table, rows, func(batch *column.Batch) error { return encode(out, encoder, batch) })
}

// copyRowByRow is copyBatches with Edit and Limit between the source and the format.
func (j *job) copyRowByRow(out *format.Output, rows source.Rows) (format.Encoder, error) {
	w, err := newRowWriter(out, rows.Result().Visible(), j.opts.Edit != nil)
	if err != nil {
		return nil, err
	}
	return w.encoder, j.offerRows(rows, j.newRow(out.Table, rows.Result()), w.write, w.flush)
}

// eachBatch passes each batch of rows to visit, until that fails.
func (j *job) eachBatch(table string, rows source.Rows, visit func(*column.Batch) error) error {
	result := rows.Result()
	mustCheckUTF8 := j.utf8 && !result.UTF8
	for {
		batch, err := rows.Next()
		if source.AtEnd(err) {
			return nil
		}
		if err == nil && mustCheckUTF8 {
			err = j.checkCellsAreUTF8(table, result.Columns, batch)
		}
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
	}
}

// encode gives a batch to the format, and says where a value stands that the format cannot hold.
func encode(out *format.Output, encoder format.Encoder, batch *column.Batch) error {
	err := out.Encode(encoder, batch)
	if bad, ok := errors.AsType[*format.ValueError](err); ok {
		return &ValueError{Table: out.Table, Column: bad.Column, Row: bad.Row + 1, Err: bad.Err}
	}
	return err
}

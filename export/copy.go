package export

import (
	"errors"
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

var errNoResult = errors.New("export: the statement ran, but it returns no rows: give a query, without COPY, or add RETURNING")

// copy is the loop of every export: it gives the format the columns of rows, and then each batch.
func (j *job) copy(out *format.Output, rows source.Rows) error {
	result := rows.Result()
	if err := j.checkColumns(column.Names(result.Columns)); err != nil {
		return err
	}
	mustCheckUTF8 := j.utf8 && !result.UTF8
	if mustCheckUTF8 {
		if err := checkNamesAreUTF8(result.Columns); err != nil {
			return err
		}
	}
	encoder, err := out.NewEncoder(result.Columns)
	if err != nil {
		return err
	}
	for {
		batch, err := rows.Next()
		if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection
			break
		}
		if err == nil && mustCheckUTF8 {
			err = checkCellsAreUTF8(result.Columns, batch)
		}
		if err == nil {
			err = out.Encode(encoder, batch)
		}
		if bad, ok := errors.AsType[*format.ValueError](err); ok {
			return &ValueError{Table: out.Table, Column: bad.Column, Row: bad.Row + 1, Err: bad.Err}
		}
		if err != nil {
			return err
		}
	}
	if result.NoResult && !j.traits.PrintsTags {
		return errNoResult
	}
	return encoder.Close()
}

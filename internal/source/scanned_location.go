package source

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// relocatedRows print each timestamptz of other Rows in one location, in the ISO style. That includes those inside
// arrays and ranges, and it does not matter in which zone or format they came.
type relocatedRows struct {
	Rows
	location *time.Location
	// typesKnown is false if a timestamptz may have come as a string, in a column that has no type name.
	typesKnown bool

	result  Result
	batch   column.Batch
	values  [][]byte
	text    column.Scratch
	instant column.Scratch
}

func relocated(rows Rows, location *time.Location, typesKnown bool) Rows {
	r := &relocatedRows{Rows: rows, location: location, typesKnown: typesKnown, result: *rows.Result()}
	r.result.Columns = slices.Clone(r.result.Columns)
	r.values = make([][]byte, len(r.result.Columns))
	r.takeTypes()
	return r
}

// InLocation returns rows of Go values with each timestamptz printed in location.
func InLocation(rows DriverRows, location *time.Location, typesKnown bool) DriverRows {
	return relocatedDriverRows{relocated(rows, location, typesKnown), rows.Release}
}

type relocatedDriverRows struct {
	Rows
	release func()
}

func (r relocatedDriverRows) Release() { r.release() }

func (r *relocatedRows) Result() *Result { return &r.result }

// takeTypes follows the inner columns, whose types can change from one batch to the next.
func (r *relocatedRows) takeTypes() {
	for i, c := range r.Rows.Result().Columns {
		if holdsTimestampTZ(c.Type) {
			c.Encoder = column.Encoder{Type: c.Type, FromGoValue: true}
		}
		r.result.Columns[i].Encoder = c.Encoder
	}
}

func holdsTimestampTZ(t *column.Type) bool {
	for t.Elem != nil {
		t = t.Elem
	}
	return t == column.TimestampTZ
}

func (r *relocatedRows) Next() (*column.Batch, error) {
	inner := r.Rows.Result()
	inner.Stopped = r.result.Stopped
	batch, err := r.Rows.Next()
	if err != nil {
		r.result.Tag = inner.Tag
		r.result.NoResult = inner.NoResult
		return nil, err
	}
	r.takeTypes()
	r.batch.Reset()
	for _, row := range batch.Rows {
		if err := row.Split(r.values); err != nil {
			return nil, err
		}
		if err := r.relocateRow(r.values); err != nil {
			return nil, err
		}
		moved := r.batch.Buffer()
		for _, value := range r.values {
			moved = moved.Append(value)
		}
		r.batch.Keep(moved)
	}
	if batch.Large != nil {
		r.batch.Large = batch.Large
		if err := r.relocateRow(r.batch.Large); err != nil {
			return nil, err
		}
	}
	return &r.batch, nil
}

// relocateRow replaces the values that hold times. The new ones last until the next call.
func (r *relocatedRows) relocateRow(values [][]byte) error {
	r.text.Reset()
	columns := r.Rows.Result().Columns
	for i, value := range values {
		moved, err := r.relocate(&columns[i].Encoder, value)
		if err != nil {
			return columns[i].Failed(fmt.Errorf("cannot change the time zone: %w", err))
		}
		values[i] = moved
	}
	return nil
}

var errUnnamedType = errors.New("the driver does not say whether this text is a timestamptz: " +
	"on a mock, name the column's type with OfType")

// relocate returns a value with its times in the location.
func (r *relocatedRows) relocate(e *column.Encoder, value []byte) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	if !holdsTimestampTZ(e.Type) {
		if !r.typesKnown && e.Type == column.Other && r.isTimestampTZ(value) {
			return nil, errUnnamedType
		}
		return value, nil
	}
	if e.Type == column.TimestampTZ {
		grown, err := r.appendTime(e, r.text.Buffer(), value)
		return r.text.Keep(grown), err
	}
	grown, err := r.appendNested(r.text.Buffer(), value)
	return r.text.Keep(grown), err
}

var textTimestampTZ = column.Encoder{Type: column.TimestampTZ}

// isTimestampTZ reports whether text is a finite timestamptz in the ISO style.
func (r *relocatedRows) isTimestampTZ(text []byte) bool {
	if len(text) == 0 || text[0] < '0' || text[0] > '9' {
		return false
	}
	r.instant.Reset()
	_, err := textTimestampTZ.ToBinary(&r.instant, text)
	return err == nil
}

// appendTime appends one timestamptz.
func (r *relocatedRows) appendTime(e *column.Encoder, dst, value []byte) ([]byte, error) {
	r.instant.Reset()
	instant, err := e.ToBinary(&r.instant, value)
	if err != nil {
		// The other styles have an abbreviation in place of the offset, which does not tell the instant.
		return dst, err
	}
	if len(instant) != 8 {
		return dst, column.ErrMalformedRow
	}
	switch micros := int64(binary.BigEndian.Uint64(instant)); micros {
	case math.MaxInt64:
		return append(dst, "infinity"...), nil
	case math.MinInt64:
		return append(dst, "-infinity"...), nil
	default:
		const secondsFrom1970To2000 = column.DaysFrom1970To2000 * 86400
		at := time.Unix(secondsFrom1970To2000+micros/1e6, micros%1e6*1e3)
		return textcodec.AppendTimestampTZ(dst, at.In(r.location)), nil
	}
}

// appendNested appends the text of an array or a range. A finite timestamptz has a space in it, so the server puts
// each between quotes, which may have backslashes before them. Nothing else after the bounds has a colon.
func (r *relocatedRows) appendNested(dst, text []byte) ([]byte, error) {
	// An array's bounds, as in [0:1]={…}, have colons too.
	if end := bytes.IndexByte(text, '='); end >= 0 {
		dst = append(dst, text[:end]...)
		text = text[end:]
	}
	for {
		end := bytes.IndexAny(text, `"\`)
		if end < 0 {
			return append(dst, text...), nil
		}
		if piece := text[:end]; bytes.IndexByte(piece, ':') < 0 {
			dst = append(dst, piece...)
		} else {
			var err error
			dst, err = r.appendTime(&textTimestampTZ, dst, piece)
			if err != nil {
				return dst, err
			}
		}
		dst = append(dst, text[end])
		text = text[end+1:]
	}
}

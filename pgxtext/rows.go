package pgxtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source/pgxwire"
)

var _ backend.Rows = (*rows)(nil)

var errColumnCount = errors.New("pgtext: a row does not have the columns that the statement was described with")

type rows struct {
	ctx     context.Context // the query's, for resolving a zone's abbreviation
	session *session
	result  pgx.Rows
	plan    scanPlan

	fields   []pgconn.FieldDescription
	names    []string
	encoders []column.Encoder
	decoders []decoder // made as they are needed

	pending bool // the first row has been read, and not yet handed over
	raw     [][]byte
	scratch column.Scratch

	parsedUnder string // the settings that non-ISO text was read back with, if any was
	unsure      error
}

func newRows(ctx context.Context, s *session, result pgx.Rows, p scanPlan, pending bool) *rows {
	r := &rows{ctx: ctx, session: s, result: result, plan: p, pending: pending, fields: result.FieldDescriptions()}
	r.names = pgxwire.ColumnNames(r.fields)
	r.encoders = make([]column.Encoder, len(r.fields))
	for i, f := range r.fields {
		r.encoders[i] = p.Encoder(column.TypeOfOID(f.DataTypeOID), f.Format == pgx.BinaryFormatCode)
	}
	return r
}

func (r *rows) Driver() driver.Rows { return r }

func (r *rows) Columns() []string { return r.names }

func (r *rows) Type(i int) *column.Type { return r.encoders[i].Type }

func (r *rows) Advance() error {
	r.scratch.Reset()
	if r.pending {
		r.pending = false
	} else if !r.result.Next() {
		r.release()
		return cmp.Or(r.result.Err(), io.EOF)
	}
	if r.raw = r.result.RawValues(); len(r.raw) != len(r.encoders) {
		return errColumnCount
	}
	return nil
}

func (r *rows) Next(dest []driver.Value) error {
	if err := r.Advance(); err != nil {
		return err
	}
	return r.Values(dest)
}

func (r *rows) Cell(i int) (column.Form, []byte, error) {
	return r.encoders[i].Cell(&r.scratch, r.raw[i])
}

// NextResultSet finds none: pgx gives the first result alone.
func (r *rows) NextResultSet() error { return io.EOF }

func (r *rows) Close() error {
	r.result.Close()
	r.release()
	if err := r.result.Err(); err != nil {
		return err
	}
	return r.unsure
}

// release must come as soon as the result has ended, before the connection can start another.
func (r *rows) release() {
	// The connection keeps this slice, and through it the buffer of the last row, however large.
	clear(r.raw)
	r.raw, r.scratch = nil, nil
	// The server reports a new setting only after the rows.
	if r.parsedUnder != "" && r.parsedUnder != r.session.timeSettings() {
		r.unsure = errors.New("pgtext: the statement changed DateStyle or TimeZone, " +
			"so times that were scanned from its text may be wrong; set DateStyle to ISO")
	}
	r.parsedUnder = ""
}

func (r *rows) Tag() string { return r.result.CommandTag().String() }

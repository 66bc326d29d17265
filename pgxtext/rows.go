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
	ctx     context.Context // the query's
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

	printed column.Setting // what the text that the application got of binary values depends on
	err     error          // why the result is not to be trusted, once it has ended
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
		return cmp.Or(r.Close(), io.EOF)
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

func (r *rows) Text(i int) (column.Form, []byte, error) {
	e := &r.encoders[i]
	if e.Binary && r.raw[i] != nil {
		r.printed |= e.Type.Needs
	}
	return e.Cell(&r.scratch, r.raw[i])
}

// NextResultSet finds none: pgx gives the first result alone.
func (r *rows) NextResultSet() error { return io.EOF }

// Close must come as soon as the result has ended, before the connection can start another. It may come again.
func (r *rows) Close() error {
	r.result.Close()
	r.err = cmp.Or(r.result.Err(), r.err, r.session.checkPrinted(r.ctx, &r.plan, r.printed))
	// The connection keeps this slice, and through it the buffer of the last row, however large.
	clear(r.raw)
	r.raw, r.scratch, r.printed = nil, nil, 0
	return r.err
}

func (r *rows) Tag() string { return r.result.CommandTag().String() }

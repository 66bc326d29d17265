package pgxtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

var _ backend.Rows = (*rows)(nil)

var errColumnCount = errors.New("pgtext: a row does not have the columns that the statement was described with")

type rows struct {
	ctx     context.Context // the query's, for resolving a zone's abbreviation
	session *session
	result  pgx.Rows
	plan    plan

	fields   []pgconn.FieldDescription
	names    []string
	encoders []column.Encoder
	decoders []decoder // made as they are needed

	pending   bool // the first row has been read, and not yet handed over
	raw       [][]byte
	scratch   column.Scratch
	exportSQL string
}

func newRows(ctx context.Context, s *session, result pgx.Rows, p plan, pending bool) *rows {
	r := &rows{ctx: ctx, session: s, result: result, plan: p, pending: pending, fields: result.FieldDescriptions()}
	r.names = columnNames(r.fields)
	r.encoders = make([]column.Encoder, len(r.fields))
	for i, f := range r.fields {
		r.encoders[i] = column.Encoder{
			Type: column.TypeOfOID(f.DataTypeOID), Binary: f.Format == pgx.BinaryFormatCode, Style: p.style, Zone: p.zone,
		}
	}
	return r
}

func columnNames(fields []pgconn.FieldDescription) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

func (r *rows) Driver() driver.Rows { return r }

func (r *rows) Columns() []string { return r.names }

func (r *rows) Encoders() []column.Encoder { return r.encoders }

func (r *rows) NextRaw() ([][]byte, error) {
	if r.pending {
		r.pending = false
	} else if !r.result.Next() {
		if err := r.result.Err(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	r.raw = r.result.RawValues()
	if len(r.raw) != len(r.encoders) {
		return nil, errColumnCount
	}
	return r.raw, nil
}

func (r *rows) Advance() error {
	r.scratch.Reset()
	_, err := r.NextRaw()
	return err
}

func (r *rows) Next(dest []driver.Value) error {
	if err := r.Advance(); err != nil {
		return err
	}
	return r.Values(dest)
}

func (r *rows) Cell(i int) (column.Cell, error) { return r.encoders[i].Cell(&r.scratch, r.raw[i]) }

// NextResultSet finds none: pgx gives the first result alone.
func (r *rows) NextResultSet() error { return io.EOF }

func (r *rows) Close() error {
	r.result.Close()
	// The connection keeps this slice, and through it the buffer of the last row, however large.
	clear(r.raw)
	r.raw, r.scratch = nil, nil
	if r.exportSQL != "" {
		var types wireSet
		for _, e := range r.encoders {
			types |= 1 << e.Type
		}
		r.session.noteExport(r.exportSQL, types, r.result.CommandTag().RowsAffected())
	}
	return r.result.Err()
}

func (r *rows) Tag() string { return r.result.CommandTag().String() }

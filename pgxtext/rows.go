package pgxtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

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

	parsedUnder string // the settings that non-ISO text was read back with, if any was
	unsure      error
}

func newRows(ctx context.Context, s *session, result pgx.Rows, p plan, pending bool) *rows {
	r := &rows{ctx: ctx, session: s, result: result, plan: p, pending: pending, fields: result.FieldDescriptions()}
	r.names = columnNames(r.fields)
	r.encoders = make([]column.Encoder, len(r.fields))
	for i, f := range r.fields {
		binary := f.Format == pgx.BinaryFormatCode && !binaryIsText(f.DataTypeOID)
		r.encoders[i] = column.Encoder{Type: column.TypeOfOID(f.DataTypeOID), Binary: binary, Style: p.style, Zone: p.zone}
	}
	return r
}

// binaryIsText matters for binary that nobody asked for: from a BINARY cursor, or after a column has changed its
// type behind a cached description.
func binaryIsText(oid uint32) bool {
	return oid == pgtype.TextOID || oid == pgtype.VarcharOID || oid == pgtype.BPCharOID || oid == pgtype.NameOID || oid == pgtype.JSONOID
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
		r.release()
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

func (r *rows) Cell(i int) (column.Form, []byte, error) {
	return r.encoders[i].Cell(&r.scratch, r.raw[i])
}

// NextResultSet finds none: pgx gives the first result alone.
func (r *rows) NextResultSet() error { return io.EOF }

func (r *rows) Close() error {
	r.result.Close()
	r.release()
	if r.exportSQL != "" {
		var types wireSet
		for _, e := range r.encoders {
			types |= 1 << e.Type
		}
		r.session.noteExport(r.exportSQL, types, r.result.CommandTag().RowsAffected())
	}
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

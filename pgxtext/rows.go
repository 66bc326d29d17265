package pgxtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source/pgxwire"
)

var (
	_ backend.Rows     = (*rows)(nil)
	_ backend.WireRows = (*rows)(nil)
)

var errColumnCount = errors.New("pgtext: a row does not have the columns that the statement was described with")

type rows struct {
	ctx     context.Context // the query's
	session *session
	result  pgx.Rows
	plan    scanPlan

	fields   []pgconn.FieldDescription
	names    []string
	printers []printer
	decoders []decoder // made as they are needed

	pending bool     // the first row has been read, and not yet handed over
	raw     [][]byte // the current row; see wire
	unsplit int      // the size of the current row's message, if raw does not have its values yet
	scratch column.Scratch
	// ahead counts the rows that PrintAhead has printed, and that still wait in pgx's buffer.
	ahead int

	printed column.Setting // what the text that the application got of binary values depends on
	err     error          // why the result is not to be trusted, once it has ended
}

// A printer makes the text of one column's values.
type printer struct {
	column.Encoder
	// appendText is set if the values come in binary, and their cells are text.
	appendText column.AppendFunc
	// needs are the settings that the client follows to print them.
	needs column.Setting
	// buf has room for the text of any type that Scan asks for in binary.
	buf [48]byte
}

func newRows(ctx context.Context, s *session, result pgx.Rows, plan scanPlan, pending bool) *rows {
	r := &rows{ctx: ctx, session: s, result: result, plan: plan, pending: pending, fields: result.FieldDescriptions()}
	r.names = pgxwire.ColumnNames(r.fields)
	r.printers = make([]printer, len(r.fields))
	for i, f := range r.fields {
		p := &r.printers[i]
		p.Encoder = plan.Encoder(column.TypeOfOID(f.DataTypeOID), f.Format == pgx.BinaryFormatCode)
		if p.Binary && p.Type != column.Bytea {
			p.appendText = p.TextFunc()
			p.needs = p.Type.Needs
		}
	}
	return r
}

func (r *rows) Driver() driver.Rows { return r }

func (r *rows) Columns() []string { return r.names }

func (r *rows) Type(i int) *column.Type { return r.printers[i].Type }

func (r *rows) Advance() error {
	r.scratch.Reset()
	if r.ahead > 0 && !r.session.conn.IsClosed() {
		r.ahead--
		r.unsplit = r.session.buffer.skip()
		return nil
	}
	r.unsplit = 0
	if r.pending {
		r.pending = false
	} else if !r.result.Next() {
		return cmp.Or(r.Close(), io.EOF)
	}
	r.raw = r.result.RawValues()
	if len(r.raw) != len(r.printers) {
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
	return r.printers[i].Cell(&r.scratch, r.wire(i))
}

func (r *rows) Text(i int) (column.Form, []byte, error) {
	p := &r.printers[i]
	raw := r.wire(i)
	if p.appendText == nil || raw == nil {
		return p.Cell(&r.scratch, raw)
	}
	r.printed |= p.needs
	text, err := p.appendText(&p.Encoder, p.buf[:0], raw)
	return column.Text, slices.Clip(text), err
}

func (r *rows) Encoder(i int) column.Encoder { return r.printers[i].Encoder }

func (r *rows) Wire(i int) []byte {
	raw := r.wire(i)
	if raw != nil {
		r.printed |= r.printers[i].needs
	}
	return raw
}

// NextResultSet finds none: pgx gives the first result alone.
func (r *rows) NextResultSet() error { return io.EOF }

// Close must come as soon as the result has ended, before the connection can start another. It may come again.
func (r *rows) Close() error {
	r.result.Close()
	r.err = cmp.Or(r.result.Err(), r.err, r.session.checkPrinted(r.ctx, &r.plan, r.printed))
	// The connection keeps this slice, and through it the buffer of the last row, however large.
	clear(r.raw)
	r.raw = nil
	r.ahead = 0
	r.unsplit = 0
	r.scratch = nil
	r.printed = 0
	return r.err
}

func (r *rows) Tag() string { return r.result.CommandTag().String() }

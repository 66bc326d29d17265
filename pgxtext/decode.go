package pgxtext

import (
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
)

// A decoder turns a wire value into the driver.Value that stdlib gives for it.
// It goes through the connection's type map, where an application may have registered codecs of its own.
type decoder func(raw []byte) (driver.Value, error)

func newDecoder(m *pgtype.Map, oid uint32, format int16) decoder {
	switch column.TypeOfOID(oid) {
	case column.Bool:
		return decodeVia(m, oid, format, unchanged[bool])
	case column.Int2:
		return decodeVia(m, oid, format, widened[int16, int64])
	case column.Int4:
		return decodeVia(m, oid, format, widened[int32, int64])
	case column.Int8:
		return decodeVia(m, oid, format, unchanged[int64])
	case column.Float4:
		return decodeVia(m, oid, format, widened[float32, float64])
	case column.Float8:
		return decodeVia(m, oid, format, unchanged[float64])
	case column.OID, column.XID, column.CID:
		return decodeVia(m, oid, format, pgtype.Uint32.Value)
	case column.Date:
		return decodeVia(m, oid, format, pgtype.Date.Value)
	case column.Timestamp:
		return decodeVia(m, oid, format, pgtype.Timestamp.Value)
	case column.TimestampTZ:
		return decodeVia(m, oid, format, pgtype.Timestamptz.Value)
	}
	switch oid {
	case pgtype.ByteaOID, pgtype.JSONOID, pgtype.JSONBOID, pgtype.XMLOID:
		return decodeVia(m, oid, format, unchanged[[]byte])
	}
	return decodeVia(m, oid, format, unchanged[string])
}

func decodeVia[T any](m *pgtype.Map, oid uint32, format int16, value func(T) (driver.Value, error)) decoder {
	target := new(T)
	scan := m.PlanScan(oid, format, target)
	return func(raw []byte) (driver.Value, error) {
		if err := scan.Scan(raw, target); err != nil {
			return nil, err
		}
		return value(*target)
	}
}

func unchanged[T any](v T) (driver.Value, error) { return v, nil }

func widened[From int16 | int32 | float32, To int64 | float64](v From) (driver.Value, error) {
	return To(v), nil
}

// bareWire returns column i's value in the format that the bare driver would have got.
// For times that matters: pgx cannot parse most styles, and gives text another location than binary.
func (r *rows) bareWire(i int) (raw []byte, format int16, err error) {
	e := &r.encoders[i]
	if e.Binary || !r.plan.textTimes || e.Type.Class != column.DateTime {
		return r.raw[i], r.fields[i].Format, nil
	}
	if r.raw[i] != nil {
		raw, err = r.binaryTime(e.Type, string(r.raw[i]))
	}
	return raw, pgx.BinaryFormatCode, err
}

func (r *rows) Value(i int) (driver.Value, error) {
	raw, format, err := r.bareWire(i)
	if raw == nil {
		return nil, err
	}
	if r.decoders == nil {
		r.decoders = make([]decoder, len(r.fields))
	}
	if r.decoders[i] == nil {
		r.decoders[i] = newDecoder(r.session.conn.TypeMap(), r.fields[i].DataTypeOID, format)
	}
	return r.decoders[i](raw)
}

func (r *rows) Values(dest []driver.Value) (err error) {
	for i := range dest {
		if dest[i], err = r.Value(i); err != nil {
			return fmt.Errorf("convert field %d failed: %w", i, err)
		}
	}
	return nil
}

package pgxtext

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
)

// A decoder turns a wire value into the driver.Value that stdlib gives for it.
// It goes through the connection's type map, where an application may have registered codecs of its own.
type decoder func(raw []byte) (driver.Value, error)

func newDecoder(m *pgtype.Map, oid uint32, format int16) decoder {
	if decode := builtInDecoder(m, oid, format); decode != nil {
		return decode
	}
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

// builtInDecoder returns a decoder that needs no plan, for the commonest types while they have pgx's own codecs.
// For a query of one row, a plan costs more than the decoding.
func builtInDecoder(m *pgtype.Map, oid uint32, format int16) decoder {
	t, ok := m.TypeForOID(oid)
	if !ok {
		return nil
	}
	switch isBinary := format == pgtype.BinaryFormatCode; t.Codec.(type) {
	case pgtype.TextCodec:
		if oid == pgtype.TextOID || oid == pgtype.VarcharOID {
			return func(raw []byte) (driver.Value, error) { return string(raw), nil }
		}
	case pgtype.Int4Codec:
		if isBinary && oid == pgtype.Int4OID {
			return decodeInt[int32]
		}
	case pgtype.Int8Codec:
		if isBinary && oid == pgtype.Int8OID {
			return decodeInt[int64]
		}
	}
	return nil
}

func decodeInt[T int32 | int64](raw []byte) (driver.Value, error) {
	var n T
	if len(raw) != binary.Size(n) {
		return nil, fmt.Errorf("invalid length for int%d: %d", binary.Size(n), len(raw))
	}
	for _, b := range raw {
		n = n<<8 | T(b)
	}
	return int64(n), nil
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

func (r *rows) Value(i int) (driver.Value, error) {
	raw := r.wire(i)
	if raw == nil {
		return nil, nil
	}
	if r.decoders == nil {
		r.decoders = make([]decoder, len(r.fields))
	}
	if r.decoders[i] == nil {
		r.decoders[i] = newDecoder(r.session.conn.TypeMap(), r.fields[i].DataTypeOID, r.fields[i].Format)
	}
	value, err := r.decoders[i](raw)
	return value, r.explain(i, err)
}

// explain adds the cure to pgx's error for a time that came as text only because pgtext asked for that.
// pgx reads the ISO style alone. The others have no offset, and do not show which number is the month.
func (r *rows) explain(i int, err error) error {
	if e := &r.printers[i]; err != nil && r.plan.unreadableTimes && !e.Binary && e.Type.Class == column.DateTime {
		return fmt.Errorf("pgtext: this %s came as the server's text; to scan it as a time, "+
			"set DateStyle to ISO or use Native mode: %w", e.Type.Name, err)
	}
	return err
}

func (r *rows) Values(dest []driver.Value) (err error) {
	for i := range dest {
		dest[i], err = r.Value(i)
		if err != nil {
			return fmt.Errorf("convert field %d failed: %w", i, err)
		}
	}
	return nil
}

package parquet

import (
	"encoding/binary"
	"fmt"
	"math"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pgtext/pgtext/internal/column"
)

// A leaf is a Parquet type that is no list, with the way to make its values.
type leaf struct {
	node parquetgo.Node
	// wireSize is the length of the binary form, or 0 if that varies.
	wireSize int
	// fromBinary sets v from the binary form. If it is nil, the value is made of the text.
	// A Value is always set where it lies, since returning one takes longer than all the rest.
	fromBinary func(v *parquetgo.Value, raw []byte) error
	// decimal is set for a DECIMAL.
	decimal *decimal
}

var (
	stringLeaf = leaf{node: parquetgo.String()}
	jsonLeaf   = leaf{node: parquetgo.JSON()}

	leaves = map[*column.Type]leaf{
		column.Bool:        {node: parquetgo.Leaf(parquetgo.BooleanType), wireSize: 1, fromBinary: setBool},
		column.Int2:        {node: parquetgo.Int(16), wireSize: 2, fromBinary: setInt16},
		column.Int4:        {node: parquetgo.Int(32), wireSize: 4, fromBinary: setInt32},
		column.Int8:        {node: parquetgo.Int(64), wireSize: 8, fromBinary: setInt64},
		column.OID:         {node: parquetgo.Uint(32), wireSize: 4, fromBinary: setInt32},
		column.Float4:      {node: parquetgo.Leaf(parquetgo.FloatType), wireSize: 4, fromBinary: setFloat},
		column.Float8:      {node: parquetgo.Leaf(parquetgo.DoubleType), wireSize: 8, fromBinary: setDouble},
		column.Date:        {node: parquetgo.Date(), wireSize: 4, fromBinary: setDate},
		column.Time:        {node: parquetgo.TimeAdjusted(parquetgo.Microsecond, false), wireSize: 8, fromBinary: setTime},
		column.Timestamp:   {node: parquetgo.TimestampAdjusted(parquetgo.Microsecond, false), wireSize: 8, fromBinary: setTimestamp},
		column.TimestampTZ: {node: parquetgo.TimestampAdjusted(parquetgo.Microsecond, true), wireSize: 8, fromBinary: setTimestamp},
		column.UUID:        {node: parquetgo.UUID(), wireSize: 16, fromBinary: setUUID},
		column.Bytea:       {node: parquetgo.Leaf(parquetgo.ByteArrayType), fromBinary: setBytes},
		column.JSON:        jsonLeaf,
		column.JSONB:       jsonLeaf,
	}
)

// layoutOf returns how a column is stored: as a leaf inside this many lists. An array of a domain over an array has two.
func (f parquetFormat) layoutOf(c *column.Column) (l leaf, lists int) {
	if !f.isTyped(c.Name) {
		return stringLeaf, 0
	}
	scalar := *c
	for ; scalar.Type.Class == column.Array; lists++ {
		scalar.Type = scalar.Type.Elem
	}
	if precision, scale, ok := scalar.PrecisionScale(); ok {
		return decimalLeaf(precision, scale), lists
	}
	if l, ok := leaves[scalar.Type]; ok {
		return l, lists
	}
	return stringLeaf, lists
}

var be = binary.BigEndian

func setBool(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.BooleanValue(raw[0] != 0)
	return nil
}

func setInt16(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.Int32Value(int32(int16(be.Uint16(raw))))
	return nil
}

func setInt32(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.Int32Value(int32(be.Uint32(raw)))
	return nil
}

func setInt64(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.Int64Value(int64(be.Uint64(raw)))
	return nil
}

func setFloat(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.FloatValue(math.Float32frombits(be.Uint32(raw)))
	return nil
}

func setDouble(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.DoubleValue(math.Float64frombits(be.Uint64(raw)))
	return nil
}

func setUUID(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.FixedLenByteArrayValue(raw)
	return nil
}

func setBytes(v *parquetgo.Value, raw []byte) error {
	*v = parquetgo.ByteArrayValue(raw)
	return nil
}

func setDate(v *parquetgo.Value, raw []byte) error {
	switch days := int32(be.Uint32(raw)); {
	case days == math.MaxInt32:
		return cannotHold("DATE", "infinity")
	case days == math.MinInt32:
		return cannotHold("DATE", "-infinity")
	case days > math.MaxInt32-column.DaysFrom1970To2000: // which is past the server's last date too
		return cannotHold("DATE", "so late a date")
	default:
		*v = parquetgo.Int32Value(days + column.DaysFrom1970To2000)
		return nil
	}
}

func setTime(v *parquetgo.Value, raw []byte) error {
	if be.Uint64(raw) >= column.MicrosPerDay {
		return cannotHold("TIME", "24:00:00")
	}
	return setInt64(v, raw)
}

func setTimestamp(v *parquetgo.Value, raw []byte) error {
	const from1970To2000 = column.DaysFrom1970To2000 * column.MicrosPerDay
	switch micros := int64(be.Uint64(raw)); {
	case micros == math.MaxInt64:
		return cannotHold("TIMESTAMP", "infinity")
	case micros == math.MinInt64:
		return cannotHold("TIMESTAMP", "-infinity")
	case micros >= math.MaxInt64-from1970To2000: // DuckDB would read the greatest integer as infinity
		return cannotHold("TIMESTAMP", "a time after 294247-01-10 04:00:54.775806")
	default:
		*v = parquetgo.Int64Value(micros + from1970To2000)
		return nil
	}
}

func cannotHold(parquetType, value string) error {
	return fmt.Errorf("a Parquet %s cannot hold %.50s", parquetType, value)
}

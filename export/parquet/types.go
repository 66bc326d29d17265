package parquet

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/pgtext/pgtext/internal/column"
)

// PostgreSQL's binary forms are big-endian, and Parquet's numbers are little-endian.
var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

// A storage is one of Parquet's physical types, with the order of its values.
type storage struct {
	physical metadata.Type
	// size is the length of a value in a vector, or 0 if that varies.
	size   int
	bounds boundsFunc
}

var (
	booleans   = storage{metadata.Boolean, 1, booleanBounds}
	int32s     = storage{metadata.Int32, 4, int32Bounds}
	uint32s    = storage{metadata.Int32, 4, uint32Bounds}
	int64s     = storage{metadata.Int64, 8, int64Bounds}
	int128s    = storage{metadata.FixedLenByteArray, 16, int128Bounds}
	uuids      = storage{metadata.FixedLenByteArray, 16, uuidBounds}
	floats     = storage{metadata.Float, 4, floatBounds}
	doubles    = storage{metadata.Double, 8, doubleBounds}
	byteArrays = storage{metadata.ByteArray, 0, byteArrayBounds}
)

// A leaf is a Parquet type that is no list, with the way to make its values.
type leaf struct {
	storage
	// logical says what the stored values mean, and converted says the same to older readers. Both may be unset.
	logical   metadata.LogicalTypeValue
	converted thrift.Null[deprecated.ConvertedType]

	// fromBinary appends the value that has this binary form. If it is nil, the value is made from the text.
	fromBinary func(dst, raw []byte) ([]byte, error)
	// wireSize is the length of the binary form, or 0 if that varies.
	wireSize int
	// decimal is set for a DECIMAL.
	decimal *decimal
}

var (
	microseconds = metadata.TimeUnit{Value: &metadata.MicroSeconds{}}

	stringLeaf = &leaf{storage: byteArrays, logical: &metadata.StringType{}, converted: thrift.New(deprecated.UTF8)}
	jsonLeaf   = &leaf{storage: byteArrays, logical: &metadata.JsonType{}, converted: thrift.New(deprecated.Json)}

	leaves = map[*column.Type]*leaf{
		column.Bool:   {storage: booleans, fromBinary: appendBool, wireSize: 1},
		column.Float4: {storage: floats, fromBinary: append32, wireSize: 4},
		column.Float8: {storage: doubles, fromBinary: append64, wireSize: 8},
		column.Bytea:  {storage: byteArrays, fromBinary: appendBytes},
		column.JSON:   jsonLeaf,
		column.JSONB:  jsonLeaf,
		column.Int2: {
			storage: int32s, fromBinary: appendInt16, wireSize: 2,
			logical: &metadata.IntType{BitWidth: 16, IsSigned: true}, converted: thrift.New(deprecated.Int16),
		},
		column.Int4: {
			storage: int32s, fromBinary: append32, wireSize: 4,
			logical: &metadata.IntType{BitWidth: 32, IsSigned: true}, converted: thrift.New(deprecated.Int32),
		},
		column.Int8: {
			storage: int64s, fromBinary: append64, wireSize: 8,
			logical: &metadata.IntType{BitWidth: 64, IsSigned: true}, converted: thrift.New(deprecated.Int64),
		},
		column.OID: {
			storage: uint32s, fromBinary: append32, wireSize: 4,
			logical: &metadata.IntType{BitWidth: 32}, converted: thrift.New(deprecated.Uint32),
		},
		column.Date: {
			storage: int32s, fromBinary: appendDate, wireSize: 4,
			logical: &metadata.DateType{}, converted: thrift.New(deprecated.Date),
		},
		column.Timestamp: {
			storage: int64s, fromBinary: appendTimestamp, wireSize: 8,
			logical: &metadata.TimestampType{Unit: microseconds}, converted: thrift.New(deprecated.TimestampMicros),
		},
		column.TimestampTZ: {
			storage: int64s, fromBinary: appendTimestamp, wireSize: 8,
			logical: &metadata.TimestampType{IsAdjustedToUTC: true, Unit: microseconds}, converted: thrift.New(deprecated.TimestampMicros),
		},
	}

	// Spark refuses a file that has either of these, and pandas a list of UUIDs.
	uuidAndTimeLeaves = map[*column.Type]*leaf{
		column.UUID: {storage: uuids, fromBinary: appendUUID, wireSize: 16, logical: &metadata.UUIDType{}},
		column.Time: {
			storage: int64s, fromBinary: appendTime, wireSize: 8,
			logical: &metadata.TimeType{Unit: microseconds}, converted: thrift.New(deprecated.TimeMicros),
		},
	}
)

// A layout is how a column is stored: as a leaf inside some lists. An array of a domain over an array has two.
type layout struct {
	*leaf
	lists int
}

func (f *parquetFormat) layoutOf(c *column.Column) layout {
	if c.AsText {
		return layout{leaf: stringLeaf}
	}
	scalar, lists := *c, 0
	for scalar.Type.Class == column.Array {
		scalar.Type = scalar.Type.Elem
		lists++
	}
	return layout{f.leafOf(&scalar), lists}
}

func (f *parquetFormat) leafOf(c *column.Column) *leaf {
	if c.Type == column.Numeric {
		if d, ok := decimalOf(c); ok {
			return d.leaf()
		}
		return f.otherNumerics
	}
	if l, ok := leaves[c.Type]; ok {
		return l
	}
	if l, ok := uuidAndTimeLeaves[c.Type]; ok && f.uuidAndTimeTypes {
		return l
	}
	return stringLeaf
}

func appendBool(dst, raw []byte) ([]byte, error) { return append(dst, min(raw[0], 1)), nil }

func appendInt16(dst, raw []byte) ([]byte, error) {
	return le.AppendUint32(dst, uint32(int16(be.Uint16(raw)))), nil
}

func append32(dst, raw []byte) ([]byte, error) { return le.AppendUint32(dst, be.Uint32(raw)), nil }

func append64(dst, raw []byte) ([]byte, error) { return le.AppendUint64(dst, be.Uint64(raw)), nil }

func appendUUID(dst, raw []byte) ([]byte, error) { return append(dst, raw...), nil }

func appendBytes(dst, raw []byte) ([]byte, error) {
	return append(le.AppendUint32(dst, uint32(len(raw))), raw...), nil
}

func appendDate(dst, raw []byte) ([]byte, error) {
	days := int32(be.Uint32(raw))
	switch {
	case days == math.MaxInt32:
		return dst, cannotHold("DATE", "infinity")
	case days == math.MinInt32:
		return dst, cannotHold("DATE", "-infinity")
	case days > math.MaxInt32-column.DaysFrom1970To2000: // only a Go value can be so late
		return dst, cannotHold("DATE", "so late a date")
	}
	return le.AppendUint32(dst, uint32(days+column.DaysFrom1970To2000)), nil
}

func appendTime(dst, raw []byte) ([]byte, error) {
	if be.Uint64(raw) >= column.MicrosPerDay {
		return dst, cannotHold("TIME", "24:00:00")
	}
	return append64(dst, raw)
}

func appendTimestamp(dst, raw []byte) ([]byte, error) {
	const from1970To2000 = column.DaysFrom1970To2000 * column.MicrosPerDay
	micros := int64(be.Uint64(raw))
	switch {
	case micros == math.MaxInt64:
		return dst, cannotHold("TIMESTAMP", "infinity")
	case micros == math.MinInt64:
		return dst, cannotHold("TIMESTAMP", "-infinity")
	case micros >= math.MaxInt64-from1970To2000: // DuckDB would read the greatest integer as infinity
		return dst, cannotHold("TIMESTAMP", "a time after 294247-01-10 04:00:54.775806")
	}
	return le.AppendUint64(dst, uint64(micros+from1970To2000)), nil
}

func cannotHold(parquetType, value string) error {
	return fmt.Errorf("a Parquet %s cannot hold %.50s", parquetType, value)
}

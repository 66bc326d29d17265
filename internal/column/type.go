// Package column turns one column's values into text: from PostgreSQL's wire formats with an Encoder,
// and from a driver's Go values with Values. Scan and export share both.
package column

import "strings"

// A Type is a PostgreSQL type that needs treatment of its own.
type Type uint8

// Other is every type whose text passes through untouched.
const (
	Other Type = iota
	Bytea
	Bool
	Int2
	Int4
	Int8
	Uint4 // oid, xid and cid
	Float4
	Float8
	Numeric
	Money
	Date
	Time
	TimeTZ
	Timestamp
	TimestampTZ
	Interval
	UUID
)

var types = []struct {
	oid  uint32
	name string
	Type
}{
	{16, "bool", Bool}, {17, "bytea", Bytea}, {20, "int8", Int8}, {21, "int2", Int2}, {23, "int4", Int4},
	{26, "oid", Uint4}, {28, "xid", Uint4}, {29, "cid", Uint4}, {700, "float4", Float4}, {701, "float8", Float8},
	{790, "money", Money}, {1082, "date", Date}, {1083, "time", Time}, {1114, "timestamp", Timestamp},
	{1184, "timestamptz", TimestampTZ}, {1186, "interval", Interval}, {1266, "timetz", TimeTZ},
	{1700, "numeric", Numeric}, {2950, "uuid", UUID},
}

// aliases are the names that SQL and other drivers have for the same types. pgx reports money by its OID.
var aliases = map[string]Type{
	"boolean": Bool, "smallint": Int2, "int": Int4, "integer": Int4, "bigint": Int8,
	"real": Float4, "float": Float8, "double": Float8, "double precision": Float8, "decimal": Numeric, "790": Money,
	"time without time zone": Time, "time with time zone": TimeTZ,
	"timestamp without time zone": Timestamp, "datetime": Timestamp, "timestamp with time zone": TimestampTZ,
	"blob": Bytea, "tinyblob": Bytea, "mediumblob": Bytea, "longblob": Bytea, "binary": Bytea, "varbinary": Bytea,
}

// TypeOfOID returns the Type of a column with the given type OID.
func TypeOfOID(oid uint32) Type {
	for _, t := range types {
		if t.oid == oid {
			return t.Type
		}
	}
	return Other
}

// TypeOfName returns the Type of a column whose driver gives it this type name.
func TypeOfName(name string) Type {
	for _, t := range types {
		if len(t.name) == len(name) && strings.EqualFold(t.name, name) {
			return t.Type
		}
	}
	return aliases[strings.ToLower(name)]
}

// OIDs returns the type OIDs that have the Type t.
func (t Type) OIDs() []uint32 {
	var oids []uint32
	for _, known := range types {
		if known.Type == t {
			oids = append(oids, known.oid)
		}
	}
	return oids
}

func (t Type) String() string {
	for _, known := range types {
		if known.Type == t {
			return known.name
		}
	}
	return "value of this type"
}

// IsNumber reports whether t is an integer, a float or numeric.
func (t Type) IsNumber() bool { return Int2 <= t && t <= Numeric }

// Package column turns one column's values into PostgreSQL's text or JSON: from the server's wire formats with an
// [Encoder], and from a driver's Go values with [Values]. Scan and the exports share both.
//
// Types form a tree: an array, a range or a multirange holds the Type of its elements. Each family of types has a
// file, which declares its types and the functions that print them, and names the server's function that each mirrors.
package column

import (
	"fmt"
	"strconv"
)

// A Type is a PostgreSQL type that the client knows. There is one Type for each, so they are compared as pointers.
type Type struct {
	OID   uint32
	Name  string // as in pg_type
	Class Class
	// Elem is the type inside an array, a range or a multirange.
	Elem *Type
	// Needs lists the settings on which the type's text depends.
	Needs Setting

	// arrayOID is the OID of the type's arrays, or 0 if it has none.
	arrayOID uint32
	// aliases are the names that SQL and other drivers have for the type.
	aliases []string

	// appendText prints a binary value. It is nil if only the server can do that.
	appendText AppendFunc
	// parse makes the binary form of the text. It is set if typed formats store the value itself.
	parse parser
	// prefersText says that exports do not ask for the binary form, though the client can print it.
	prefersText bool
	// alphabet has every byte that the text can hold under the settings that the client knows, or is "" for any.
	alphabet string
	// delimiter stands between the type's values in an array. The default is a comma.
	delimiter byte

	// binaryToJSON and textToJSON print a value as JSON. The default is its text as a string.
	binaryToJSON, textToJSON AppendFunc
	// isJSON says that the type's text is JSON already.
	isJSON bool
	// asString is the same type with its numbers printed as JSON strings, if a float64 cannot hold them all.
	asString *Type
}

// A Class groups the types that formats treat alike.
type Class uint8

// The classes. A type that no format treats specially is Plain.
const (
	Plain   Class = iota
	Integer       // oid and the transaction IDs too
	Float
	Decimal
	DateTime // date, timestamp and timestamptz, whose text follows DateStyle
	Array
	Range
	Multirange
)

// Other stands for every type that the client does not know. Its text passes through untouched.
var Other = withDefaults(Type{Name: "unknown type"})

var (
	typesByOID  = map[uint32]*Type{}
	typesByName = map[string]*Type{}
)

// define makes a type and its array type known to TypeOfOID and TypeOfName.
func define(declared Type) *Type {
	t := withDefaults(declared)
	typesByOID[t.OID] = t
	typesByName[t.Name] = t
	for _, alias := range t.aliases {
		typesByName[alias] = t
	}
	if t.arrayOID != 0 {
		define(arrayOf(t))
	}
	return t
}

func withDefaults(t Type) *Type {
	if t.delimiter == 0 {
		t.delimiter = ','
	}
	if t.textToJSON == nil {
		t.textToJSON = appendJSONString
	}
	if t.binaryToJSON == nil && t.appendText != nil {
		t.binaryToJSON = inQuotes(t.appendText)
	}
	return &t
}

// TypeOfOID returns the Type of a column with the given type OID.
func TypeOfOID(oid uint32) *Type {
	if t, ok := typesByOID[oid]; ok {
		return t
	}
	return Other
}

// TypeOfName returns the Type of a column whose driver gives it this type name, in any case.
func TypeOfName(name string) *Type {
	// Drivers use upper case, and this runs for each column of each query, so it does not allocate.
	var buf [32]byte
	lower := append(buf[:0], name...)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c - 'A' + 'a'
		}
	}
	if t, ok := typesByName[string(lower)]; ok {
		return t
	}
	// pgx names a type that it does not know, such as money, by its OID.
	if name != "" && isDigit(name[0]) {
		if oid, err := strconv.ParseUint(name, 10, 32); err == nil {
			return TypeOfOID(uint32(oid))
		}
	}
	return Other
}

func (t *Type) String() string { return t.Name }

// IsNumber reports whether t is an integer, a float or numeric.
func (t *Type) IsNumber() bool { return t.Class == Integer || t.Class == Float || t.Class == Decimal }

// HasBinary reports whether the client can print the type's binary form.
func (t *Type) HasBinary() bool { return t.appendText != nil }

// wrongLength is the error for a binary value that cannot be of the named type.
func wrongLength(typeName string, raw []byte) error {
	return fmt.Errorf("pgtext: a binary %s cannot be %d bytes long", typeName, len(raw))
}

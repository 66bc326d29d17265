// Package column turns one column's values into PostgreSQL's text: from the server's wire formats with an [Encoder],
// and from a driver's Go values with [Values]. Scan and the exports share both.
//
// Each family of types has a file, which declares its types and the functions that print their binary values.
package column

import (
	"fmt"
	"strings"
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

	// appendText prints a binary value. It is nil if only the server can do that.
	appendText func(e *Encoder, dst, raw []byte) ([]byte, error)
	// prefersText says that the binary form saves the server nothing, so exports do not ask for it.
	prefersText bool
	// alphabet has every byte that the text can hold under the settings that the client knows, or is "" for any.
	alphabet string
	// aliases are the names that SQL and other drivers have for the type.
	aliases []string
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
)

// Other stands for every type that the client does not know. Its text passes through untouched.
var Other = &Type{Name: "value of this type"}

var (
	typesByOID  = map[uint32]*Type{}
	typesByName = map[string]*Type{}
)

// define makes a type known to TypeOfOID and TypeOfName.
func define(t Type) *Type {
	typesByOID[t.OID], typesByName[t.Name] = &t, &t
	for _, alias := range t.aliases {
		typesByName[alias] = &t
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
	return Other
}

func (t *Type) String() string { return t.Name }

// IsNumber reports whether t is an integer, a float or numeric.
func (t *Type) IsNumber() bool { return t.Class == Integer || t.Class == Float || t.Class == Decimal }

// HasBinaryText reports whether the client can print the type's binary values.
func (t *Type) HasBinaryText() bool { return t.appendText != nil }

// SendFunction returns the name of the SQL function that gives a value's binary form as a bytea.
func (t *Type) SendFunction() string {
	if t.Class == Integer || t.Class == Float || t == Bool || t == Bytea {
		return t.Name + "send"
	}
	return strings.TrimPrefix(t.Name, "_") + "_send"
}

// wrongLength is the error for a binary value that cannot be of e's type.
func (e *Encoder) wrongLength(raw []byte) error {
	return fmt.Errorf("pgtext: a binary %v cannot be %d bytes long", e.Type, len(raw))
}

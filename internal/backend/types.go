package backend

import "github.com/pgtext/pgtext/internal/column"

// Types is a set of column types. Its first bits are those of pgtext.Types.
type Types uint

// The groups of types.
const (
	Times Types = 1 << iota
	Integers
	Floats
	Bools
	OtherTypes
)

// Has reports whether t is in the set.
func (s Types) Has(t *column.Type) bool {
	group := OtherTypes
	switch {
	case t.Class == column.DateTime, t == column.Time, t == column.TimeTZ, t == column.Interval:
		group = Times
	case t.Class == column.Integer:
		group = Integers
	case t.Class == column.Float:
		group = Floats
	case t == column.Bool:
		group = Bools
	}
	return s&group != 0
}

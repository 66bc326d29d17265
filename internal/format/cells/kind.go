package cells

import "github.com/pgtext/pgtext/internal/column"

// A Kind is what the formats need to know of a cell's type. Each cell has its own, since a column of Go values can
// change its type between rows. The text of such a value may be anything, whatever its Kind.
type Kind uint8

// The kinds. Number and Money are the types that psql aligns to the right.
const (
	Text Kind = iota
	Number
	Money
	Bool
	Date
	Timestamp // with or without a time zone
	Time      // without a time zone
)

const xid8OID = 5069

func kindOf(t *column.Type) Kind {
	switch {
	case t.IsNumber(), t.OID == xid8OID:
		return Number
	case t == column.Money:
		return Money
	case t == column.Bool:
		return Bool
	case t == column.Date:
		return Date
	case t == column.Timestamp, t == column.TimestampTZ:
		return Timestamp
	case t == column.Time:
		return Time
	}
	return Text
}

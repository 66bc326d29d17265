package export

import (
	"errors"
	"fmt"

	"github.com/pgtext/pgtext/internal/source"
)

// ErrEmpty is wrapped by the error of an export that has no rows, if [Options.FailIfEmpty] is set.
var ErrEmpty = errors.New("export: there are no rows")

// ErrOptions is wrapped by each refusal of options, of a [TableSpec], of [Files] or of a file's name. The same call
// will fail again, so in a handler it usually means a bad request.
var ErrOptions = source.ErrOptions

// A ValueError says that a value does not suit its column, or that the format cannot hold it.
// It is returned as a pointer.
type ValueError struct {
	// Table is empty unless the rows are a table's or a named query's.
	Table string
	// Column is the column's own name, and not its header. It is empty if a row has the wrong number of values.
	Column string
	// Row counts from 1. If several connections read a table, it counts the rows in the order in which they arrived.
	Row int64
	Err error
}

func (e *ValueError) Error() string {
	place := fmt.Sprintf("row %d", e.Row)
	if e.Column != "" {
		place += fmt.Sprintf(", column %q", e.Column)
	}
	if e.Table != "" {
		place = e.Table + ", " + place
	}
	return fmt.Sprintf("export: %s: %v", place, e.Err)
}

// Unwrap returns the cause.
func (e *ValueError) Unwrap() error { return e.Err }

// refuse marks err as a refusal of options. It returns nil for nil.
func refuse(err error) error { return source.Refuse(err) }

// refusef returns a refusal of options with this text.
func refusef(format string, args ...any) error {
	return refuse(fmt.Errorf("export: "+format, args...))
}

package backend

import (
	"context"
	"database/sql/driver"
	"errors"
)

// generic is the Session for a driver of which nothing is known. It makes exactly the calls that it is asked for.
type generic struct{ conn driver.Conn }

func (g generic) Query(ctx context.Context, call Call) (Rows, error) {
	rows, err := Query(ctx, g.conn, call)
	if err != nil {
		return nil, err
	}
	return &genericRows{ValueRows: ValueRows{Inner: rows}}, nil
}

// genericRows are the Rows of the generic Session.
type genericRows struct {
	ValueRows
	tag string
}

// IsGeneric reports whether the text of rows is made from Go values alone, by no knowledge of their driver.
func IsGeneric(rows Rows) bool {
	_, ok := rows.(*genericRows)
	return ok
}

func (r *genericRows) Close() error {
	err := r.ValueRows.Close()
	if tag, ok := errors.AsType[RowsTag](err); ok {
		r.tag = string(tag)
		return nil
	}
	return err
}

func (r *genericRows) Tag() string { return r.tag }

// A RowsTag is how a mock gives a query's command tag. It is the error of the rows' Close, since go-sqlmock has no
// other value that reaches the wrapper with them.
type RowsTag string //nolint:errname // it reports no failure

func (t RowsTag) Error() string {
	return "pgtext: rows with the tag " + string(t) + " need a database from mocktext"
}

func (g generic) Exec(ctx context.Context, call Call) (driver.Result, string, error) {
	result, err := Exec(ctx, g.conn, call)
	tagged, _ := result.(TaggedResult)
	return result, tagged.Tag, err
}

// A TaggedResult is how a mock gives the command tag of an Exec.
type TaggedResult struct {
	driver.Result
	Tag string
}

func (generic) BeforeBegin(context.Context) error { return nil }

func (generic) HasTags() bool { return false }

package backend

import (
	"context"
	"database/sql/driver"
)

// generic is the Session for a driver of which nothing is known. It makes exactly the calls that it is asked for.
type generic struct{ conn driver.Conn }

func (g generic) Query(ctx context.Context, call Call) (Rows, error) {
	rows, err := Query(ctx, g.conn, call)
	if err != nil {
		return nil, err
	}
	return &ValueRows{Inner: rows}, nil
}

func (g generic) Exec(ctx context.Context, call Call) (driver.Result, string, error) {
	result, err := Exec(ctx, g.conn, call)
	tagged, _ := result.(TaggedResult)
	return result, tagged.Tag, err
}

// A TaggedResult is how a mock gives a command tag.
type TaggedResult struct {
	driver.Result
	Tag string
}

func (generic) BeforeBegin(context.Context) error { return nil }

func (generic) HasTags() bool { return false }

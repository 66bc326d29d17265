package backend

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/pgtext/pgtext/internal/column"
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
	return result, "", err
}

func (generic) BeforeBegin(context.Context) error { return nil }

func (generic) HasTags() bool { return false }

func (generic) Render(_ context.Context, call Call) (Call, []Arg, error) {
	args := make([]Arg, len(call.Args))
	for i, arg := range call.Args {
		bytes, isBytes := arg.Value.([]byte)
		_, isValuer := arg.Value.(driver.Valuer) // the driver has yet to ask it for its value
		text, ok := column.AppendValue(nil, arg.Value, column.Other)
		switch {
		case arg.Value == nil || isBytes && bytes == nil:
			args[i].Null = true
		case ok && !isValuer:
			args[i].Text = string(text)
		default:
			args[i].Unknown = fmt.Sprintf("%T", arg.Value)
		}
	}
	return call, args, nil
}

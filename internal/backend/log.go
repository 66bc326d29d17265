package backend

import (
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/querylog"
)

// A LogSession is what the query log needs of a driver.
type LogSession interface {
	// Sending comes before a call whose arguments the log wants. It fills in sent, which has the call's SQL.
	// The call that it returns must be run in place of the one given.
	Sending(ctx context.Context, call Call, sent *querylog.Sent) (Call, error)
	// PID returns the server process's ID, or 0 if the driver does not tell it.
	PID() uint32
}

func (g generic) Sending(_ context.Context, call Call, sent *querylog.Sent) (Call, error) {
	sent.AddArgs(call.Args)
	sent.Encoder = g
	return call, nil
}

func (generic) EncodeArg(arg *querylog.Arg) bool {
	if _, ok := arg.Value.(driver.Valuer); ok {
		return false // the driver calls it itself, and a second call could answer differently
	}
	bytes, isBytes := arg.Value.([]byte)
	text, ok := column.AppendValue(nil, arg.Value, column.Other)
	arg.Text = string(text)
	arg.Null = arg.Value == nil || isBytes && bytes == nil
	return ok || arg.Null
}

func (generic) PID() uint32 { return 0 }

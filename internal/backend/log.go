package backend

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"

	"github.com/pgtext/pgtext/internal/column"
)

// A LogSession is what the query log needs of a driver.
type LogSession interface {
	// HoldArgs appends a call's arguments to dst before it runs, without encoding them. The call that it returns
	// must be run in place of the one given, so that no Valuer is called twice.
	HoldArgs(ctx context.Context, call Call, dst []Arg) (Call, []Arg, error)
	// EncodeArgs works out what the driver sent for those args that are still held. It does not use the connection.
	// backslashes says that the statement ran with standard_conforming_strings off.
	EncodeArgs(sql string, backslashes bool, args []Arg)
	// BackslashEscapes reports whether standard_conforming_strings is known to be off. It may ask the server.
	BackslashEscapes(ctx context.Context) bool
	// TextChangesScan reports whether running a query so that its rows have text could change the driver's values.
	TextChangesScan(ctx context.Context, call Call) bool
	// PrepareText readies the rows of a Native query to give text too, without changing their values or asking the server.
	PrepareText(rows Rows)
	// PID returns the server process's ID, or 0 if the driver does not tell it.
	PID() uint32
}

// An Arg is one argument of a logged statement.
type Arg struct {
	State  ArgState
	Number int          // 1 for $1
	GoType reflect.Type // of the application's value
	Value  any          // what the driver is given
	OID    uint32       // of the parameter's type, or 0 if the driver does not know it

	// EncodeArgs sets these.
	Text      string
	Null      bool
	Type      string // the name of the parameter's type, if it is a built-in one
	Condition string // if set, Text is right only on this condition
}

// An ArgState says whether an Arg has its text.
type ArgState uint8

// The states of an Arg.
const (
	ArgHeld         ArgState = iota // it has not been encoded yet
	ArgEncoded                      // it has Text, or is Null
	ArgUnrenderable                 // there is no telling what the driver sent
)

// AppendArgs appends values to dst, as held arguments.
func AppendArgs(dst []Arg, values []driver.NamedValue) []Arg {
	for i, v := range values {
		dst = append(dst, Arg{Number: i + 1, GoType: reflect.TypeOf(v.Value), Value: v.Value})
	}
	return dst
}

// EncodeHeld calls encode for each held argument. It sets the Arg's text, or reports that there is none.
func EncodeHeld(args []Arg, encode func(*Arg) (ok bool)) {
	for i := range args {
		if arg := &args[i]; arg.State == ArgHeld {
			arg.State = ArgUnrenderable
			if encode(arg) {
				arg.State = ArgEncoded
			}
		}
	}
}

// A OnceValuer stands in for a Valuer that both the driver and the log encode, and calls it only once.
type OnceValuer struct {
	Valuer driver.Valuer
	Asked  bool
	Answer driver.Value
	Err    error
}

// Value implements driver.Valuer.
func (o *OnceValuer) Value() (driver.Value, error) {
	if !o.Asked {
		o.Asked = true
		o.Answer, o.Err = o.Valuer.Value()
	}
	return o.Answer, o.Err
}

// GoString keeps the driver's errors, which quote the argument, as they would be without the stand-in.
func (o *OnceValuer) GoString() string { return fmt.Sprintf("%#v", o.Valuer) }

func (generic) HoldArgs(_ context.Context, call Call, dst []Arg) (Call, []Arg, error) {
	return call, AppendArgs(dst, call.Args), nil
}

func (generic) EncodeArgs(_ string, _ bool, args []Arg) {
	EncodeHeld(args, func(arg *Arg) bool {
		if _, ok := arg.Value.(driver.Valuer); ok {
			return false // the driver calls it itself, and a second call could answer differently
		}
		bytes, isBytes := arg.Value.([]byte)
		text, ok := column.AppendValue(nil, arg.Value, column.Other)
		arg.Text, arg.Null = string(text), arg.Value == nil || isBytes && bytes == nil
		return ok || arg.Null
	})
}

func (generic) BackslashEscapes(context.Context) bool { return false }

func (generic) TextChangesScan(context.Context, Call) bool { return false }

func (generic) PrepareText(Rows) {}

func (generic) PID() uint32 { return 0 }

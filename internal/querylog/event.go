package querylog

import "reflect"

// Sent is the event of a statement going to the server.
type Sent struct {
	SQL         string // after the driver has rewritten it, as for pgx.NamedArgs
	Backslashes bool   // standard_conforming_strings is off
	Args        []Arg
	Encoder     Encoder // nil if there is no telling what the arguments become
}

// AddArg appends an argument.
func (s *Sent) AddArg(value any) {
	s.Args = append(s.Args, Arg{Value: value, goType: reflect.TypeOf(value)})
}

// An Encoder works out what a driver sends.
type Encoder interface {
	// EncodeArg sets an argument's text, or reports that it has none. It does not use the connection.
	EncodeArg(*Arg) (ok bool)
}

// An Arg is one argument of a statement.
type Arg struct {
	Value any
	OID   uint32 // of the parameter's type, or 0 if that is not known

	// The Encoder sets these.
	Text       string
	Null       bool
	Type       string // the name of the parameter's type, if it is a built-in one
	Condition  string // if set, Text is right only on this condition
	MayBeBytea bool   // Text is raw bytes, which go to a bytea in hex and to any other type as they are

	goType         reflect.Type // of the application's value
	encoded, known bool         // the Encoder has been asked, and has given the text
}

// End is the event of a statement having finished.
type End struct {
	Tag  string
	Rows int64
	Err  error
}

package querylog

import (
	"database/sql/driver"
	"reflect"
	"strconv"
	"strings"
)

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

// AddArgs appends arguments as database/sql hands them over.
func (s *Sent) AddArgs(args []driver.NamedValue) {
	for i := range args {
		s.AddArg(args[i].Value)
	}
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
	Late  bool   // it must not be encoded before the statement has finished

	// The Encoder sets these.
	Text       string
	Null       bool
	Type       string // the name of the parameter's type, if it is a built-in one
	Condition  string // if set, Text is right only on this condition
	MayBeBytea bool   // Text is raw bytes, which go to a bytea in hex and to any other type as they are

	goType         reflect.Type // of the application's value
	start, end     int          // of its literal, in the buffer that the replay is made in
	encoded, known bool         // the Encoder has been asked, and has given the text
}

// End is the event of a statement having finished.
type End struct {
	Tag  string
	Rows int64 // read or affected, in case the tag has no count
	Err  error
}

// count returns the number at the end of the tag, or else Rows.
func (e *End) count() int64 {
	lastWord := e.Tag[strings.LastIndexByte(e.Tag, ' ')+1:]
	if lastWord == "" || lastWord[0] < '0' || lastWord[0] > '9' {
		return e.Rows
	}
	n, _ := strconv.ParseInt(lastWord, 10, 64) // the server sends digits
	return n
}

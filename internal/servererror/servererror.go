// Package servererror reads the errors that PostgreSQL reports, through any driver and without importing one.
package servererror

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// reported is what the errors of pgx and lib/pq have in common.
type reported interface {
	error
	SQLState() string
}

// Code returns the SQLSTATE of the server's error in err, or "" if err holds none.
func Code(err error) string {
	if server, ok := errors.AsType[reported](err); ok {
		return server.SQLState()
	}
	return ""
}

// Fields are the parts of a server's error. Those that the server did not send are zero.
type Fields struct {
	Code, Message, Detail, Hint string
	Constraint, Table, Column   string
	// Position is the place of the error in the statement. It counts characters from 1.
	Position int
}

// FieldsOf returns the parts of the server's error in err. All are zero if err holds none.
//
// The drivers export these parts as fields, and share no method for them. So they are looked up by name.
func FieldsOf(err error) Fields {
	server, ok := errors.AsType[reported](err)
	if !ok {
		return Fields{}
	}
	position, _ := strconv.Atoi(field(server, "Position")) // a number in pgx, and text that may be empty in lib/pq
	return Fields{
		Code:       server.SQLState(),
		Message:    field(server, "Message"),
		Detail:     field(server, "Detail"),
		Hint:       field(server, "Hint"),
		Constraint: field(server, "ConstraintName", "Constraint"),
		Table:      field(server, "TableName", "Table"),
		Column:     field(server, "ColumnName", "Column"),
		Position:   position,
	}
}

// field returns the text of the first of the named fields that err has.
func field(err reported, names ...string) string {
	value := reflect.Indirect(reflect.ValueOf(err))
	if value.Kind() != reflect.Struct {
		return ""
	}
	for _, name := range names {
		described, ok := value.Type().FieldByName(name)
		if !ok {
			continue
		}
		found, nilPointer := value.FieldByIndexErr(described.Index) // a wrapper may embed the driver's error
		if nilPointer == nil {
			return fmt.Sprint(found)
		}
	}
	return ""
}

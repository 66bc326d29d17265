package pqtext

import (
	"context"
	"database/sql/driver"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// lib/pq's Next, given no destinations, reads a row and parses none of it. This file reaches that row through lib/pq's
// private fields, and hands it back to be parsed when that is wanted. It changes nothing that lib/pq sends.

// rowFieldNames are lib/pq's names for those fields.
type rowFieldNames struct {
	unparsed, formats    string // of its rows: what Next has left of the message, and each column's format
	savedType, savedBody string // of its connection: a message that it takes before the socket's next one
}

var pqRowFields = rowFieldNames{"rb", "colFmts", "saveMessageType", "saveMessageBuffer"}

// A rowLayout says where the fields lie.
type rowLayout struct {
	rowsType, connType   reflect.Type
	unparsed, formats    uintptr
	savedType, savedBody uintptr
}

// provenRowLayout returns nil if this version of lib/pq fails the proof. Scan then prints lib/pq's Go values.
var provenRowLayout = sync.OnceValue(func() *rowLayout { return proveRowLayout(pqRowFields) })

// offsetOf finds a field that lies in memory as a T does, in the struct to which t points.
func offsetOf[T any](t reflect.Type, name string) (offset uintptr, ok bool) {
	if t.Kind() != reflect.Pointer || t.Elem().Kind() != reflect.Struct {
		return 0, false
	}
	field, ok := t.Elem().FieldByName(name)
	want := reflect.TypeFor[T]()
	if !ok || field.Type.Kind() != want.Kind() {
		return 0, false
	}
	if want.Kind() == reflect.Slice && field.Type.Elem().Kind() != want.Elem().Kind() {
		return 0, false
	}
	// The field may belong to an embedded struct, but must not lie behind a pointer.
	t = t.Elem()
	for _, i := range field.Index {
		if t.Kind() != reflect.Struct {
			return 0, false
		}
		offset += t.Field(i).Offset
		t = t.Field(i).Type
	}
	return offset, true
}

func findRowLayout(conn driver.Conn, rows driver.Rows, names rowFieldNames) *rowLayout {
	l := &rowLayout{rowsType: reflect.TypeOf(rows), connType: reflect.TypeOf(conn)}
	var found [4]bool
	l.unparsed, found[0] = offsetOf[[]byte](l.rowsType, names.unparsed)
	l.formats, found[1] = offsetOf[[]int](l.rowsType, names.formats)
	l.savedType, found[2] = offsetOf[byte](l.connType, names.savedType)
	l.savedBody, found[3] = offsetOf[[]byte](l.connType, names.savedBody)
	if slices.Contains(found[:], false) {
		return nil
	}
	return l
}

// A rowAccess is the fields of one query's rows, and of their connection.
type rowAccess struct {
	unparsed  *[]byte
	formats   *[]int
	savedType *byte
	savedBody *[]byte
}

// access returns false if the layout is nil, or is not that of these rows.
func (l *rowLayout) access(conn driver.Conn, rows driver.Rows) (rowAccess, bool) {
	if l == nil || reflect.TypeOf(rows) != l.rowsType || reflect.TypeOf(conn) != l.connType {
		return rowAccess{}, false
	}
	inRows := reflect.ValueOf(rows).UnsafePointer()
	inConn := reflect.ValueOf(conn).UnsafePointer()
	return rowAccess{
		unparsed:  (*[]byte)(unsafe.Add(inRows, l.unparsed)),
		formats:   (*[]int)(unsafe.Add(inRows, l.formats)),
		savedType: (*byte)(unsafe.Add(inConn, l.savedType)),
		savedBody: (*[]byte)(unsafe.Add(inConn, l.savedBody)),
	}, true
}

// row returns the row that Next(nil) has just read. It lasts until the next row is read.
func (a rowAccess) row() column.Row { return *a.unparsed }

func (a rowAccess) isBinary(i int) bool { return (*a.formats)[i] == binaryFormat }

// parse has rows parse the body of a DataRow into dest, as if the server had sent it next.
func (a rowAccess) parse(rows driver.Rows, body []byte, dest []driver.Value) error {
	*a.savedType = dataRow
	*a.savedBody = body
	err := rows.Next(dest)
	// lib/pq does not take the message if the context has ended.
	*a.savedType = 0
	*a.savedBody = nil
	return err
}

// proveRowLayout finds the fields, and reads a scripted result with them. It returns nil unless that gives just what
// the script has.
func proveRowLayout(names rowFieldNames) (proven *rowLayout) {
	defer func() { _ = recover() }() // a lib/pq that panics here has failed the proof

	fields := []source.Field{{OID: column.Int2.OID, Binary: true}, {OID: column.Int2.OID}, {OID: column.Date.OID}}
	conn, err := newScript().connect(
		describeRows(fields),
		dataRowOf("\x00\x07", "08", "2024-07-01"),
		dataRowOf("\x00\x09", "010", "2024-07-02"),
		appendMessage(nil, commandComplete, "SELECT 2\x00"),
		ready(idle),
	)
	if err != nil {
		return nil
	}
	inner, err := backend.Query(context.Background(), conn, backend.Call{})
	if err != nil {
		return nil
	}
	layout := findRowLayout(conn, inner, names)
	access, ok := layout.access(conn, inner)
	if !ok {
		return nil
	}

	// The leading zeros show that a text has not been parsed, and the order that parsing leaves the row as it is.
	r := newRawRows(inner, access)
	for day, texts := range [][]string{{"7", "08", "2024-07-01"}, {"9", "010", "2024-07-02"}} {
		if r.Advance() != nil {
			return nil
		}
		value, err := r.Value(2)
		date, _ := value.(time.Time)
		if err != nil || !date.Equal(time.Date(2024, time.July, 1+day, 0, 0, 0, 0, time.UTC)) {
			return nil
		}
		for i, want := range texts {
			if _, text, err := r.Text(i); err != nil || string(text) != want {
				return nil
			}
		}
	}
	if !source.AtEnd(r.Advance()) || r.Tag() != "SELECT 2" {
		return nil
	}
	return layout
}

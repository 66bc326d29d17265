package pqtext

import (
	"bytes"
	"encoding/binary"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/source/pgwire"
)

// This file writes and reads the few messages of PostgreSQL's protocol that an export needs. lib/pq exports no code
// for them.

var be = binary.BigEndian

// The types of the server's messages.
const (
	authentication       = 'R'
	bindComplete         = '2'
	commandComplete      = 'C'
	copyData             = 'd'
	copyDone             = 'c'
	copyInResponse       = 'G'
	copyOutResponse      = 'H'
	dataRow              = pgwire.DataRow
	emptyQueryResponse   = 'I'
	errorResponse        = 'E'
	noData               = 'n'
	noticeResponse       = 'N'
	notificationResponse = 'A'
	parameterDescription = 't'
	parameterStatus      = 'S'
	parseComplete        = '1'
	readyForQuery        = 'Z'
	rowDescription       = 'T'
)

// The types of the client's messages.
const (
	bindRequest     = 'B'
	describeRequest = 'D'
	executeRequest  = 'E'
	parseRequest    = 'P'
	queryRequest    = 'Q'
	syncRequest     = 'S'
	terminate       = 'X'
)

// idle is the status in a ReadyForQuery outside a transaction.
const idle = 'I'

// The format codes of a parameter or a column.
const (
	textFormat   = 0
	binaryFormat = 1
)

// appendMessage appends a message of the given type, whose body is the parts.
func appendMessage(dst []byte, kind byte, parts ...string) []byte {
	start := len(dst)
	dst = append(dst, kind, 0, 0, 0, 0)
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return setLength(dst, start)
}

// setLength finishes the last message of buf, which begins at start.
func setLength(buf []byte, start int) []byte {
	be.PutUint32(buf[start+1:], uint32(len(buf)-start-1))
	return buf
}

// A request is messages that go to the server in one write. Its statements and portals are the unnamed ones, which
// leave nothing behind in a pooler's session.
type request struct {
	buf     []byte
	answers int // how many times the server will say ReadyForQuery
}

func newRequest() *request { return &request{buf: make([]byte, 0, 1024)} }

func (r *request) startsWithParse() bool { return r.buf[0] == parseRequest }

// query adds SQL in the simple protocol, in which it may have several statements.
func (r *request) query(sql string) {
	r.buf = appendMessage(r.buf, queryRequest, sql, "\x00")
	r.answers++
}

// parse adds a statement. The server infers its parameters' types if none are given.
func (r *request) parse(sql string, paramTypes []uint32) {
	start := len(r.buf)
	buf := appendMessage(r.buf, parseRequest, "\x00", sql, "\x00")
	buf = be.AppendUint16(buf, uint16(len(paramTypes)))
	for _, oid := range paramTypes {
		buf = be.AppendUint32(buf, oid)
	}
	r.buf = setLength(buf, start)
}

// bind gives the statement its arguments, and says how its columns are to come. Without columns all come as text.
func (r *request) bind(params []param, columns []column.Column) {
	start := len(r.buf)
	buf := appendMessage(r.buf, bindRequest, "\x00\x00")
	buf = be.AppendUint16(buf, uint16(len(params)))
	for _, p := range params {
		buf = appendFormat(buf, p.binary)
	}
	buf = be.AppendUint16(buf, uint16(len(params)))
	for _, p := range params {
		buf = column.Row(buf).Append(p.value) // arguments lie as a row's values do
	}
	buf = be.AppendUint16(buf, uint16(len(columns)))
	for i := range columns {
		buf = appendFormat(buf, columns[i].Binary)
	}
	r.buf = setLength(buf, start)
}

func appendFormat(dst []byte, isBinary bool) []byte {
	if isBinary {
		return be.AppendUint16(dst, binaryFormat)
	}
	return be.AppendUint16(dst, textFormat)
}

func (r *request) describeStatement() { r.buf = appendMessage(r.buf, describeRequest, "S\x00") }

func (r *request) describePortal() { r.buf = appendMessage(r.buf, describeRequest, "P\x00") }

// execute runs the portal to its end.
func (r *request) execute() { r.buf = appendMessage(r.buf, executeRequest, "\x00", "\x00\x00\x00\x00") }

// run adds one statement of pgtext's own, which has no arguments.
func (r *request) run(sql string) {
	r.parse(sql, nil)
	r.bind(nil, nil)
	r.execute()
}

// sync ends the messages of the extended protocol. After an error the server skips all of them up to here.
func (r *request) sync() {
	r.buf = appendMessage(r.buf, syncRequest)
	r.answers++
}

// countedItems returns the number with which a message's body starts, and what follows that.
func countedItems(message []byte) (count int, items []byte, _ error) {
	body := message[pgwire.HeaderSize:]
	if len(body) < 2 {
		return 0, nil, pgwire.ErrMalformed
	}
	return int(be.Uint16(body)), body[2:], nil
}

// readFields reads a RowDescription.
func readFields(message []byte) ([]source.Field, error) {
	// After its name a field has a table (4 bytes), a column's number (2), a type (4), a size (2), a modifier (4) and
	// a format (2).
	const typeAt, modifierAt, formatAt, size = 6, 12, 16, 18
	count, rest, err := countedItems(message)
	fields := make([]source.Field, count)
	for i := range fields {
		name, after, _ := bytes.Cut(rest, []byte{0})
		if len(after) < size {
			return nil, pgwire.ErrMalformed
		}
		fields[i] = source.Field{
			Name:     string(name),
			OID:      be.Uint32(after[typeAt:]),
			Modifier: int32(be.Uint32(after[modifierAt:])),
			Binary:   be.Uint16(after[formatAt:]) == binaryFormat,
		}
		rest = after[size:]
	}
	return fields, err
}

// readParamTypes reads a ParameterDescription.
func readParamTypes(message []byte) ([]uint32, error) {
	count, items, err := countedItems(message)
	if len(items) != 4*count {
		return nil, pgwire.ErrMalformed
	}
	types := make([]uint32, count)
	for i := range types {
		types[i] = be.Uint32(items[4*i:])
	}
	return types, err
}

// appendTexts appends the values of a DataRow, with "" for NULL.
func appendTexts(texts []string, message []byte) ([]string, error) {
	count, items, err := countedItems(message)
	rest := column.Row(items)
	for range count {
		var value []byte
		value, rest = rest.Cut()
		texts = append(texts, string(value))
	}
	if len(rest) > 0 {
		return nil, pgwire.ErrMalformed
	}
	return texts, err
}

// readTag reads a CommandComplete.
func readTag(message []byte) string {
	tag, _, _ := bytes.Cut(message[pgwire.HeaderSize:], []byte{0})
	return string(tag)
}

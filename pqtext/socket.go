package pqtext

import (
	"bufio"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/servererror"
)

// lib/pq parses the server's text into Go values, takes few types in binary, and waits for the answer to each message
// that it sends. So an export talks to the server itself, on lib/pq's socket.
//
// Meanwhile a script takes the socket's place in lib/pq, which runs a stand-in query on it. That makes lib/pq cancel
// the export's statement when the context ends. It is also how lib/pq gets the messages that are its business:
// notices, notifications, changes of settings, and the status of the transaction. Any other call that the application
// makes meanwhile reaches only the script, and fails.

var (
	errNoSocket = errors.New("export: this version of lib/pq does not let pgtext read its socket: " +
		"use lib/pq 1.12 or pgx, or export.Rows")
	errBusy = errors.New("pq: there is already a query being processed on this connection") // lib/pq's own words
)

// A socket is the private fields through which a connection of lib/pq's reaches the server.
type socket struct {
	conn    driver.Conn
	network *net.Conn      // inside any TLS
	input   **bufio.Reader // reads network
	busy    *atomic.Bool   // a query is open

	// These are what network and input point to while the socket is not borrowed.
	realNetwork net.Conn
	realInput   *bufio.Reader

	script      *script // made when it is first needed
	scriptInput *bufio.Reader
	standIn     driver.Rows
}

// findSocket returns nil if conn lacks one of the fields. They are found by their types, so they may have any names.
func findSocket(conn driver.Conn) *socket {
	s := &socket{
		conn:    conn,
		network: onlyField[net.Conn](conn),
		input:   onlyField[*bufio.Reader](conn),
		busy:    onlyField[atomic.Bool](conn),
	}
	if s.network == nil || s.input == nil || s.busy == nil {
		return nil
	}
	s.realNetwork = *s.network
	s.realInput = *s.input
	return s
}

// onlyField returns the address of the field of type T in the struct to which conn points, or nil unless it has
// exactly one.
func onlyField[T any](conn driver.Conn) *T {
	v := reflect.ValueOf(conn)
	if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct {
		return nil
	}
	var found *T
	for _, field := range v.Elem().Fields() {
		if field.Type() != reflect.TypeFor[T]() {
			continue
		}
		if found != nil {
			return nil
		}
		found = (*T)(field.Addr().UnsafePointer())
	}
	return found
}

// The stand-in has no columns. lib/pq returns from a call when it has read a row.
var (
	emptyRow     = dataRowOf()
	standInStart = append(describeRows(nil), emptyRow...)
)

// borrow starts the stand-in query. Until giveBack or giveUp, only the caller uses realNetwork and realInput.
func (s *socket) borrow(ctx context.Context) (err error) {
	if validator, ok := s.conn.(driver.Validator); ok && !validator.IsValid() {
		return driver.ErrBadConn
	}
	if s.busy.Load() { // during a COPY another goroutine is reading, so the fields must not be touched
		return errBusy
	}
	if s.script == nil {
		s.script = &script{Conn: s.realNetwork} // so that closing the connection closes the socket
		s.scriptInput = bufio.NewReaderSize(s.script, 64)
	}
	s.script.end = errBusy
	s.script.messages.Reset(standInStart)
	s.scriptInput.Reset(s.script)
	*s.network = s.script
	*s.input = s.scriptInput
	s.standIn, err = backend.Query(ctx, s.conn, backend.Call{})
	if err != nil {
		s.restore()
		return err
	}
	s.advance()
	return nil
}

// advance has lib/pq read the script, up to a row or the stand-in's end. Its error tells the borrower nothing new:
// the context has ended, or the stand-in has.
func (s *socket) advance() { _ = s.standIn.Next(nil) }

// pass gives lib/pq a message that the server may send at any time. It may call a handler of the application's.
func (s *socket) pass(message []byte) {
	s.script.messages.Reset(slices.Concat(message, emptyRow))
	s.advance()
}

// giveBack ends the stand-in query, and tells lib/pq the status of the transaction.
func (s *socket) giveBack(status byte) { s.endStandIn(ready(status)) }

// giveUp ends the stand-in query as a lost connection does, so that lib/pq reports the connection as bad.
func (s *socket) giveUp() { s.endStandIn(nil) }

func (s *socket) endStandIn(messages []byte) {
	s.script.end = io.EOF
	s.script.messages.Reset(messages)
	s.scriptInput.Reset(s.script) // a handler that has panicked has left its row unread
	s.advance()
	s.restore()
	_ = s.standIn.Close() // if the context has ended, this closes the connection
	s.standIn = nil
}

func (s *socket) restore() {
	*s.network = s.realNetwork
	*s.input = s.realInput
}

// socketWorks tries on a scripted connection what borrowing the socket relies on, and lib/pq does not promise.
var socketWorks = sync.OnceValue(func() bool { return proveSocket(findSocket) })

func proveSocket(find func(driver.Conn) *socket) (works bool) {
	defer func() { _ = recover() }() // a lib/pq that panics here has failed the proof
	ctx := context.Background()
	server := newScript()
	conn, err := server.connect(ready(idle), appendMessage(nil, commandComplete, "SET\x00"), ready(idle))
	if err != nil {
		return false
	}
	s := find(conn)
	if s == nil || s.realNetwork != net.Conn(server) {
		return false
	}
	notices := 0
	pq.SetNoticeHandler(conn, func(*pq.Error) { notices++ })

	// The stand-in leaves the server alone, and what is passed arrives.
	written := server.written
	if s.busy.Load() || s.borrow(ctx) != nil || !s.busy.Load() {
		return false
	}
	s.pass(appendMessage(nil, noticeResponse, "Ma notice\x00\x00"))
	first := make([]byte, len(ready(idle)))
	if _, err := io.ReadFull(s.realInput, first); err != nil || first[0] != readyForQuery {
		return false
	}
	s.giveBack(idle)
	if notices != 1 || server.written != written || s.busy.Load() {
		return false
	}

	// lib/pq goes on where the borrower has stopped, and an error of the server's is still one.
	if _, err := backend.Exec(ctx, conn, backend.Call{SQL: "SET"}); err != nil {
		return false
	}
	if servererror.Code(serverError(appendMessage(nil, errorResponse, "SERROR\x00C22012\x00\x00"), "")) != "22012" {
		return false
	}

	// A connection that has been given up is not used again.
	validator, ok := conn.(driver.Validator)
	if !ok || !validator.IsValid() || s.borrow(ctx) != nil {
		return false
	}
	s.giveUp()
	return !validator.IsValid()
}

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
	"github.com/pgtext/pgtext/internal/source"
)

// lib/pq parses the server's text into Go values, takes few types in binary, and waits for the answer to each message
// that it sends. So an export talks to the server itself, on lib/pq's socket.
//
// Meanwhile lib/pq runs a stand-in query, whose messages come from a script. That makes it refuse other queries, and
// cancel the export's statement when the context ends. It is also how lib/pq gets the messages that are its business:
// notices, notifications, changes of settings, and the status of the transaction.

var errNoSocket = errors.New("export: this version of lib/pq does not let pgtext read its socket: " +
	"use lib/pq 1.12 or pgx, or export.Rows")

// A socket is the private fields through which a connection of lib/pq's reaches the server.
type socket struct {
	conn    driver.Conn
	network *net.Conn      // inside any TLS
	input   **bufio.Reader // reads network
	busy    *atomic.Bool   // a query is open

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

// withScript makes a call of lib/pq's, which reads the messages in place of the server's and sends nothing.
func (s *socket) withScript(messages []byte, call func()) {
	if s.script == nil {
		s.script = newScript()
		s.scriptInput = bufio.NewReaderSize(s.script, 64)
	}
	s.script.messages.Reset(messages)
	s.scriptInput.Reset(s.script)
	network := *s.network
	input := *s.input
	defer func() { // the application's handler for notices may panic
		*s.network = network
		*s.input = input
		s.script.messages.Reset(nil)
	}()
	*s.network = s.script
	*s.input = s.scriptInput
	call()
}

// The stand-in has no columns. lib/pq returns from a call when it has read a row.
var (
	emptyRow     = dataRowOf()
	standInStart = append(describeRows(nil), emptyRow...)
)

// borrow starts the stand-in query. Until giveBack or giveUp, lib/pq leaves the socket to the caller.
func (s *socket) borrow(ctx context.Context) (err error) {
	if s.busy.Load() { // during a COPY another goroutine is reading, so the fields must not be touched
		return errors.New("pq: there is already a query being processed on this connection")
	}
	s.withScript(standInStart, func() {
		s.standIn, err = backend.Query(ctx, s.conn, backend.Call{})
		if err == nil {
			_ = s.standIn.Next(nil) // it fails only if ctx has ended, which the caller sees too
		}
	})
	return err
}

// pass gives lib/pq a message that the server may send at any time.
func (s *socket) pass(message []byte) {
	messages := slices.Concat(message, emptyRow)
	s.withScript(messages, func() { _ = s.standIn.Next(nil) }) // as in borrow
}

// giveBack ends the stand-in query, and tells lib/pq the status of the transaction.
func (s *socket) giveBack(status byte) { s.endStandIn(ready(status)) }

// giveUp ends the stand-in query as a lost connection does, so that lib/pq reports the connection as bad.
func (s *socket) giveUp() { s.endStandIn(nil) }

func (s *socket) endStandIn(messages []byte) {
	// The caller knows how its statement has ended. If the context has ended, Close closes the connection.
	s.withScript(messages, func() { _ = s.standIn.Next(nil) })
	_ = s.standIn.Close()
	s.standIn = nil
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
	if s == nil || *s.network != net.Conn(server) {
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
	if _, err := io.ReadFull(*s.input, first); err != nil || first[0] != readyForQuery {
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
	if source.SQLState(serverError(appendMessage(nil, errorResponse, "SERROR\x00C22012\x00\x00"), "")) != "22012" {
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

package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/source/pgwire"
)

var errRowsOpen = errors.New("export: the rows of another query are still open on this connection: close them first")

// A wire sends an export's requests and reads their answers, on a socket that it has borrowed from lib/pq.
type wire struct {
	socket  *socket
	reader  *pgwire.Reader
	writing sync.WaitGroup // a large request, while it is being written

	ctx         context.Context
	cancel      context.CancelFunc // has lib/pq send a cancel request
	stopCutting func()             // keeps the socket from being cut once ctx has ended

	sql     string // the statement to which the position in an error refers
	awaited int    // how many ReadyForQuery messages are still to come
	parsing bool   // the request starts with a Parse, which has not been answered yet
	status  byte   // of the transaction, as the last ReadyForQuery has told it, or 0 before the first
	broken  error  // why the socket cannot be used any more
}

// openWire borrows the socket. The caller must call close, and then free the reader.
func openWire(ctx context.Context, s *socket) (*wire, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w := &wire{socket: s}
	w.ctx, w.cancel = context.WithCancel(ctx)
	if err := s.borrow(w.ctx); err != nil {
		w.cancel()
		return nil, err
	}
	w.stopCutting = source.CutAfterGrace(w.ctx, w.cut)
	// lib/pq's buffer may hold a notification. Once it is empty, large reads go past it.
	w.reader = pgwire.NewReader(pgwire.Paced(s.realInput, s.realNetwork))
	return w, nil
}

// cut ends any read or write. It may be called from any goroutine.
func (w *wire) cut() { _ = w.socket.realNetwork.Close() } // the waiting call reports the error

// smallWrite is what any socket takes without waiting for the other end.
const smallWrite = 4 << 10

// send sends a request, whose errors are about sql.
func (w *wire) send(r *request, sql string) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if len(r.buf) > pgwire.MaxMessage {
		return errors.New("export: the statement and its arguments are over 1 GB, which is more than the server takes")
	}
	w.sql = sql
	w.awaited += r.answers
	w.parsing = r.startsWithParse()
	if len(r.buf) <= smallWrite {
		_, err := w.socket.realNetwork.Write(r.buf)
		return w.breaks(err)
	}
	// The server may send notices before it has read it all, and read no more until those are taken.
	w.writing.Go(func() {
		if _, err := w.socket.realNetwork.Write(r.buf); err != nil {
			w.cut() // or the read would wait for ever, after a write that has only timed out
		}
	})
	return nil
}

// retryIfLost has database/sql try another connection if this one was dead. It is for requests that may run twice.
func (w *wire) retryIfLost(err error) error {
	if w.broken == nil || errors.Is(err, errRowsOpen) {
		return err
	}
	return cmp.Or(w.ctx.Err(), driver.ErrBadConn)
}

// breaks notes an error after which the server's messages cannot be followed, and returns it. It may be given nil.
func (w *wire) breaks(err error) error {
	w.broken = cmp.Or(w.broken, err)
	return err
}

// receive waits for the next message that answers a request. The message lasts until the next call.
// After an error of the server's it reads all the answers that are left, so that the connection can be kept.
func (w *wire) receive() ([]byte, error) {
	message, err := w.nextAnswer()
	if err != nil || message[0] != errorResponse {
		return message, err
	}
	err = serverError(message, w.sql)
	w.skipAnswers()
	return nil, err
}

func (w *wire) skipAnswers() {
	for w.awaited > 0 && w.broken == nil {
		_, _ = w.nextAnswer() // an error sets broken
	}
}

// nextAnswer is receive without the handling of the server's errors.
func (w *wire) nextAnswer() ([]byte, error) {
	message, err := w.reader.Next()
	for err == nil && isUnprompted(message) {
		w.pass(message)
		message, err = w.reader.Next()
	}
	if err != nil {
		return nil, w.breaks(err)
	}
	kind := message[0]
	// lib/pq does not count a query with arguments as busy, so what is left of its result shows only here.
	if w.parsing && kind != parseComplete && kind != errorResponse {
		return nil, w.breaks(errRowsOpen)
	}
	w.parsing = false
	if kind == readyForQuery {
		if len(message) != pgwire.HeaderSize+1 {
			return nil, w.breaks(pgwire.ErrMalformed)
		}
		w.awaited--
		w.status = message[pgwire.HeaderSize]
	}
	return message, nil
}

// pass gives lib/pq a message that answers no request. If a handler of the application's panics, pass ends the
// context, so that cleaning up calls no handler again.
func (w *wire) pass(message []byte) {
	if w.ctx.Err() != nil {
		return
	}
	returned := false
	defer func() {
		if !returned {
			w.cancel()
		}
	}()
	w.socket.pass(message)
	returned = true
}

// isUnprompted reports whether a message is one of those that the server may send at any time.
func isUnprompted(message []byte) bool {
	return message[0] == noticeResponse || message[0] == notificationResponse || message[0] == parameterStatus
}

// Ask implements session.Conn.
func (w *wire) Ask(_ context.Context, sql string) ([]string, error) {
	r := newRequest()
	r.query(sql)
	answer, err := w.exchange(r, sql)
	return answer.values, err
}

// Idle implements session.Conn.
func (w *wire) Idle() bool { return w.broken == nil && w.status == idle }

// rollBack ends the export's own transaction. If that fails or takes long, close ends the connection.
func (w *wire) rollBack() {
	limit := time.AfterFunc(source.Grace, w.cut)
	_, err := w.Ask(w.ctx, "ROLLBACK")
	if !limit.Stop() {
		err = errLostConnection
	}
	_ = w.breaks(err)
}

// An answer is what the server has said to a request of pgtext's own.
type answer struct {
	values []string // of all rows

	// These are set if the request has asked for a statement's description.
	described  bool
	paramTypes []uint32
	fields     []source.Field
}

// exchange sends a request, and reads all of its answer.
func (w *wire) exchange(r *request, sql string) (a answer, err error) {
	err = w.send(r, sql)
	for err == nil && w.awaited > 0 {
		var message []byte
		message, err = w.receive()
		if err == nil {
			err = w.breaks(a.add(message))
		}
	}
	return a, err
}

func (a *answer) add(message []byte) (err error) {
	switch kind := message[0]; {
	case kind == dataRow:
		a.values, err = appendTexts(a.values, message)
	case kind == parameterDescription:
		a.described = true
		a.paramTypes, err = readParamTypes(message)
	case kind == rowDescription && a.described:
		a.fields, err = readFields(message)
	}
	return err
}

// close gives the socket back, or ends the connection if that cannot be used again.
func (w *wire) close() {
	defer w.cancel()
	defer w.stopCutting()
	finished := false
	defer func() {
		if !finished {
			w.abandon()
		}
	}()
	if w.awaited > 0 || w.status == 0 {
		return
	}
	w.passTheRest()                            // a handler may panic here too
	if w.broken != nil || w.ctx.Err() != nil { // a cancel request may be on its way
		return
	}
	w.writing.Wait()
	w.socket.giveBack(w.status)
	finished = true
}

// abandon ends the connection, and first the statement if the server is still at work on one.
func (w *wire) abandon() {
	if w.awaited > 0 && w.broken == nil {
		// Closing alone would leave the server at work until it next sends.
		w.cancel()
		w.reader.KeepBatch() // another goroutine may still be encoding it
		w.skipAnswers()
	}
	if w.broken == nil {
		// A goodbye spares the server's log a line.
		_, _ = w.socket.realNetwork.Write(appendMessage(nil, terminate))
	}
	w.cut()
	w.writing.Wait()
	w.socket.giveUp()
}

// passTheRest gives lib/pq what has been read behind the last answer, such as a notification.
func (w *wire) passTheRest() {
	for w.broken == nil && w.reader.Buffered() > 0 {
		message, err := w.reader.Next()
		switch {
		case err != nil:
			w.broken = err
		case isUnprompted(message):
			w.pass(message)
		default: // the error with which the server ends a session
			w.broken = io.ErrUnexpectedEOF
		}
	}
}

// Package pgwire reads the server's messages from a socket, and gathers the rows among them into batches.
// It knows no driver.
package pgwire

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/pgtext/pgtext/internal/column"
)

var be = binary.BigEndian

const (
	// HeaderSize is the size of what comes before a message's body: one byte for its type, and four for a length that
	// counts those four and the body.
	HeaderSize = 5
	// DataRow is the type of the message that holds a row.
	DataRow = 'D'
	// ReadyForQuery is the type of the message that ends an answer.
	ReadyForQuery = 'Z'
	// MaxMessage is the most that the server can allocate, and so the most that it can send or take as one message.
	MaxMessage = 1 << 30
)

// ErrMalformed is the error for bytes that break the protocol.
var ErrMalformed = errors.New("pgtext: the server sent a message that is not well formed")

// A Reader splits the server's bytes into messages. It hands over rows where they lie in its buffer, without a copy.
type Reader struct {
	// Batch has the rows that TakeRows and AddRow have added. The caller resets it.
	Batch column.Batch
	// Received counts the bytes that have been read.
	Received int

	conn   io.Reader
	buf    []byte
	unread []byte // the part of buf that has been received and not yet taken
	large  []byte // for a message that does not fit in buf
}

var readers = sync.Pool{New: func() any { return &Reader{buf: make([]byte, column.LargeRow)} }}

// NewReader returns a Reader of conn, which must be at the start of a message.
func NewReader(conn io.Reader) *Reader {
	r, _ := readers.Get().(*Reader)
	r.conn = conn
	return r
}

// Free ends the use of the Reader, and of all that it has handed over.
func (r *Reader) Free() {
	r.Batch.Reset()
	*r = Reader{buf: r.buf, Batch: r.Batch}
	readers.Put(r)
}

// KeepBatch has the Reader go on in new memory, so that Next leaves the rows of the Batch as they are.
func (r *Reader) KeepBatch() {
	r.buf = make([]byte, len(r.buf))
	r.unread = r.buf[:copy(r.buf, r.unread)]
	r.large = nil
}

// Buffered returns the number of bytes that have been read from the socket and not yet handed over.
func (r *Reader) Buffered() int { return len(r.unread) }

// BufferedEnds returns how many ReadyForQuery messages are among the bytes that Buffered counts. With one the server
// ends its answer to a request.
func (r *Reader) BufferedEnds() (count int) {
	for rest := r.unread; len(rest) >= HeaderSize; {
		size := 1 + uint64(be.Uint32(rest[1:]))
		if size < HeaderSize || size > uint64(len(rest)) {
			break
		}
		if rest[0] == ReadyForQuery {
			count++
		}
		rest = rest[size:]
	}
	return count
}

// Next waits for a whole message. It may overwrite all that the Reader has handed over before.
func (r *Reader) Next() ([]byte, error) {
	if err := r.fill(HeaderSize); err != nil {
		return nil, err
	}
	length := be.Uint32(r.unread[1:])
	if length < 4 || length > MaxMessage+4 {
		return nil, ErrMalformed
	}
	size := 1 + int(length)
	if size > len(r.buf) {
		return r.nextLarge(size)
	}
	if err := r.fill(size); err != nil {
		return nil, err
	}
	message := r.unread[:size]
	r.unread = r.unread[size:]
	return message, nil
}

func (r *Reader) nextLarge(size int) ([]byte, error) {
	if cap(r.large) < size {
		r.large = nil // so that the collector need not keep both
		r.large = make([]byte, size)
	}
	message := r.large[:size]
	have := copy(message, r.unread)
	r.unread = nil
	n, err := io.ReadFull(r.conn, message[have:])
	r.Received += n
	return message, unexpected(err)
}

// fill reads until at least size bytes are unread.
func (r *Reader) fill(size int) error {
	if len(r.unread) >= size {
		return nil
	}
	have := copy(r.buf, r.unread)
	n, err := io.ReadAtLeast(r.conn, r.buf[have:], size-have)
	r.unread = r.buf[:have+n]
	r.Received += n
	return unexpected(err)
}

// unexpected keeps the end of the connection from passing for the end of the rows.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// TakeRows adds to the Batch the whole rows that come next in the buffer. They have width columns. It never waits.
func (r *Reader) TakeRows(width int) error {
	unread := r.unread
	rows := r.Batch.Rows
	for len(unread) > HeaderSize && unread[0] == DataRow && len(rows) < column.BatchRows {
		size := 1 + uint64(be.Uint32(unread[1:]))
		if size > uint64(len(unread)) {
			break
		}
		row, ok := rowOf(unread[:size], width)
		if !ok {
			return ErrMalformed
		}
		unread = unread[size:]
		rows = append(rows, row)
	}
	r.unread = unread
	r.Batch.Rows = rows
	return nil
}

// AddRow adds to the Batch a row that Next has returned.
func (r *Reader) AddRow(message []byte, width int) error {
	row, ok := rowOf(message, width)
	switch {
	case !ok:
		return ErrMalformed
	case len(message) > len(r.buf):
		r.Batch.Large = make([][]byte, width)
		return row.Split(r.Batch.Large)
	}
	r.Batch.Rows = append(r.Batch.Rows, row)
	return nil
}

// rowOf takes a DataRow, which has the number of its values before them.
func rowOf(message []byte, width int) (_ column.Row, ok bool) {
	if len(message) < HeaderSize+2 || int(be.Uint16(message[HeaderSize:])) != width {
		return nil, false
	}
	return message[HeaderSize+2:], true
}

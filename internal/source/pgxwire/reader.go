package pgxwire

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/pgtext/pgtext/internal/column"
)

var be = binary.BigEndian

// A message is one byte for its type, and four for a length that counts those four and the body.
const (
	headerSize  = 5
	dataRowType = 'D'
	// maxMessage is the most that the server can allocate, and so the most that it can send as one row.
	maxMessage = 1 << 30
)

var errMalformed = errors.New("pgtext: the server sent a message that is not well formed")

// A reader splits the server's bytes into messages. It hands over rows where they lie in its buffer, without a copy.
type reader struct {
	conn   io.Reader
	buf    []byte
	unread []byte // the part of buf that has been received and not yet taken
	large  []byte // for a message that does not fit in buf
	batch  column.Batch

	received int // bytes in all
}

var readers = sync.Pool{New: func() any { return &reader{buf: make([]byte, column.LargeRow)} }}

func newReader(conn io.Reader) *reader {
	r, _ := readers.Get().(*reader)
	r.conn = conn
	return r
}

func (r *reader) free() {
	r.batch.Reset()
	*r = reader{buf: r.buf, batch: r.batch}
	readers.Put(r)
}

// next waits for a whole message. It may overwrite all that the reader has handed over before.
func (r *reader) next() ([]byte, error) {
	if err := r.fill(headerSize); err != nil {
		return nil, err
	}
	length := be.Uint32(r.unread[1:])
	if length < 4 || length > maxMessage+4 {
		return nil, errMalformed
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

func (r *reader) nextLarge(size int) ([]byte, error) {
	if cap(r.large) < size {
		r.large = nil // so that the collector need not keep both
		r.large = make([]byte, size)
	}
	message := r.large[:size]
	have := copy(message, r.unread)
	r.unread = nil
	n, err := io.ReadFull(r.conn, message[have:])
	r.received += n
	return message, unexpected(err)
}

// fill reads until at least size bytes are unread.
func (r *reader) fill(size int) error {
	if len(r.unread) >= size {
		return nil
	}
	have := copy(r.buf, r.unread)
	n, err := io.ReadAtLeast(r.conn, r.buf[have:], size-have)
	r.unread, r.received = r.buf[:have+n], r.received+n
	return unexpected(err)
}

// unexpected keeps the end of the connection from passing for the end of the rows.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// takeRows adds to the batch the whole rows that come next in the buffer. It never waits.
func (r *reader) takeRows(width int) error {
	unread, rows := r.unread, r.batch.Rows
	for len(unread) > headerSize && unread[0] == dataRowType && len(rows) < column.BatchRows {
		size := 1 + uint64(be.Uint32(unread[1:]))
		if size > uint64(len(unread)) {
			break
		}
		row, ok := rowOf(unread[:size], width)
		if !ok {
			return errMalformed
		}
		unread, rows = unread[size:], append(rows, row)
	}
	r.unread, r.batch.Rows = unread, rows
	return nil
}

// addRow adds to the batch a row that next has returned.
func (r *reader) addRow(message []byte, width int) error {
	row, ok := rowOf(message, width)
	switch {
	case !ok:
		return errMalformed
	case len(message) > len(r.buf):
		r.batch.Large = make([][]byte, width)
		return row.Split(r.batch.Large)
	}
	r.batch.Rows = append(r.batch.Rows, row)
	return nil
}

// rowOf takes a DataRow, which has the number of its values before them.
func rowOf(message []byte, width int) (_ column.Row, ok bool) {
	if len(message) < headerSize+2 || int(be.Uint16(message[headerSize:])) != width {
		return nil, false
	}
	return message[headerSize+2:], true
}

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
	_, err := io.ReadFull(r.conn, message[have:])
	return message, unexpected(err)
}

// fill reads until at least size bytes are unread.
func (r *reader) fill(size int) error {
	if len(r.unread) >= size {
		return nil
	}
	have := copy(r.buf, r.unread)
	n, err := io.ReadAtLeast(r.conn, r.buf[have:], size-have)
	r.unread = r.buf[:have+n]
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
	unread, cells, rows := r.unread, r.batch.Cells, r.batch.Rows
	for len(unread) > headerSize && unread[0] == dataRowType && max(len(cells), rows) < column.BatchCells {
		size := 1 + uint64(be.Uint32(unread[1:]))
		if size > uint64(len(unread)) {
			break
		}
		var ok bool
		if cells, ok = appendCells(cells, unread[:size], width); !ok {
			return errMalformed
		}
		unread, rows = unread[size:], rows+1
	}
	r.unread, r.batch.Cells, r.batch.Rows = unread, cells, rows
	return nil
}

// addRow adds to the batch a row that next has returned.
func (r *reader) addRow(message []byte, width int) error {
	var ok bool
	if r.batch.Cells, ok = appendCells(r.batch.Cells, message, width); !ok {
		return errMalformed
	}
	r.batch.Rows++
	r.batch.LastIsLarge = len(message) > len(r.buf)
	return nil
}

// appendCells reads a DataRow: the number of cells, and then each one's length and bytes. The length of NULL is -1.
func appendCells(cells [][]byte, message []byte, width int) (_ [][]byte, ok bool) {
	if len(message) < headerSize+2 || int(be.Uint16(message[headerSize:])) != width {
		return cells, false
	}
	rest := message[headerSize+2:]
	for range width {
		if len(rest) < 4 {
			return cells, false
		}
		length := be.Uint32(rest)
		switch rest = rest[4:]; {
		case uint64(length) <= uint64(len(rest)):
			cells, rest = append(cells, rest[:length:length]), rest[length:]
		case int32(length) == -1:
			cells = append(cells, nil)
		default:
			return cells, false
		}
	}
	return cells, len(rest) == 0
}

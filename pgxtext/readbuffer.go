package pgxtext

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgtext/pgtext/internal/source/pgxwire"
)

// A readBuffer takes rows from the bytes that pgx has read from the socket and not yet looked at. That spares pgx's
// calls for each row, and its slice for each value, which is costly while the garbage collector runs.
//
// It takes whole rows and nothing else, and never reads the socket. So all waiting, and every error, notice and
// cancellation, stays with pgx. Its fields point to the private fields of a pgproto3.Frontend.
type readBuffer struct {
	buf        **[]byte
	start, end *int // of the unread bytes
	maxBody    *int // pgx refuses a longer message, unless this is 0
	tracer     *unsafe.Pointer
}

// readBufferOf returns nil if the buffer cannot be used. pgx then reads every row.
func readBufferOf(frontend *pgproto3.Frontend) *readBuffer {
	if !readBufferWorks() {
		return nil
	}
	return findReadBuffer(frontend)
}

// findReadBuffer returns nil unless all the fields are there, with the expected types.
func findReadBuffer(frontend *pgproto3.Frontend) *readBuffer {
	outer := reflect.ValueOf(frontend).Elem()
	reader := reflect.Indirect(outer.FieldByName("cr"))
	tracer := outer.FieldByName("tracer")
	if reader.Kind() != reflect.Struct || tracer.Kind() != reflect.Pointer {
		return nil
	}
	b := &readBuffer{
		buf:     fieldOf[*[]byte](reader, "buf"),
		start:   fieldOf[int](reader, "rp"),
		end:     fieldOf[int](reader, "wp"),
		maxBody: fieldOf[int](outer, "maxBodyLen"),
		tracer:  (*unsafe.Pointer)(tracer.Addr().UnsafePointer()),
	}
	if b.buf == nil || b.start == nil || b.end == nil || b.maxBody == nil {
		return nil
	}
	return b
}

// fieldOf returns the address of a struct's field, or nil if it has none of that name and type.
func fieldOf[T any](parent reflect.Value, name string) *T {
	field := parent.FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[T]() {
		return nil
	}
	return (*T)(field.Addr().UnsafePointer())
}

// unread returns the messages that wait, of which the last may be cut short. They last until pgx next reads.
// It may be called only when pgx has just given a row, or after skip.
func (b *readBuffer) unread() []byte {
	if *b.tracer != nil { // a tracer of the protocol is to see every message
		return nil
	}
	unread := (**b.buf)[*b.start:*b.end]
	if *b.maxBody > 0 && *b.maxBody < len(unread) { // a message that is too long is then never whole
		return unread[:*b.maxBody]
	}
	return unread
}

// skip moves past the first message, which must be whole, and returns its size.
func (b *readBuffer) skip() (size int) {
	size = 1 + int(binary.BigEndian.Uint32((**b.buf)[*b.start+1:]))
	*b.start += size
	return size
}

// last returns the message that skip has just moved past.
func (b *readBuffer) last(size int) []byte { return (**b.buf)[*b.start-size : *b.start] }

// readBufferWorks tries on a made-up result what a readBuffer relies on, and pgx does not promise: that the fields mean
// what their names say, that pgx has taken no message beyond the row that it gives, and that it misses no skipped row.
var readBufferWorks = sync.OnceValue(func() bool {
	encode := func(m pgproto3.BackendMessage) []byte {
		message, _ := m.Encode(nil) // none is too long
		return message
	}
	row := func(text string) []byte { return encode(&pgproto3.DataRow{Values: [][]byte{[]byte(text)}}) }
	start := slices.Concat(encode(&pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, 1)}), row("first"))
	rest := slices.Concat(row("second"), row("third"), encode(&pgproto3.CommandComplete{}), encode(&pgproto3.ReadyForQuery{TxStatus: 'I'}))

	frontend := pgproto3.NewFrontend(bytes.NewReader(slices.Concat(start, rest)), io.Discard)
	b := findReadBuffer(frontend)
	pg, err := pgxwire.ConnectToNowhere(func(io.Reader, io.Writer) *pgproto3.Frontend { return frontend })
	if b == nil || err != nil {
		return false
	}
	result := pg.ExecParams(context.Background(), "", nil, nil, nil, nil)
	gives := func(text string) bool { return result.NextRow() && string(bytes.Join(result.Values(), nil)) == text }
	if !gives("first") || !bytes.Equal(b.unread(), rest) {
		return false
	}
	if !bytes.Equal(b.last(b.skip()), row("second")) || !gives("third") {
		return false
	}
	frontend.SetMaxBodyLen(99)
	frontend.Trace(io.Discard, pgproto3.TracerOptions{})
	_, err = result.Close()
	return err == nil && *b.maxBody == 99 && *b.tracer != nil
})

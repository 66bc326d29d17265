package pgwire

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgtext/pgtext/internal/column"
)

// A choppyReader returns its bytes in pieces of any size, as a network does.
type choppyReader struct {
	rest []byte
	r    *rand.Rand
}

func (c *choppyReader) Read(p []byte) (int, error) {
	if len(c.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, c.rest[:min(len(c.rest), 1+c.r.IntN(1<<c.r.IntN(19)))])
	c.rest = c.rest[n:]
	return n, nil
}

// readAll returns copies of the cells that come before the first error.
func readAll(conn io.Reader, width int) (cells [][]byte, largeRows int, err error) {
	r := NewReader(conn)
	defer r.Free()
	for err == nil {
		r.Batch.Reset()
		var message []byte
		if message, err = r.Next(); err == nil && message[0] == DataRow {
			if err = r.AddRow(message, width); err == nil {
				err = r.TakeRows(width)
			}
		}
		err = cmp.Or(r.Batch.Each(width, func(values [][]byte) error {
			for _, value := range values {
				cells = append(cells, bytes.Clone(value))
			}
			return nil
		}), err)
		if r.Batch.Large != nil {
			largeRows++
		}
	}
	return cells, largeRows, err
}

func TestRowsInAnyPieces(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var wire []byte
	var want [][]byte
	wantLarge := 0
	for i := range 20000 {
		size := r.IntN(40)
		if i%1000 == 0 { // on both sides of the buffer's size
			size = column.LargeRow - 30 + i/1000
		}
		row := [][]byte{bytes.Repeat([]byte{byte(i)}, size), nil, {}}
		before := len(wire)
		wire, _ = (&pgproto3.DataRow{Values: row}).Encode(wire)
		if want = append(want, row...); len(wire)-before > column.LargeRow {
			wantLarge++
		}
		if i%777 == 0 {
			wire, _ = (&pgproto3.NoticeResponse{Message: "a notice"}).Encode(wire)
		}
	}
	got, large, err := readAll(&choppyReader{wire, r}, 3)
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the end of the connection gave %v", err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d cells that are not the %d that were sent", len(got), len(want))
	}
	if large != wantLarge || large == 0 {
		t.Errorf("got %d large rows, want %d", large, wantLarge)
	}
}

func FuzzReader(f *testing.F) {
	for _, wire := range []string{
		"D\x00\x00\x00\x0b\x00\x01\x00\x00\x00\x01x", "D\x00\x00\x00\x0a\x00\x01\xff\xff\xff\xfe", "D\x00\x00\x00\x00",
		"D\xff\xff\xff\xff", "D\x00\x00\x00\x06\x00\x02", "D\x00\x00\x00\x0a\x00\x01\xff\xff\xff\xffD\x00\x00\x00\x01\x00",
	} {
		f.Add([]byte(wire))
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		cells, _, err := readAll(bytes.NewReader(wire), 1)
		if !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, ErrMalformed) && !errors.Is(err, column.ErrMalformedRow) {
			t.Errorf("got error %v", err)
		}
		for _, cell := range cells {
			if !bytes.Contains(wire, cell) {
				t.Errorf("the cell %q was not sent", cell)
			}
		}
	})
}

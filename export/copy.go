package export

import (
	"errors"
	"io"
	"sync"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/output"
	"github.com/pgtext/pgtext/internal/source"
)

var errNoResult = errors.New("export: the statement ran, but it returns no rows: give a query, without COPY, or add RETURNING")

// copy is the loop of every export: it takes batches from rows, has the format encode them, and writes them to out.
func (j *job) copy(out output.Output, rows source.Rows) error {
	result := rows.Result()
	if err := j.format.CheckColumns(column.Names(result.Columns)); err != nil {
		return err
	}
	mustCheckUTF8 := j.utf8 && !result.UTF8
	if mustCheckUTF8 {
		if err := checkNamesAreUTF8(result.Columns); err != nil {
			return err
		}
	}
	if err := out.Start(result.Columns); err != nil {
		return err
	}

	encoder := j.format.NewEncoder(result.Columns)
	buf, _ := rowBuffers.Get().(*rowBuffer)
	defer buf.release()
	for {
		batch, err := rows.Next()
		if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection
			break
		}
		if err == nil && mustCheckUTF8 {
			err = checkCellsAreUTF8(result.Columns, batch)
		}
		if err == nil {
			err = buf.add(out, encoder, batch)
		}
		if err != nil {
			return err
		}
	}
	if result.NoResult && !j.traits.PrintsTags {
		return errNoResult
	}
	return buf.flush(out)
}

// writeSize is how many bytes are gathered for one write.
const writeSize = 64 << 10

// A rowBuffer gathers encoded rows.
type rowBuffer struct {
	bytes []byte
	ends  []int // of each row in bytes
}

var rowBuffers = sync.Pool{New: func() any { return &rowBuffer{bytes: make([]byte, 0, writeSize+writeSize/8)} }}

// add encodes a batch, and writes to out whenever the buffer is full.
func (b *rowBuffer) add(out output.Output, encoder format.Encoder, batch *column.Batch) (err error) {
	for _, row := range batch.Rows {
		if b.bytes, err = encoder.AppendRow(b.bytes, row); err != nil {
			return err
		}
		b.ends = append(b.ends, len(b.bytes))
		if len(b.bytes) >= writeSize {
			if err := b.flush(out); err != nil {
				return err
			}
		}
	}
	if batch.Large == nil {
		return nil
	}
	if err := b.flush(out); err != nil {
		return err
	}
	return out.WriteLargeRow(func(w io.Writer) error { return encoder.WriteRow(w, batch.Large) })
}

func (b *rowBuffer) flush(out output.Output) error {
	if len(b.ends) == 0 {
		return nil
	}
	err := out.WriteRows(b.bytes, b.ends)
	b.bytes, b.ends = b.bytes[:0], b.ends[:0]
	return err
}

func (b *rowBuffer) release() {
	if cap(b.bytes) <= column.MaxKeptBuffer {
		b.bytes, b.ends = b.bytes[:0], b.ends[:0]
		rowBuffers.Put(b)
	}
}

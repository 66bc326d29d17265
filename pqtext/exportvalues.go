package pqtext

import (
	"encoding/binary"
	"unsafe"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// lib/pq makes a Go value of each cell. This file turns those back into wire values.

var be = binary.BigEndian

// addRow copies the current row to the batch, since lib/pq reuses the memory of small rows.
//
// It stores no pointer for a cell. lib/pq allocates so much that the collector is often running, and then each costs.
func (r *exportRows) addRow() {
	row := r.batch.Buffer()
	for i, value := range r.row {
		var raw []byte
		switch v := value.(type) {
		case nil:
			row = row.Append(nil)
			continue
		case []byte:
			raw = v
		case string:
			raw = bytesOf(v)
		default:
			row = r.appendDecoded(row, i)
			continue
		}
		switch {
		case len(raw) == 8: // as most binary values are; this copies it without a call
			row = be.AppendUint64(be.AppendUint32(row, 8), be.Uint64(raw))
		case r.batch.Fits(row, len(raw)):
			row = append(be.AppendUint32(row, uint32(len(raw))), raw...)
		default:
			r.addLargeRow()
			return
		}
	}
	r.batch.Keep(row)
}

// addLargeRow need not copy, since lib/pq gives each large row memory of its own.
func (r *exportRows) addLargeRow() {
	r.batch.Large = make([][]byte, len(r.row))
	for i, value := range r.row {
		var raw []byte
		switch v := value.(type) {
		case nil:
			continue
		case []byte:
			raw = v
		case string:
			raw = bytesOf(v)
		default:
			raw, _ = r.appendDecoded(nil, i).Cut()
		}
		if raw == nil {
			raw = []byte{} // nil would be NULL
		}
		r.batch.Large[i] = raw
	}
}

// bytesOf need not copy, since nothing writes to a wire value.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// appendDecoded appends the value of column i, which lib/pq has decoded.
func (r *exportRows) appendDecoded(row column.Row, i int) column.Row {
	c := &r.Columns[i]
	switch v := r.row[i].(type) {
	case bool:
		return textcodec.AppendBool(be.AppendUint32(row, 1), v)
	case int64:
		switch {
		case !c.Binary:
		case c.Type == column.Int8:
			return be.AppendUint64(be.AppendUint32(row, 8), uint64(v))
		case c.Type == column.Int4:
			return be.AppendUint32(be.AppendUint32(row, 4), uint32(v))
		case c.Type == column.Int2:
			return be.AppendUint16(be.AppendUint32(row, 2), uint16(v))
		}
	}
	start := len(row) + 4 // after the length
	row = r.session.appendValue(be.AppendUint32(row, 0), r.row[i], c.Type)
	be.PutUint32(row[start-4:], uint32(len(row)-start))
	return row
}

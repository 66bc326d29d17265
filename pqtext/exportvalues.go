package pqtext

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"unsafe"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

// lib/pq makes a Go value of each cell. This file turns those back into wire values.

var be = binary.BigEndian

// isMadeBinary reports whether the wire values that are made of lib/pq's values of a type are in binary.
func (p *exportPlan) isMadeBinary(t *column.Type) bool {
	isInteger := t == column.Int2 || t == column.Int4 || t == column.Int8
	return t == column.Bytea || isInteger && !p.query.ServerText
}

// addRow copies the current row to the batch, since lib/pq reuses the memory of small rows.
//
// It stores no pointer for a cell. lib/pq allocates so much that the collector is often running, and then each costs.
func (r *exportRows) addRow() error {
	if len(r.fromJSON) > 0 {
		if err := r.takeFromJSON(); err != nil {
			return err
		}
	}
	row := r.batch.Buffer()
	for i, value := range r.cells {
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
			return nil
		}
	}
	r.batch.Keep(row)
	return nil
}

// addLargeRow need not copy, since lib/pq gives each large row memory of its own.
func (r *exportRows) addLargeRow() {
	r.batch.Large = make([][]byte, len(r.cells))
	for i, value := range r.cells {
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
	c := &r.result.Columns[i]
	switch v := r.cells[i].(type) {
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
	row = r.session.appendValue(be.AppendUint32(row, 0), r.cells[i], c.Type)
	be.PutUint32(row[start-4:], uint32(len(row)-start))
	return row
}

// takeFromJSON replaces some of the row's values by the server's JSON of them.
func (r *exportRows) takeFromJSON() error {
	object, _ := r.row[0].([]byte)
	decoder := json.NewDecoder(bytes.NewReader(object))
	values := make([]json.RawMessage, len(r.cells))
	_, err := decoder.Token() // the brace
	for i := 0; i < len(values) && err == nil; i++ {
		if _, err = decoder.Token(); err == nil { // the name
			err = decoder.Decode(&values[i])
		}
	}
	if err != nil {
		return fmt.Errorf("pgtext: cannot read the server's JSON of a row: %w", err)
	}
	for _, i := range r.fromJSON {
		r.cells[i] = []byte(values[i])
	}
	return nil
}

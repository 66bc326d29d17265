package pgwire

import "github.com/pgtext/pgtext/internal/column"

// FirstRow returns the row that messages start with, and the size of its message. The size is 0 unless that is a whole
// DataRow of width columns.
func FirstRow(messages []byte, width int) (row column.Row, size int) {
	if len(messages) <= HeaderSize || messages[0] != DataRow {
		return nil, 0
	}
	end := 1 + uint64(be.Uint32(messages[1:]))
	if end > uint64(len(messages)) {
		return nil, 0
	}
	row, ok := rowOf(messages[:end], width)
	if !ok {
		return nil, 0
	}
	return row, int(end)
}

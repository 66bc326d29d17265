package column

import "errors"

// A Row is one row's wire values, laid out as the server sends them: each comes after its length in four bytes,
// which is -1 for NULL. So a format can print a row where it lies in the source's buffer, in one pass.
type Row []byte

// nullLength is -1 in four bytes. It stands for NULL in rows and in arrays.
const nullLength = 1<<32 - 1

// ErrMalformedRow is the error for a Row that is not one value for each column.
var ErrMalformedRow = errors.New("pgtext: the server sent a row that is not well formed")

// malformed is the rest of a row that has a fault. It is not empty, and it is too short to hold a value.
var malformed = Row{0}

// Cut returns the row's first value, with nil for NULL, and the rest of the row.
//
// The caller must check that nothing is left after the last column. That one check is enough, since the rest is never
// empty after a fault. Cut is kept small enough to be inlined, and it clips its slices to spare the caller registers.
func (r Row) Cut() (value []byte, rest Row) {
	if n := len(r); n >= 4 {
		length := be.Uint32(r)
		if end := uint64(length) + 4; end <= uint64(n) {
			return r[4:end:end], r[end:n:n]
		}
		if length == nullLength {
			return nil, r[4:n:n]
		}
	}
	return nil, malformed[:1:1]
}

// Split sets values, which has one element for each column, to the row's values.
func (r Row) Split(values [][]byte) error {
	for i := range values {
		values[i], r = r.Cut()
	}
	if len(r) > 0 {
		return ErrMalformedRow
	}
	return nil
}

// Append adds a value to the row, with nil for NULL.
func (r Row) Append(value []byte) Row {
	if value == nil {
		return be.AppendUint32(r, nullLength)
	}
	return append(be.AppendUint32(r, uint32(len(value))), value...)
}

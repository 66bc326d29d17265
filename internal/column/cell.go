package column

// A Form says what a cell is. A cell is one value as Scan hands it over: a Form, and bytes that last until the next row.
// They are passed as two values, since a struct of them would be copied through memory at each call.
type Form uint8

// The forms of a cell.
const (
	Null Form = iota
	Text      // the bytes are the text
	Blob      // the bytes are a bytea's own
	AsIs      // there are no bytes: the driver's value is a string already, or has no PostgreSQL text
)

// A Scratch holds the text of the current row's cells. When it grows, earlier cells keep the old memory.
type Scratch []byte

// MaxKeptBuffer is the largest buffer that outlives the row that needed it.
const MaxKeptBuffer = 1 << 20

// Reset starts a new row.
func (s *Scratch) Reset() {
	*s = (*s)[:0]
	if cap(*s) > MaxKeptBuffer {
		*s = nil
	}
}

// Buffer returns the slice to append the next cell to, and then to pass to Keep.
func (s *Scratch) Buffer() []byte {
	if *s == nil {
		*s = make([]byte, 0, 128)
	}
	return *s
}

// Keep returns what was appended to Buffer. That is never nil, which would mean NULL. It has no spare capacity, so
// an append to it cannot overwrite the next cell.
func (s *Scratch) Keep(grown []byte) []byte {
	added := grown[len(*s):len(grown):len(grown)]
	*s = grown
	return added
}

// Cell returns the cell for a wire value, which is nil for NULL.
func (e *Encoder) Cell(s *Scratch, raw []byte) (Form, []byte, error) {
	switch {
	case raw == nil:
		return Null, nil, nil
	case e.Type == Bytea && e.Binary:
		return Blob, raw, nil
	case e.Type == Bytea:
		grown, err := appendByteaBytes(s.Buffer(), raw)
		return Blob, s.Keep(grown), err
	case !e.Binary:
		return Text, raw, nil
	}
	grown, err := e.Append(s.Buffer(), raw)
	return Text, s.Keep(grown), err
}

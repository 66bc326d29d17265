package column

import (
	"database/sql/driver"
	"encoding/hex"
	"errors"
)

// A Form says what a Cell holds.
type Form uint8

// The forms of a Cell.
const (
	Null   Form = iota
	Text        // Bytes is the text
	String      // Value is the text, as a string
	Blob        // Bytes is a bytea's bytes, and so is Value if the driver had boxed them
	Opaque      // Value is a Go value that has no PostgreSQL text
)

// A Cell is one value as Scan hands it over. Its Bytes last until the next row.
type Cell struct {
	Form  Form
	Bytes []byte
	Value driver.Value
}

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

// Keep returns what was appended to Buffer. That is never nil, and has no room for its holder to append into.
func (s *Scratch) Keep(grown []byte) []byte {
	added := grown[len(*s):len(grown):len(grown)]
	*s = grown
	return added
}

// Cell returns the cell for a wire value, which is nil for NULL.
func (e *Encoder) Cell(s *Scratch, raw []byte) (Cell, error) {
	switch {
	case raw == nil:
		return Cell{}, nil
	case e.Type == Bytea && e.Binary:
		return Cell{Form: Blob, Bytes: raw}, nil
	case e.Type == Bytea:
		grown, err := appendByteaBytes(s.Buffer(), raw)
		return Cell{Form: Blob, Bytes: s.Keep(grown)}, err
	case !e.Binary:
		return Cell{Form: Text, Bytes: raw}, nil
	}
	grown, err := e.Append(s.Buffer(), raw)
	return Cell{Form: Text, Bytes: s.Keep(grown)}, err
}

var errBytea = errors.New("pgtext: a bytea's text is in neither the hex nor the escape format")

// appendByteaBytes decodes a bytea's text under either bytea_output.
func appendByteaBytes(dst, text []byte) ([]byte, error) {
	if len(text) >= 2 && text[0] == '\\' && text[1] == 'x' {
		grown, err := hex.AppendDecode(dst, text[2:])
		if err != nil {
			return dst, errBytea
		}
		return grown, nil
	}
	for len(text) > 0 {
		switch {
		case text[0] != '\\':
			dst, text = append(dst, text[0]), text[1:]
		case len(text) >= 2 && text[1] == '\\':
			dst, text = append(dst, '\\'), text[2:]
		case len(text) >= 4 && text[1]-'0' < 4 && text[2]-'0' < 8 && text[3]-'0' < 8:
			dst, text = append(dst, (text[1]-'0')<<6|(text[2]-'0')<<3|(text[3]-'0')), text[4:]
		default:
			return dst, errBytea
		}
	}
	return dst, nil
}

package column

import (
	"encoding/binary"
	"errors"

	"github.com/pgtext/pgtext/textcodec"
)

var be = binary.BigEndian

// An Encoder writes the text of one column's wire values.
type Encoder struct {
	Type *Type
	// Binary says that values come in the binary format. Otherwise they are text already.
	Binary bool
	// FromGoValue says that the text was made from some driver's Go value, so Type promises nothing about its bytes.
	// Type and Binary can then change from one row to the next.
	FromGoValue bool
	// Editable says that the program may set cells, so Type and Binary can change from one batch to the next.
	Editable bool
	// Style is the session's DateStyle, for binary values and for text alike.
	Style textcodec.DateStyle
	// Zone is nil if the rules of the session's zone are not known.
	Zone *textcodec.Zone

	// pieces is set while a large value is being printed.
	pieces *PieceWriter
}

// An AppendFunc appends one form of a value that is not NULL. A format chooses one for each column, and calls it
// with that column's Encoder. It may write to dst's spare capacity beyond the slice that it returns.
type AppendFunc func(e *Encoder, dst, raw []byte) ([]byte, error)

// UnlessEdited returns a function that calls usual while the column has its present Type and wire format, and edited
// while it has others. So a cell that the program has not set is written just as if it could not have.
func (e *Encoder) UnlessEdited(usual, edited AppendFunc) AppendFunc {
	usualType := e.Type
	usualBinary := e.Binary
	return func(e *Encoder, dst, raw []byte) ([]byte, error) {
		if e.Type == usualType && e.Binary == usualBinary {
			return usual(e, dst, raw)
		}
		return edited(e, dst, raw)
	}
}

// Append appends the text of a value that is not NULL.
func (e *Encoder) Append(dst, raw []byte) ([]byte, error) {
	switch {
	case !e.Binary:
		return appendAsIs(e, dst, raw)
	case e.Type.appendText == nil:
		return dst, errUnknownBinary
	}
	return e.Type.appendText(e, dst, raw)
}

var errUnknownBinary = errors.New("pgtext: a value came in binary, and only the server can print its type")

// TextFunc returns a function that does what Append does, with the choices that hold for every row made already.
func (e *Encoder) TextFunc() AppendFunc {
	switch {
	case e.FromGoValue, e.Binary && e.Type.appendText == nil:
		return (*Encoder).Append
	case e.Binary:
		return e.Type.appendText
	}
	return appendAsIs
}

func appendAsIs(e *Encoder, dst, text []byte) ([]byte, error) {
	if e.pieces == nil {
		return append(dst, text...), nil
	}
	return e.appendInPieces(dst, text, func(dst, piece []byte) []byte { return append(dst, piece...) }), nil
}

// Alphabet returns every byte that the column's text can hold, or "" if that could be any. Such text is never empty.
func (e *Encoder) Alphabet() string {
	switch t := e.Type; {
	case e.FromGoValue:
		return ""
	case t.Class == Float:
		return t.alphabet // the same under any extra_float_digits
	case t.Needs != 0 && !e.Binary, t.Needs&DateStyle != 0 && e.Style != textcodec.ISO:
		return ""
	}
	return e.Type.alphabet
}

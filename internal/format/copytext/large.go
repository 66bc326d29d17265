package copytext

import (
	"bytes"
	"io"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// WriteRow implements format.RowEncoder.
func (e *encoder) WriteRow(w io.Writer, row [][]byte) (err error) {
	out := column.PieceWriter{W: w}
	for i, raw := range row {
		if i > 0 {
			out.Buf = append(out.Buf, e.delimiter)
		}
		f := &e.fields[i]
		switch {
		case raw == nil:
			out.Buf = append(out.Buf, e.null...)
		case len(raw) <= column.PieceSize:
			err = out.Append(f.appendValue, &f.Encoder, raw)
		default:
			err = e.writeLargeField(&out, f, raw)
		}
		if err != nil {
			return f.Failed(err)
		}
	}
	out.Buf = e.appendLineEnd(out.Buf)
	return out.Flush()
}

// writeLargeField goes over a value's text twice: to learn whether it needs quotes, and to write it.
func (e *encoder) writeLargeField(out *column.PieceWriter, f *field, raw []byte) error {
	quoted := f.forceQuote
	if e.variant != textFormat && !quoted {
		// The value is the NULL marker if its pieces use the marker up.
		marker := []byte(e.null)
		isMarker := true
		err := e.eachPiece(f, raw, func(piece []byte, sheetQuotes bool) {
			quoted = quoted || sheetQuotes || e.specials.In(piece)
			if isMarker {
				marker, isMarker = bytes.CutPrefix(marker, piece)
			}
		})
		if err != nil {
			return err
		}
		quoted = quoted || isMarker && len(marker) == 0
	}

	if quoted {
		out.Buf = append(out.Buf, e.quote)
	}
	err := e.eachPiece(f, raw, func(piece []byte, _ bool) {
		if quoted || e.variant == textFormat {
			out.Buf = e.escapes.Append(out.Buf, piece)
		} else {
			out.Buf = append(out.Buf, piece...)
		}
		out.Spill()
	})
	if quoted {
		out.Buf = append(out.Buf, e.quote)
	}
	return err
}

// eachPiece passes a large value's text to visit, and says whether the spreadsheet format wants it in quotes.
func (e *encoder) eachPiece(f *field, raw []byte, visit func(piece []byte, sheetQuotes bool)) error {
	sheet := e.variant == spreadsheetFormat
	if f.Binary && !f.Type.IsNumber() {
		// This is a bytea, an array or a range, and none of them starts like a formula.
		text := column.PieceWriter{W: format.WriterFunc(func(piece []byte) (int, error) {
			visit(piece, sheet && splitsInSheet(piece))
			return len(piece), nil
		})}
		if err := text.Append(f.TextFunc(), &f.Encoder, raw); err != nil {
			return err
		}
		return text.Flush()
	}
	if f.Binary { // a numeric, whose text is never over 150 kB
		var err error
		raw, err = f.Append(nil, raw)
		if err != nil {
			return err
		}
	}
	parts := [3][]byte{raw}
	sheetQuotes := false
	if sheet {
		parts, sheetQuotes = e.sheetText(raw, f.Type)
	}
	for _, part := range parts {
		for piece := range slices.Chunk(part, column.PieceSize) {
			visit(piece, sheetQuotes)
		}
	}
	return nil
}

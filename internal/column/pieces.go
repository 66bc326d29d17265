package column

import "io"

// PieceSize is about how many bytes of a large value are read or written at a time.
const PieceSize = 32 << 10

// A PieceWriter gathers output and passes it on a piece at a time, so that a large value's text is never held whole.
type PieceWriter struct {
	// Buf has the output that has not been passed on yet. The caller may append to it.
	Buf []byte
	// W takes the pieces. After its first error it is not called again.
	W io.Writer

	err     error
	encoder Encoder
}

// Append adds what f appends for a value. It returns f's error. An error of W is kept for Flush.
func (w *PieceWriter) Append(f AppendFunc, e *Encoder, raw []byte) (err error) {
	if len(raw) > PieceSize {
		w.encoder = *e
		e = &w.encoder
		w.encoder.pieces = w
	}
	w.Buf, err = f(e, w.Buf, raw)
	if err == nil {
		w.Spill()
	}
	return err
}

// Spill passes the output on if it has grown to a piece.
func (w *PieceWriter) Spill() {
	if len(w.Buf) >= PieceSize {
		_ = w.Flush() // the last Flush returns the error too
	}
}

// Flush passes on the rest of the output, and returns the first error of W.
func (w *PieceWriter) Flush() error {
	if w.err == nil && len(w.Buf) > 0 {
		_, w.err = w.W.Write(w.Buf)
	}
	w.Buf = w.Buf[:0]
	return w.err
}

// spill is Spill for an AppendFunc, whose dst has taken the place of Buf. A nil PieceWriter passes nothing on.
//
// It is called between the elements of a container and between the pieces of a long value. So a function may go back
// to what it has appended only if it prints a short scalar.
func (w *PieceWriter) spill(dst []byte) []byte {
	if w == nil {
		return dst
	}
	return w.spillFrom(dst)
}

// spillFrom is apart so that spill is inlined.
//
//go:noinline
func (w *PieceWriter) spillFrom(dst []byte) []byte {
	w.Buf = dst
	w.Spill()
	return w.Buf
}

// appendInPieces appends f's output for raw. That output must be the same however raw is cut.
func (e *Encoder) appendInPieces(dst, raw []byte, f func(dst, piece []byte) []byte) []byte {
	for e.pieces != nil && len(raw) > PieceSize {
		dst = e.pieces.spill(f(dst, raw[:PieceSize]))
		raw = raw[PieceSize:]
	}
	return f(dst, raw)
}

package jsontext

import (
	"io"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// NewWriter implements format.Format.
func (l layout) NewWriter(w io.Writer, _ []column.Column) format.Writer {
	if l.array {
		return &arrayWriter{w: w}
	}
	return linesWriter{w}
}

// A linesWriter adds nothing to its rows.
type linesWriter struct{ io.Writer }

func (linesWriter) Overhead() int           { return 0 }
func (linesWriter) Finish(format.End) error { return nil }
func (linesWriter) Discard()                {}

// An arrayWriter puts the opening bracket in place of the first row's comma, and the closing one after the last row.
type arrayWriter struct {
	w       io.Writer
	started bool
}

const (
	arrayEnd   = "\n]\n"
	emptyArray = "[]\n"
)

func (a *arrayWriter) Write(rows []byte) (int, error) {
	if !a.started && len(rows) > 0 {
		a.started = true
		rows = append([]byte{'['}, rows[1:]...)
	}
	return a.w.Write(rows)
}

func (a *arrayWriter) Overhead() int { return max(len(arrayEnd), len(emptyArray)) }

func (a *arrayWriter) Finish(format.End) error {
	end := arrayEnd
	if !a.started {
		end = emptyArray
	}
	_, err := io.WriteString(a.w, end)
	return err
}

func (a *arrayWriter) Discard() {}

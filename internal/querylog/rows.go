package querylog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// firstRows is the start of a query's first result.
type firstRows struct {
	columns []string
	wanted  int    // how many more rows to keep
	cells   []cell // of one row after another
}

// A cell is a copy of the start of one value.
type cell struct {
	form   column.Form // column.AsIs if the value has no text
	start  []byte
	length int // of the whole value
}

// WantsRows reports whether the record would have rows that are read now.
func (e *Entry) WantsRows() bool { return e != nil && e.rows.wanted > 0 }

// StartRows notes the columns of a query's result.
func (e *Entry) StartRows(columns []string) {
	if e != nil && e.conn.opts.Rows > 0 {
		e.rows = firstRows{columns: slices.Clone(columns), wanted: e.conn.opts.Rows}
	}
}

// StopRows keeps no more rows, since those of a further result have other columns.
func (e *Entry) StopRows() {
	if e != nil {
		e.rows.wanted = 0
	}
}

// AddRow keeps the row that source has just moved to. The entry must want rows.
// A value without text is marked so, and never fails the query.
func (e *Entry) AddRow(source backend.Rows) {
	e.rows.wanted--
	for i := range e.rows.columns {
		form, text, err := source.Cell(i)
		if err == nil && form == column.AsIs {
			value, _ := source.Value(i) // Cell has just read it without an error
			if s, ok := value.(string); ok {
				e.rows.cells = append(e.rows.cells, cell{column.Text, []byte(s[:e.keptOf(len(s))]), len(s)})
				continue
			}
		}
		e.addCell(form, text, err)
	}
}

// AddBatch keeps the first rows of an export's batch. The entry must want rows.
func (e *Entry) AddBatch(columns []column.Column, batch *column.Batch) {
	var scratch column.Scratch
	// The export itself reports a row that is not well formed.
	_ = batch.Each(len(columns), func(values [][]byte) error {
		if e.rows.wanted > 0 {
			e.rows.wanted--
			for i, raw := range values {
				scratch.Reset()
				e.addCell(columns[i].Cell(&scratch, raw))
			}
		}
		return nil
	})
}

func (e *Entry) addCell(form column.Form, text []byte, err error) {
	if err != nil {
		form, text = column.AsIs, nil
	}
	e.rows.cells = append(e.rows.cells, cell{form, bytes.Clone(text[:e.keptOf(len(text))]), len(text)})
}

// lookAhead is how far past the limit a value is searched for secrets. A password that is cut in two can show that
// it is one only later, as user:password@host does.
const lookAhead = 1024

// keptOf returns how many of a value's bytes are kept.
func (e *Entry) keptOf(length int) int {
	if limit := e.conn.opts.TextLimit; limit > 0 && length-lookAhead > limit {
		return limit + lookAhead
	}
	return length
}

// A table is rows of strings, with nil for NULL. As JSON it is arrays of strings and nulls.
type table [][]any

// String writes the rows as SQL does, so that NULL is distinct in a log that is not JSON too.
func (t table) String() string {
	rows := make([]string, len(t))
	for i, row := range t {
		cells := make([]string, len(row))
		for j, value := range row {
			cells[j] = "NULL"
			if text, ok := value.(string); ok {
				cells[j] = sqlscan.QuoteLiteral(text)
			}
		}
		rows[i] = "(" + strings.Join(cells, ", ") + ")"
	}
	return strings.Join(rows, ", ")
}

func (e *Entry) table() table {
	columns, redact := e.rows.columns, e.conn.opts.RedactColumn
	hidden := make([]bool, len(columns))
	for i, name := range columns {
		hidden[i] = secret.Named(name) || redact != nil && redact(e.sql, name)
	}
	if e.statement.sensitive {
		e.hidden = append(e.hidden, secret.Literals(e.sql)...)
	}
	values := make([]any, len(e.rows.cells))
	for i, c := range e.rows.cells {
		switch {
		case c.form == column.Null:
		case hidden[i%len(columns)]:
			values[i] = secret.Mark
		default:
			values[i] = e.cellText(c)
		}
	}
	return slices.AppendSeq(table{}, slices.Chunk(values, len(columns)))
}

func (e *Entry) cellText(c cell) string {
	text, length := string(c.start), c.length
	switch c.form {
	case column.AsIs:
		return "{unrenderable value}"
	case column.Blob:
		text, length = string(textcodec.AppendBytea(nil, c.start)), len(`\x`)+2*length
	}
	if secret.In(text) || e.repeatsHidden(text, len(text) < length) {
		return secret.Mark
	}
	mark := ""
	if limit := e.conn.opts.TextLimit; limit > 0 && length > limit {
		text, mark = wholeCharacters(text[:limit]), cutMark(length)
	}
	if !isText(text) {
		return notText
	}
	return text + mark
}

// repeatsHidden reports whether a cell gives a hidden argument or literal back, as RETURNING and set_config can.
func (e *Entry) repeatsHidden(text string, cut bool) bool {
	const distinctive = 6 // a shorter text, such as an ID, is part of many others by chance
	return slices.ContainsFunc(e.hidden, func(hidden string) bool {
		return text == hidden || cut && strings.HasPrefix(hidden, text) || len(hidden) >= distinctive && strings.Contains(text, hidden)
	})
}

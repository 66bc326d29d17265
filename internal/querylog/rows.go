package querylog

import (
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// firstRows is the start of a query's first result.
type firstRows struct {
	columns []string
	limit   int    // how many rows to keep
	cells   []cell // of one row after another
}

// A cell is a copy of the start of one value.
type cell struct {
	form   column.Form // column.AsIs if the value has no text
	start  string
	length int // of the whole value
}

// StartRows notes the columns of a query's result. The log must be one that [Conn.LogsRows].
func (e *Entry) StartRows(columns []string) {
	if e != nil {
		e.rows = firstRows{columns: slices.Clone(columns), limit: e.conn.opts.Rows}
	}
}

// WantsRows reports whether the record would have a row that is read now.
func (e *Entry) WantsRows() bool {
	return e != nil && len(e.rows.columns) > 0 && len(e.rows.cells)/len(e.rows.columns) < e.rows.limit
}

// StopRows keeps no more rows, since those of a further result have other columns.
func (e *Entry) StopRows() {
	if e != nil {
		e.rows.limit = 0
	}
}

// lookAhead is how far past the limit a value is searched for secrets. A password that is cut in two can show that
// it is one only later, as user:password@host does.
const lookAhead = 1024

// AddCell keeps the next value of a row that the entry wants. One that has an error is marked so, and never fails the query.
func (e *Entry) AddCell(form column.Form, text []byte, err error) {
	if err != nil {
		form, text = column.AsIs, nil
	}
	length := len(text)
	if limit := e.conn.opts.TextLimit; limit > 0 && length-lookAhead > limit {
		text = text[:limit+lookAhead]
	}
	e.rows.cells = append(e.rows.cells, cell{form: form, start: string(text), length: length})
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
	columns := e.rows.columns
	if e.statement.sensitive {
		for _, literal := range secret.Literals(e.sql) {
			e.hidden = append(e.hidden, secret.Readings(literal)...)
		}
	}
	values := make([]any, len(e.rows.cells))
	for i, c := range e.rows.cells {
		switch {
		case c.form == column.Null:
		case e.isSecretColumn(columns[i%len(columns)]):
			values[i] = secret.Mark
		default:
			values[i] = e.cellText(c)
		}
	}
	return slices.AppendSeq(table{}, slices.Chunk(values, len(columns)))
}

func (e *Entry) isSecretColumn(name string) bool {
	opts := e.conn.opts
	return opts.Secrets.Named(name) || opts.RedactColumn != nil && opts.RedactColumn(e.sql, name)
}

func (e *Entry) cellText(c cell) string {
	text, length := c.start, c.length
	switch c.form {
	case column.AsIs:
		return "{unrenderable value}"
	case column.Blob:
		text = string(textcodec.AppendBytea(nil, []byte(text)))
		length = len(`\x`) + 2*length
	}
	if e.conn.opts.Secrets.In(text) || slices.ContainsFunc(secret.Readings(text), e.repeatsHidden) {
		return secret.Mark
	}
	text, mark := cut(text, length, e.conn.opts.TextLimit)
	if !isText(text) {
		return notText
	}
	return text + mark
}

// repeatsHidden reports whether a cell gives back a hidden argument or literal, or a part of one, as RETURNING,
// set_config and unnest can.
func (e *Entry) repeatsHidden(text string) bool {
	const distinctive = 6 // a shorter text, such as an ID, is part of many others by chance
	isPart := func(part, whole string) bool { return len(part) >= distinctive && strings.Contains(whole, part) }
	return slices.ContainsFunc(e.hidden, func(hidden string) bool {
		return text == hidden || isPart(hidden, text) || isPart(text, hidden)
	})
}

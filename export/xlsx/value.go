package xlsx

import (
	"github.com/pgtext/pgtext/internal/format/cells"
	"github.com/pgtext/pgtext/textcodec"
)

// A value is what goes into one cell. The zero value leaves it empty.
type value struct {
	content any // a float64, a bool or a string, as excelize takes them
	style   style
	width   int // in characters, as it is shown
	breaks  int // between its lines
	size    int // the most bytes that it takes as XML, beyond what any cell may
}

// A style is how a cell is shown.
type style struct {
	numberFormat string
	wrap, bold   bool
}

// valueOf returns a typed value where a cell would keep it unchanged, and otherwise PostgreSQL's text.
func valueOf(cell cells.Cell, dateStyle textcodec.DateStyle) (v value, err error) {
	if cell.TooLong {
		return v, errTooLong
	}
	typed := false
	switch {
	case cell.Null:
		return v, nil
	case cell.Kind == cells.Number:
		v, typed = numberValue(string(cell.Text))
	case cell.Kind == cells.Bool:
		v, typed = boolValue(string(cell.Text))
	case cell.Kind == cells.Date:
		v, typed = dateValue(string(cell.Text), dateStyle)
	case cell.Kind == cells.Timestamp:
		v, typed = timestampValue(string(cell.Text), dateStyle)
	case cell.Kind == cells.Time:
		v, typed = timeValue(string(cell.Text))
	}
	if typed {
		return v, nil
	}
	return textValue(cell.Text)
}

// boolFormat is for LibreOffice, which would show 1 and 0 in a cell that has a style.
const boolFormat = `"TRUE";"TRUE";"FALSE"`

func boolValue(text string) (_ value, ok bool) {
	return value{content: text == "t", style: style{numberFormat: boolFormat}, width: len("FALSE")}, text == "t" || text == "f"
}

// xmlSize returns the most bytes that a row takes in a sheet.
func xmlSize(row []value) int64 {
	const rowTags, cellTags = 64, 96 // the latter has room for a number of 15 digits
	size := int64(rowTags)
	for i := range row {
		if row[i].content != nil {
			size += cellTags + int64(row[i].size)
		}
	}
	return size
}

package export

import (
	"database/sql/driver"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
	"github.com/pgtext/pgtext/textcodec"
)

// A Column is one column of a result.
type Column struct {
	Name string
	// Type is as SQL spells it, such as bigint, numeric(12,2), text[] or the name of an enum.
	Type string
}

// A Row is the row that [Options.Edit] or the function of [Each] is called with. Its columns count from 0.
//
// A Row, and the bytes that it gives, last until the function that was given it returns.
type Row struct {
	columns []Column
	cells   []cell
	values  [][]byte // as they came from the source
	scratch column.Scratch

	table  string
	number int64 // counts from 1, with the rows that were skipped

	anySet  bool
	setErrs map[int]error // by column: why its last Set failed
	readErr error         // why a Text failed

	// These load the session's zone when it is first needed, and give nil if it is not known.
	location  func() *time.Location  // for Scan
	zoneRules func() *textcodec.Zone // for Set, where the source has left times to the server
}

// A cell is one column of the current row.
type cell struct {
	source    *column.Column // describes values[at]
	at        int
	converter column.Converter
	untyped   bool // a mock or another driver has named no type that pgtext knows

	// If the program has set the cell, value takes the place of the source's, and encoder describes it.
	isSet   bool
	value   []byte
	encoder column.Encoder
}

// newRow returns the Row that stands for each row of a result in turn.
func (j *job) newRow(table string, result *source.Result) *Row {
	columns := result.Visible()
	r := &Row{
		columns: make([]Column, len(columns)),
		cells:   make([]cell, len(columns)),
		table:   table,
	}
	r.setZone(j.sessionZone(result), j.opts.Location)
	for i := range columns {
		at := result.TextOf(i)
		c := &result.Columns[at]
		r.columns[i] = Column{Name: c.Name, Type: c.TypeName}
		if c.TypeName == "" { // the source cannot ask a server
			r.columns[i].Type = column.SQLName(c.Type, c.Modifier)
		}
		converter := column.Converter{Encoder: c.Encoder, Modifier: c.Modifier, Location: j.opts.Location}
		if c.Type == column.Other && strings.HasSuffix(c.TypeName, "[]") {
			converter.Type = column.ArrayOf(column.Other, ',')
		}
		r.cells[i] = cell{source: c, at: at, converter: converter, encoder: c.Encoder}
		r.cells[i].untyped = c.FromGoValue && c.Type == column.Other
	}
	return r
}

// setZone is given the session's TimeZone, or else "" and any Location of the options.
func (r *Row) setZone(name string, location *time.Location) {
	r.location = sync.OnceValue(func() *time.Location {
		if name == "" {
			return location
		}
		named, _ := time.LoadLocation(name) // without it a time has just the session's offset
		return named
	})
	r.zoneRules = sync.OnceValue(func() *textcodec.Zone {
		rules, _ := textcodec.LoadZone(name) // without them a time keeps its own offset
		return rules
	})
}

// start makes r the row with this number and these wire values.
func (r *Row) start(number int64, values [][]byte) {
	r.number = number
	r.values = values
	r.scratch.Reset()
	r.readErr = nil
	if r.anySet {
		for i := range r.cells {
			r.cells[i].isSet = false
		}
		clear(r.setErrs)
		r.anySet = false
	}
}

// cell returns the wire value that column i has now, and its encoder.
func (r *Row) cell(i int) ([]byte, *column.Encoder) {
	c := &r.cells[i]
	if c.isSet {
		return c.value, &c.encoder
	}
	return r.values[c.at], &c.source.Encoder
}

// Columns returns the row's columns, which the caller must not change. In Edit they have the query's names, and in the
// function of Each those of [Options.Headers].
func (r *Row) Columns() []Column { return r.columns }

// Text returns what COPY would print for column i, without quotes or escapes. It is nil only for NULL.
// The caller must not change the bytes. Like a slice, Text panics if the row has no such column.
func (r *Row) Text(i int) []byte {
	value, encoder := r.cell(i)
	if value == nil || !encoder.Binary {
		return slices.Clip(value)
	}
	grown, err := encoder.Append(r.scratch.Buffer(), value)
	if err != nil {
		r.readErr = r.valueError(i, err) // the export fails with it
	}
	return r.scratch.Keep(grown)
}

// Set gives column i a value, which is then quoted, escaped and guarded like any other. nil is NULL.
//
// A value of the column's own kind, such as a time.Time for a date or a slice for an array, keeps the column's type.
// A string makes the cell text, whatever the column, and so does a []byte outside a bytea or JSON column.
// Pointers are followed. A driver.Valuer or an encoding.TextMarshaler gives the value of the column's type that its
// text stands for, or a string if only the server can read that type. Set keeps no reference to v.
//
// A value that does not suit the column is a [*ValueError]. Unless the cell is then set again or the row is skipped,
// the export fails with it too, so that a cell that was to be hidden is never written as it was.
func (r *Row) Set(i int, v any) error {
	r.anySet = true
	err := r.set(i, v)
	switch {
	case err != nil && r.setErrs == nil:
		r.setErrs = map[int]error{i: err}
	case err != nil:
		r.setErrs[i] = err
	case len(r.setErrs) > 0:
		delete(r.setErrs, i)
	}
	return err
}

func (r *Row) set(i int, v any) error {
	if err := r.checkIndex(i); err != nil {
		return err
	}
	c := &r.cells[i]
	t := c.source.Type
	if c.untyped {
		t = typeOfUntyped(v, t)
		c.converter.Type = t
	}
	if t.Needs&column.TimeZone != 0 && c.converter.Zone == nil {
		c.converter.Zone = r.zoneRules()
		c.encoder.Zone = c.converter.Zone
	}
	grown, made, err := c.converter.Append(r.scratch.Buffer(), v)
	if err != nil {
		return r.valueError(i, err)
	}
	c.isSet = true
	c.value = r.scratch.Keep(grown)
	c.encoder.Type = t
	c.encoder.Binary = made == column.MadeBinary
	switch {
	case made == column.MadeNull:
		c.value = nil
	case made == column.MadeString && !c.converter.Type.IsString():
		c.encoder.Type = column.String
	}
	return nil
}

// typeOfUntyped returns the type for a value in a column that has only the types of its values. present is that of
// the value that is being replaced, which decides whether bytes are a bytea.
func typeOfUntyped(v any, present *column.Type) *column.Type {
	if plain, err := driver.DefaultParameterConverter.ConvertValue(v); err == nil {
		v = plain // without its pointers and Valuers
	}
	if t := column.TypeOfValue(v); t != column.Bytea || present == column.Bytea {
		return t
	}
	return column.Other
}

// failure returns the error that keeps the row from being written, or nil.
func (r *Row) failure() error {
	if len(r.setErrs) == 0 {
		return r.readErr
	}
	return r.setErrs[slices.Min(slices.Collect(maps.Keys(r.setErrs)))]
}

func (r *Row) checkIndex(i int) error {
	if i < 0 || i >= len(r.cells) {
		return fmt.Errorf("export: there is no column %d: the row has %d, which count from 0", i, len(r.cells))
	}
	return nil
}

func (r *Row) valueError(i int, err error) error {
	return &ValueError{Table: r.table, Column: r.cells[i].source.Name, Row: r.number, Err: err}
}

// LogValue returns a group with the text of each column, and nil for NULL. As in the query log, a value is hidden if
// it or its column's name looks like a secret.
func (r *Row) LogValue() slog.Value {
	attrs := make([]slog.Attr, len(r.cells))
	for i, c := range r.columns {
		attrs[i] = slog.Attr{Key: c.Name, Value: r.logValue(i)}
	}
	return slog.GroupValue(attrs...)
}

func (r *Row) logValue(i int) slog.Value {
	text := r.Text(i)
	switch {
	case text == nil:
		return slog.AnyValue(nil)
	case secret.Rules{}.Named(r.cells[i].source.Name) || secret.In(string(text)):
		return slog.StringValue(secret.Mark)
	}
	return slog.StringValue(string(text))
}

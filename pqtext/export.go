package pqtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
	"github.com/pgtext/pgtext/textcodec"
)

// lib/pq parses the server's text into Go values, which an export then prints again. For a table that is avoided:
// the query selects timestamptz_send(c) and its like, whose results are byteas that lib/pq hands over untouched.

// An exportPlan is what is decided before an export's query runs.
type exportPlan struct {
	call     backend.Call // as the export gave it
	query    source.Query
	settings column.Settings
	result   source.Result

	// If list is set, the statement runs inside a SELECT of it, with that many columns renamed.
	statement nest.Statement
	canNest   bool
	list      string
	renamed   int
	// converted has the result's columns, if they were known before it ran. A nil Type is left to lib/pq.
	converted []column.Column
	// wholeRowJSON says that the server's JSON of each row comes before its columns.
	wholeRowJSON bool
	typeNames    []string
}

func (s *pqSession) Export(ctx context.Context, call backend.Call, q source.Query) (source.DriverRows, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &exportRows{exportPlan: exportPlan{call: call, query: q}, session: s, ctx: ctx, cancel: cancel, finished: true}
	r.stopCutting = source.CutAfterGrace(ctx, s)
	err := s.readSettings(ctx, &r.exportPlan)
	if err == nil && (q.OwnSelect || q.JSON) {
		err = s.planColumns(ctx, &r.exportPlan)
	}
	if err == nil && q.Describe {
		err = r.nameTypes()
	}
	if err == nil {
		err = ctx.Err() // lib/pq would send the statement all the same
	}
	if err == nil {
		err = r.start()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// readSettings asks, since lib/pq keeps to itself what the server reports.
func (s *pqSession) readSettings(ctx context.Context, p *exportPlan) error {
	q := &p.query
	if q.CheckEncoding == nil && !q.OwnSelect && !q.JSON && !q.Describe {
		return nil
	}
	sql := "SHOW client_encoding"
	if q.OwnSelect || q.JSON || q.Describe {
		p.statement, p.canNest = nest.Parse(p.call.SQL)
		sql = source.SettingsSQL("client_encoding", "TimeZone", "DateStyle", "extra_float_digits", "bytea_output", "IntervalStyle", "server_version")
	}
	// With a context that can end, lib/pq would start a goroutine only to cancel what is over at once.
	shown, err := s.Ask(context.WithoutCancel(ctx), sql)
	if err != nil {
		return err
	}
	p.result.UTF8 = shown[0] == "UTF8"
	if len(shown) > 1 {
		s.zoneName = shown[1]
		p.settings.Known = session.Output{FloatDigits: shown[3], ByteaOutput: shown[4], IntervalStyle: shown[5], ServerVersion: shown[6]}.Known()
		if p.settings.Style, err = textcodec.ParseDateStyle(shown[2]); err == nil {
			p.settings.Known |= column.DateStyle
		}
	}
	if q.CheckEncoding != nil {
		return q.CheckEncoding(shown[0])
	}
	return nil
}

// planColumns has the server convert the columns that gain from it.
func (s *pqSession) planColumns(ctx context.Context, p *exportPlan) (err error) {
	if !p.canNest {
		return nil
	}
	if p.statement.Writes {
		// Its columns cannot be known without running it, so the server prints them all, in case it must print one.
		p.list, p.wholeRowJSON = "pg_catalog.row_to_json("+nest.Name+".*), *", true
		return nil
	}
	columns, err := s.describe(ctx, p)
	if err == nil && p.query.CheckColumns != nil {
		err = p.query.CheckColumns(column.Names(columns))
	}
	list, changed := make([]string, len(columns)), p.query.OwnSelect
	for i := 0; i < len(columns) && err == nil; i++ {
		name := nest.Named(columns[i].Name)
		if p.query.OwnSelect { // its tables are locked, and it may have a column twice
			name, p.renamed = nest.Column(i), len(columns)
		}
		list[i], err = s.convert(ctx, p, &columns[i].Encoder, name)
		changed = changed || columns[i].Type != nil
	}
	if changed {
		p.list, p.converted = strings.Join(list, ", "), columns
	}
	return err
}

// describe runs the statement for no rows, which is the only way to its columns that lib/pq offers.
func (s *pqSession) describe(ctx context.Context, p *exportPlan) ([]column.Column, error) {
	rows, err := backend.Query(ctx, s.conn, backend.Call{SQL: p.statement.Select("*", 0) + " LIMIT 0", Args: p.call.Args})
	if err != nil {
		return nil, inStatement(err, p.statement, "*", 0)
	}
	columns := columnsOf(rows, p.settings)
	return columns, rows.Close()
}

func columnsOf(rows driver.Rows, s column.Settings) []column.Column {
	names := rows.Columns()
	columns := make([]column.Column, len(names))
	for i, name := range names {
		columns[i] = column.Column{Name: name, Encoder: s.Encoder(column.TypeOfName(typeName(rows, i)), false)}
	}
	return columns
}

// typeName returns "" for a type that lib/pq does not know.
func typeName(rows driver.Rows, i int) string {
	if names, ok := rows.(driver.RowsColumnTypeDatabaseTypeName); ok {
		return names.ColumnTypeDatabaseTypeName(i)
	}
	return ""
}

// convert returns what to select for a column, and sets e to match. If that is the column itself, e.Type becomes nil.
func (s *pqSession) convert(ctx context.Context, p *exportPlan, e *column.Encoder, name string) (_ string, err error) {
	t, own := e.Type, p.query.OwnSelect
	binary := own && !p.query.ServerText
	if binary && t.Needs&column.TimeZone != 0 && p.settings.Known&column.DateStyle != 0 {
		if p.settings.Zone, err = s.zones.Check(ctx, s, s.zoneName, p.settings.Style); p.settings.Zone != nil {
			p.settings.Known |= column.TimeZone
		}
	}
	direct := t.Class == column.Integer || t == column.UUID // lib/pq takes these in binary by itself
	*e = p.settings.Encoder(t, binary && !direct && p.settings.WantsBinary(t))
	switch {
	case p.query.JSON && p.needsServerJSON(e):
		*e = column.Encoder{Type: column.JSON}
		return "pg_catalog.to_json(" + name + ")", err
	case e.Binary && t == column.Bytea:
		return name, err
	case e.Binary:
		return "pg_catalog." + t.SendFunction() + "(" + name + ")", err
	case own && isParsed(t):
		return name + "::pg_catalog.text", err
	}
	e.Type = nil
	return name, err
}

// isParsed reports whether lib/pq makes a Go value of the type, in which the session's spelling is lost.
func isParsed(t *column.Type) bool {
	return t.Class == column.DateTime || t.Class == column.Float || t == column.Time || t == column.TimeTZ || t == column.Bytea
}

func (p *exportPlan) needsServerJSON(e *column.Encoder) bool {
	lostSetting := e.Type.Needs & (column.FloatDigits | column.ByteaOutput) &^ p.settings.Known
	return !e.HasJSON() || isParsed(e.Type) && lostSetting != 0
}

// inStatement makes the position of a server's error count from the start of the application's SQL.
func inStatement(err error, statement nest.Statement, list string, renamed int) error {
	e, ok := errors.AsType[*pq.Error](err)
	if !ok || e.Position == "" {
		return err
	}
	// A copy of e would still hold the outer SQL, in a field of its own, and print the position as a line of that.
	moved := &pq.Error{
		Severity: e.Severity, Code: e.Code, Message: e.Message, Detail: e.Detail, Hint: e.Hint,
		InternalPosition: e.InternalPosition, InternalQuery: e.InternalQuery, Where: e.Where,
		Schema: e.Schema, Table: e.Table, Column: e.Column, DataTypeName: e.DataTypeName, Constraint: e.Constraint,
		File: e.File, Line: e.Line, Routine: e.Routine,
	}
	position, _ := strconv.Atoi(e.Position) // the server sends digits
	if position = statement.Position(list, renamed, position); position > 0 {
		moved.Position = strconv.Itoa(position)
	}
	return moved
}

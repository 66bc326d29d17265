package pgxwire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
)

// A plan is what is decided before a query runs: above all, which columns come in binary.
// A column comes as text whenever the client is not sure to print it as the server would.
type plan struct {
	query    source.Query
	opts     Options
	settings column.Settings

	description *pgconn.StatementDescription // nil if the statement was not described
	formats     []int16                      // of the columns; nil for all text
	textTypes   map[uint32]*column.Type      // what the catalog has told of types that the client does not know
	nested      *nest.Statement              // set if query.SQL has been put inside a SELECT
	typeNames   []string
	result      source.Result
	changed     string // a column that comes in binary, though its type is no longer one for which that was safe
}

// plan describes the statement, learns the session's settings, and chooses how each column is to come.
func (c *Conn) plan(ctx context.Context, q source.Query, opts Options) (p *plan, err error) {
	p = &plan{query: q, opts: opts}
	binary := opts.Describes() && !q.ServerText
	var output session.Output
	if (opts.Describes() || q.JSON || q.Describe) && !mayBeStatementName(q.SQL) {
		if p.description, output, err = c.describe(ctx, q.SQL, binary); err != nil {
			return nil, err
		}
	}

	// The settings are read after that round trip, which brings the news of a reloaded configuration.
	encoding := c.pg.ParameterStatus("client_encoding")
	p.result.UTF8 = encoding == "UTF8"
	if q.CheckEncoding != nil {
		if err := q.CheckEncoding(encoding); err != nil {
			return nil, err
		}
	}
	if p.settings, err = c.DateStyle(ctx, true); err != nil || p.description == nil {
		return p, err
	}
	if q.CheckColumns != nil && len(p.description.Fields) > 0 {
		if err := q.CheckColumns(ColumnNames(p.description.Fields)); err != nil {
			return nil, err
		}
	}

	p.formats = make([]int16, len(p.description.Fields))
	if binary {
		p.settings.Known |= output.Known()
		err = c.chooseFormats(ctx, p)
	}
	if err == nil && q.JSON {
		err = c.planJSON(ctx, p)
	}
	if err == nil && q.Describe {
		err = c.nameTypes(ctx, p)
	}
	return p, err
}

// describe asks for a statement's columns and parameters, and in the same round trip for the settings that the server
// does not report by itself. The statement is parsed again when it runs, so a pooler may send that elsewhere.
func (c *Conn) describe(ctx context.Context, sql string, withSettings bool) (d *pgconn.StatementDescription, o session.Output, err error) {
	pipeline := c.pg.StartPipeline(ctx)
	var shown []*string
	if withSettings {
		pipeline.SendQueryParams("SHOW extra_float_digits", nil, nil, nil, nil)
		pipeline.SendQueryParams("SHOW bytea_output", nil, nil, nil, nil)
		shown = []*string{&o.FloatDigits, &o.ByteaOutput}
	}
	pipeline.SendPrepare("", sql, nil)
	for err = pipeline.Sync(); err == nil && d == nil; {
		var answer any
		answer, err = pipeline.GetResults()
		switch answer := answer.(type) {
		case *pgconn.ResultReader:
			for answer.NextRow() {
				*shown[0] = string(answer.Values()[0])
			}
			shown = shown[1:]
			_, err = answer.Close()
		case *pgconn.StatementDescription:
			d = answer
		default:
			if err == nil {
				err = errors.New("pgtext: the server did not describe the statement")
			}
		}
	}
	if closeErr := pipeline.Close(); err == nil {
		err = closeErr
	}
	o.IntervalStyle, o.ServerVersion = c.pg.ParameterStatus("IntervalStyle"), c.pg.ParameterStatus("server_version")
	return d, o, err
}

// chooseFormats asks for binary wherever the settings allow it. It makes the zone check only if a column needs the zone.
func (c *Conn) chooseFormats(ctx context.Context, p *plan) error {
	var needs column.Setting
	for _, f := range p.description.Fields {
		needs |= column.TypeOfOID(f.DataTypeOID).Needs
	}
	if needs&column.TimeZone != 0 {
		if err := c.AddZone(ctx, &p.settings, true); err != nil {
			return err
		}
	}
	for i, f := range p.description.Fields {
		if p.settings.WantsBinary(column.TypeOfOID(f.DataTypeOID)) {
			p.formats[i] = pgx.BinaryFormatCode
		}
	}
	return nil
}

// nameTypes asks for the types' names and the result's Settings.
func (c *Conn) nameTypes(ctx context.Context, p *plan) (err error) {
	types := make([]string, len(p.description.Fields))
	for i, f := range p.description.Fields {
		types[i] = fmt.Sprintf("pg_catalog.format_type(%d, %d)", f.DataTypeOID, f.TypeModifier)
	}
	if p.result.Settings, err = source.AskSettings(ctx, c.Ask); err == nil && len(types) > 0 {
		p.typeNames, err = c.Ask(ctx, "SELECT "+strings.Join(types, ", "))
	}
	return err
}

// encoder returns the encoder for a column of this type that comes in this format.
func (p *plan) encoder(oid uint32, format int16) column.Encoder {
	t, ok := p.textTypes[oid]
	if !ok {
		t = column.TypeOfOID(oid)
	}
	return p.settings.Encoder(t, format == pgx.BinaryFormatCode)
}

// addColumn is called for each column that the server says it is about to send. That counts, and not the description:
// a table may have been altered in between.
func (p *plan) addColumn(name string, oid uint32, modifier int32, format int16) {
	if i := len(p.result.Columns); p.nested != nil && i < len(p.description.Fields) {
		name = p.description.Fields[i].Name
	}
	if format == pgx.BinaryFormatCode && !p.settings.WantsBinary(column.TypeOfOID(oid)) && slices.Contains(p.formats, format) {
		p.changed = name
	}
	p.result.Columns = append(p.result.Columns, column.Column{Name: name, Encoder: p.encoder(oid, format), Modifier: modifier})
	if i := len(p.result.Columns) - 1; i < len(p.typeNames) {
		p.result.Columns[i].TypeName = p.typeNames[i]
	}
}

// checkColumns is called once all the columns have been added.
func (p *plan) checkColumns() error {
	if p.changed != "" {
		return fmt.Errorf("export: column %q changed while the export was starting: run it again", p.changed)
	}
	if p.query.JSON {
		return source.CheckJSON(p.result.Columns)
	}
	return nil
}

func (p *plan) setTag(tag string) {
	if p.nested != nil {
		tag = p.nested.Tag(tag)
	}
	p.result.Tag = tag
}

// ColumnNames returns the names of the fields.
func ColumnNames(fields []pgconn.FieldDescription) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

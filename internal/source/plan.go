package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A Field is a column as the server describes it.
type Field struct {
	Name     string
	OID      uint32
	Modifier int32
	Binary   bool
}

// A Plan is what both drivers decide before a query runs: above all, which columns come in binary.
// A column comes as text whenever the client is not sure to print it as the server would.
type Plan struct {
	Query Query
	// Followed are the settings that the client can follow.
	Followed column.Settings
	// Columns are those that Choose was told of, as they are to come. They are nil without it.
	Columns []column.Column
	// ReadOnly says that the statement runs in a transaction of the export's own, which starts with Begin.
	ReadOnly bool
	// Watched are the settings that the client relies on, and so must find unchanged after the last row.
	Watched column.Setting

	result   Result
	settings session.Settings
	fields   []Field
	nested   *nest.Statement // set if Query.SQL has been put inside a SELECT for JSON
	cutTag   string          // the tag which says that a LIMIT of pgtext's has ended the statement
}

// Result implements Rows.
func (p *Plan) Result() *Result { return &p.result }

// AskSettings is the first step. ask is as for session.Ask, and may send more in the same round trip.
func (p *Plan) AskSettings(ctx context.Context, ask func(ctx context.Context, sql string) ([]string, error)) error {
	names := append(session.NamesOf(^column.Setting(0)), "client_encoding")
	if p.Query.Describe {
		names = session.Names(session.Prints)
	}
	settings, err := session.Ask(ctx, ask, append(names, session.Version, "standard_conforming_strings"))
	if err != nil {
		return err
	}
	return p.SetSettings(settings)
}

// SetSettings takes the place of AskSettings where all values come as text. It needs client_encoding at least.
func (p *Plan) SetSettings(settings session.Settings) error {
	p.settings, p.Followed, p.result.UTF8 = settings, settings.Followed(), settings["client_encoding"] == "UTF8"
	if p.Query.Describe {
		p.result.Settings = settings.Only(session.Prints)
	}
	if p.Query.CheckEncoding != nil {
		return p.Query.CheckEncoding(settings["client_encoding"])
	}
	return nil
}

// Choose decides how each column of a described statement is to come. binary says that the driver can take that format.
func (p *Plan) Choose(ctx context.Context, conn session.Conn, zones *session.Zones, fields []Field, binary bool) (err error) {
	p.fields, p.Columns = fields, p.columnsOf(fields)
	if len(fields) == 0 {
		return nil
	}
	if p.Query.CheckColumns != nil {
		if err := p.Query.CheckColumns(column.Names(p.Columns)); err != nil {
			return err
		}
	}
	if err := p.askCatalog(ctx, conn); err != nil {
		return err
	}
	if err := p.findArrays(ctx, conn); err != nil {
		return err
	}
	// A statement that changes a setting prints its rows in the new one, which only the server knows.
	prints := binary && !p.Query.ServerText && !sqlscan.MentionsSetConfig(p.Query.SQL)
	needsZone := slices.ContainsFunc(p.Columns, func(c column.Column) bool { return c.Type.Needs&column.TimeZone != 0 })
	if prints && needsZone && p.Followed.Known&column.DateStyle != 0 {
		if p.Followed.Zone, err = zones.Check(ctx, conn, p.settings["TimeZone"], p.Followed.Style); p.Followed.Zone != nil {
			p.Followed.Known |= column.TimeZone
		}
	}
	for i := range p.Columns {
		c := &p.Columns[i]
		if binary && p.takesValue(c) {
			c.Encoder = p.Followed.Encoder(c.Type, true)
			if p.Query.NeedsText {
				p.Watched |= c.Type.Needs & timeSettings
			}
		} else if c.Encoder = p.Followed.Encoder(c.Type, prints && p.Followed.WantsBinary(c.Type)); c.Binary {
			p.Watched |= c.Type.Needs
		} else if p.Query.JSON && c.HasJSON() {
			p.Watched |= c.Type.Needs & column.DateStyle // its JSON is made from ISO text
		}
	}
	return cmp.Or(err, p.checkTyped())
}

func (p *Plan) columnsOf(fields []Field) []column.Column {
	columns := make([]column.Column, len(fields))
	for i, f := range fields {
		columns[i] = column.Column{Name: f.Name, Encoder: p.Followed.Encoder(column.TypeOfOID(f.OID), f.Binary), Modifier: f.Modifier}
		if t := columns[i].Type; p.Query.Describe && t != column.Other {
			columns[i].TypeName = t.Name // unless the catalog can be asked
		}
	}
	return columns
}

// textTypesSQL follows the server's json_categorize_type. An enum, a range or a base type that is not an array is
// its text in quotes, unless it has a cast to json. Each type comes with its array type, if commas part the elements.
const textTypesSQL = `
SELECT oid::pg_catalog.text, CASE WHEN typdelim OPERATOR(pg_catalog.=) ',' THEN typarray::pg_catalog.text END FROM pg_catalog.pg_type
WHERE (oid OPERATOR(pg_catalog.=) ANY ('{%[1]s}') OR typarray OPERATOR(pg_catalog.=) ANY ('{%[1]s}'))
	AND typtype OPERATOR(pg_catalog.=) ANY ('{b,e,r,m}') AND typelem OPERATOR(pg_catalog.=) 0 AND oid OPERATOR(pg_catalog.>=) 16384
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_cast
		WHERE castsource OPERATOR(pg_catalog.=) pg_type.oid AND casttarget OPERATOR(pg_catalog.=) 114)`

// askCatalog names the types, and finds those of the unknown ones whose JSON needs nothing but quotes.
func (p *Plan) askCatalog(ctx context.Context, conn session.Conn) (err error) {
	var calls, unknown, names, textTypes []string
	for i, f := range p.fields {
		if p.Query.Describe {
			calls = append(calls, fmt.Sprintf("pg_catalog.format_type(%d, %d)", f.OID, f.Modifier))
		}
		if p.Query.JSON && p.Columns[i].Type == column.Other {
			unknown = append(unknown, fmt.Sprint(f.OID))
		}
	}
	if calls != nil {
		names, err = conn.Ask(ctx, "SELECT "+strings.Join(calls, ", "))
	}
	if unknown != nil && err == nil {
		textTypes, err = conn.Ask(ctx, fmt.Sprintf(textTypesSQL, strings.Join(unknown, ",")))
	}
	for i, f := range p.fields {
		if i < len(names) {
			p.Columns[i].TypeName = names[i]
		}
		if at := slices.Index(textTypes, strconv.FormatUint(uint64(f.OID), 10)); at >= 0 {
			p.Columns[i].Type = []*column.Type{column.String, column.TypeOfName("_text")}[at%2]
		}
	}
	return err
}

// NestForJSON comes after Choose. If the client cannot make the JSON of a column, it puts the statement inside a SELECT
// in which the server does. It fails if the statement cannot stand there.
func (p *Plan) NestForJSON() error {
	refusal := p.CheckJSON()
	if refusal == nil {
		return nil
	}
	statement, ok := p.Statement()
	if !ok {
		return refusal
	}
	columns := make([]nest.Column, len(p.fields))
	for i, f := range p.fields {
		toJSON := !p.Columns[i].HasJSON()
		columns[i] = nest.Column{Name: f.Name, OID: f.OID, ToJSON: toJSON, Twice: toJSON && p.Query.NeedsText}
		if columns[i].Twice {
			p.addTwin(i)
		}
		if toJSON {
			p.Columns[i].Encoder = column.Encoder{Type: column.JSON}
			p.fields[i].OID = 0 // the SQL checks it
		}
	}
	p.Query.SQL = statement.Select(columns)
	p.nested = &statement
	return nil
}

// addTwin has column i come once more, since its text cannot be made of its JSON.
func (p *Plan) addTwin(i int) {
	if p.result.Twins == nil {
		p.result.Twins = map[int]int{}
	}
	p.result.Twins[i] = len(p.Columns)
	p.Columns = append(p.Columns, p.Columns[i])
	p.fields = append(p.fields, p.fields[i])
}

// Statement returns the statement, if it can stand inside a SELECT.
func (p *Plan) Statement() (nest.Statement, bool) {
	return nest.Parse(p.Query.SQL, p.backslashesEscape())
}

func (p *Plan) backslashesEscape() bool { return p.settings["standard_conforming_strings"] == "off" }

var errChanged = errors.New("export: " + nest.Changed)

// SetColumns is told the columns that the server is about to send. A table may have been altered since Choose.
// A nested statement has checked the names, and the types that it converts.
func (p *Plan) SetColumns(fields []Field) error {
	same := func(a, b Field) bool {
		if p.nested != nil {
			return b.OID == 0 || a.OID == b.OID
		}
		return a.Name == b.Name && a.OID == b.OID && a.Modifier == b.Modifier
	}
	switch {
	case p.Columns == nil:
		p.Columns = p.columnsOf(fields)
	case !slices.EqualFunc(fields, p.fields, same):
		return errChanged
	}
	p.result.Columns = p.Columns
	return p.CheckJSON()
}

// CheckJSON refuses a result with a column that neither the client nor the server makes JSON of.
func (p *Plan) CheckJSON() error {
	for i := range len(p.Columns) - len(p.result.Twins) - p.Query.twins {
		if c := &p.Columns[i]; p.Query.JSON && !c.HasJSON() {
			return fmt.Errorf("export: only the server can print column %q as JSON, and this statement cannot be put inside a SELECT "+
				"that asks it to: write to_json(…) around the column", c.Name)
		}
	}
	return nil
}

// SetTag is told the command tag of the SQL that ran.
func (p *Plan) SetTag(tag string) {
	switch {
	case tag == p.cutTag:
		p.result.Tag = "" // the statement's own count is not known
	case p.nested != nil:
		p.result.Tag = p.nested.Tag(tag)
	default:
		p.result.Tag = tag
	}
}

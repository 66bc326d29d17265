package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	// Columns are the statement's, each with the format in which it is to come. They are nil until Choose or SetColumns.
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
	p.settings = settings
	p.Followed = settings.Followed()
	p.result.UTF8 = settings["client_encoding"] == "UTF8"
	if p.Query.Describe {
		p.result.Settings = settings.Only(session.Prints)
	}
	if p.Query.CheckEncoding != nil {
		return p.Query.CheckEncoding(settings["client_encoding"])
	}
	return nil
}

// Choose decides how each column of a described statement is to come. binary says that the driver can take that format.
func (p *Plan) Choose(ctx context.Context, conn session.Conn, zones *session.Zones, fields []Field, binary bool) error {
	p.fields = fields
	p.Columns = p.columnsOf(fields)
	if len(fields) == 0 {
		return nil
	}
	if p.Query.CheckColumns != nil {
		if err := p.Query.CheckColumns(column.Names(p.Columns)); err != nil {
			return err
		}
	}
	if err := p.nameTypes(ctx, conn); err != nil {
		return err
	}
	if err := p.findTextTypes(ctx, conn); err != nil {
		return err
	}
	if err := p.findArrays(ctx, conn); err != nil {
		return err
	}
	// A statement that changes a setting prints its rows in the new one, which only the server knows.
	clientPrints := binary && !p.Query.ServerText && !sqlscan.MentionsSetConfig(p.Query.SQL)
	if clientPrints {
		if err := p.checkZone(ctx, conn, zones); err != nil {
			return err
		}
	}
	wide := p.isWide()
	for i := range p.Columns {
		c := &p.Columns[i]
		cheapAsText := c.Type.Class == column.Integer || c.Type.Class == column.Decimal
		p.chooseFormat(c, binary, clientPrints && (!wide || !cheapAsText))
	}
	return p.checkTyped()
}

// maxBinaryColumns is how many binary values a row can have at no extra cost. The server allocates 1 kB for each, and
// past about 128 kB its allocator gives the memory back to the system after every row.
const maxBinaryColumns = 100

// isWide reports whether so many columns could come in binary that those which gain little from it should not.
func (p *Plan) isWide() bool {
	count := 0
	for i := range p.Columns {
		if p.Followed.WantsBinary(p.Columns[i].Type) {
			count++
		}
	}
	return count > maxBinaryColumns
}

// checkZone adds the session's zone to Followed, if a column needs it and the client's rules for it are the server's.
func (p *Plan) checkZone(ctx context.Context, conn session.Conn, zones *session.Zones) error {
	needsZone := func(c column.Column) bool { return c.Type.Needs&column.TimeZone != 0 }
	if !slices.ContainsFunc(p.Columns, needsZone) || p.Followed.Known&column.DateStyle == 0 {
		return nil
	}
	zone, err := zones.Check(ctx, conn, p.settings["TimeZone"], p.Followed.Style)
	if zone != nil {
		p.Followed.Zone = zone
		p.Followed.Known |= column.TimeZone
	}
	return err
}

// chooseFormat decides how one column is to come, and adds to Watched the settings on which that choice relies.
func (p *Plan) chooseFormat(c *column.Column, binary, clientPrints bool) {
	switch {
	case binary && p.takesValue(c):
		c.Encoder = p.Followed.Encoder(c.Type, true)
		if p.Query.NeedsText {
			p.Watched |= c.Type.Needs & timeSettings
		}
	case clientPrints && p.Followed.WantsBinary(c.Type):
		c.Encoder = p.Followed.Encoder(c.Type, true)
		p.Watched |= c.Type.Needs
	default:
		c.Encoder = p.Followed.Encoder(c.Type, false)
		if p.Query.JSON && c.HasJSON() {
			p.Watched |= c.Type.Needs & column.DateStyle // its JSON is made from ISO text
		}
	}
}

func (p *Plan) columnsOf(fields []Field) []column.Column {
	columns := make([]column.Column, len(fields))
	for i, f := range fields {
		columns[i] = column.Column{Name: f.Name, Encoder: p.Followed.Encoder(column.TypeOfOID(f.OID), f.Binary), Modifier: f.Modifier}
		if t := columns[i].Type; p.Query.Describe && t != column.Other {
			columns[i].TypeName = column.SQLName(t, f.Modifier) // for a statement that the server cannot describe
		}
	}
	return columns
}

// nameTypes asks the server how SQL spells each column's type, if the Query wants to know.
func (p *Plan) nameTypes(ctx context.Context, conn session.Conn) error {
	if !p.Query.Describe {
		return nil
	}
	calls := make([]string, len(p.fields))
	for i, f := range p.fields {
		calls[i] = fmt.Sprintf("pg_catalog.format_type(%d, %d)", f.OID, f.Modifier)
	}
	names, err := conn.Ask(ctx, "SELECT "+strings.Join(calls, ", "))
	for i := range min(len(names), len(p.Columns)) {
		p.Columns[i].TypeName = names[i]
	}
	return err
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

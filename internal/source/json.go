package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
)

// This file is the part of a Plan that serves Query.JSON.

// textTypesSQL follows the server's json_categorize_type. An enum, a range or a base type that is not an array is
// its text in quotes, unless it has a cast to json. Each type comes with its array type, if commas separate the elements.
const textTypesSQL = `
SELECT oid::pg_catalog.text, CASE WHEN typdelim OPERATOR(pg_catalog.=) ',' THEN typarray::pg_catalog.text END FROM pg_catalog.pg_type
WHERE (oid OPERATOR(pg_catalog.=) ANY ('{%[1]s}') OR typarray OPERATOR(pg_catalog.=) ANY ('{%[1]s}'))
	AND typtype OPERATOR(pg_catalog.=) ANY ('{b,e,r,m}') AND typelem OPERATOR(pg_catalog.=) 0 AND oid OPERATOR(pg_catalog.>=) 16384
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_cast
		WHERE castsource OPERATOR(pg_catalog.=) pg_type.oid AND casttarget OPERATOR(pg_catalog.=) 114)`

// findTextTypes looks up the types that the client does not know, and finds those whose JSON needs nothing but quotes.
func (p *Plan) findTextTypes(ctx context.Context, conn session.Conn) error {
	var unknown []string
	for i, f := range p.fields {
		if p.Query.JSON && p.Columns[i].Type == column.Other {
			unknown = append(unknown, fmt.Sprint(f.OID))
		}
	}
	if unknown == nil {
		return nil
	}
	values, err := conn.Ask(ctx, fmt.Sprintf(textTypesSQL, strings.Join(unknown, ",")))
	if err != nil {
		return err
	}
	types := map[string]*column.Type{} // by OID
	for row := range slices.Chunk(values, 2) {
		types[row[0]] = column.String
		types[row[1]] = column.TypeOfName("_text")
	}
	for i, f := range p.fields {
		if t, ok := types[fmt.Sprint(f.OID)]; ok {
			p.Columns[i].Type = t
		}
	}
	return nil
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

// CheckJSON refuses a result with a column that neither the client nor the server makes JSON of.
func (p *Plan) CheckJSON() error {
	for i := range len(p.Columns) - len(p.result.Twins) - p.Query.twins {
		c := &p.Columns[i]
		if p.Query.JSON && !c.HasJSON() {
			return fmt.Errorf("export: only the server can print column %q as JSON, and this statement cannot be put inside a SELECT "+
				"that asks it to: write to_json(…) around the column", c.Name)
		}
	}
	return nil
}

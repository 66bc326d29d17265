package pgxwire

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
)

// planJSON has the server print the columns that the client cannot make JSON of, such as composites.
// The format has made sure that their names are distinct.
func (c *Conn) planJSON(ctx context.Context, p *plan) error {
	if err := c.findTextTypes(ctx, p); err != nil {
		return err
	}
	fields := p.description.Fields
	columns, list := make([]column.Column, len(fields)), make([]string, len(fields))
	for i, f := range fields {
		columns[i], list[i] = column.Column{Name: f.Name, Encoder: p.encoder(f.DataTypeOID, p.formats[i])}, nest.Named(f.Name)
		if !columns[i].HasJSON() {
			list[i], p.formats[i] = "pg_catalog.to_json("+list[i]+")", pgx.TextFormatCode
		}
	}
	needsServer := source.CheckJSON(columns)
	if needsServer == nil {
		return nil
	}
	statement, ok := nest.Parse(p.query.SQL)
	if !ok {
		return needsServer
	}
	p.query.SQL, p.nested = statement.Select(strings.Join(list, ", "), 0), &statement
	return nil
}

// textTypesSQL follows the server's json_categorize_type. An enum, a range or a base type that is not an array is
// its text in quotes, unless it has a cast to json. Each type comes with its array type, if commas part the elements.
const textTypesSQL = `
SELECT oid, CASE WHEN typdelim OPERATOR(pg_catalog.=) ',' THEN typarray END FROM pg_catalog.pg_type
WHERE (oid OPERATOR(pg_catalog.=) ANY ('{%[1]s}') OR typarray OPERATOR(pg_catalog.=) ANY ('{%[1]s}'))
	AND typtype OPERATOR(pg_catalog.=) ANY ('{b,e,r,m}') AND typelem OPERATOR(pg_catalog.=) 0 AND oid OPERATOR(pg_catalog.>=) 16384
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_cast
		WHERE castsource OPERATOR(pg_catalog.=) pg_type.oid AND casttarget OPERATOR(pg_catalog.=) 114)`

// findTextTypes asks the catalog which of the unknown types need nothing but quotes, so that the statement can stay as it is.
func (c *Conn) findTextTypes(ctx context.Context, p *plan) error {
	var unknown []string
	for _, f := range p.description.Fields {
		if column.TypeOfOID(f.DataTypeOID) == column.Other {
			unknown = append(unknown, fmt.Sprint(f.DataTypeOID))
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	rows, err := c.askRows(ctx, fmt.Sprintf(textTypesSQL, strings.Join(unknown, ",")))
	p.textTypes = map[uint32]*column.Type{}
	for _, row := range rows {
		for i, t := range []*column.Type{column.String, column.TypeOfOID(pgtype.TextArrayOID)} {
			if oid, err := strconv.ParseUint(row[i], 10, 32); err == nil {
				p.textTypes[uint32(oid)] = t
			}
		}
	}
	return err
}

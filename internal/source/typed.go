package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
)

// This file is the part of a Plan that serves Query.Typed.

func (p *Plan) isTyped(c *column.Column) bool { return p.Query.Typed != nil && p.Query.Typed(c.Name) }

// timeSettings are those without which the client cannot print a time.
const timeSettings = column.DateStyle | column.TimeZone

// takesValue reports whether the format wants the column's binary form, on which no setting has any effect.
// A bool's text is as good. If the program may ask for a time's text, and the client cannot print it, it comes as text.
func (p *Plan) takesValue(c *column.Column) bool {
	if p.Query.NeedsText && c.Type.Needs&timeSettings&^p.Followed.Known != 0 {
		return false
	}
	return p.isTyped(c) && c.Type.IsTyped() && c.Type.HasBinary() && c.Type != column.Bool
}

// checkTyped refuses floats that the server rounds on their way to a format that stores their values.
func (p *Plan) checkTyped() error {
	for i := range p.Columns {
		c := &p.Columns[i]
		if !p.isTyped(c) || c.Binary || c.Type.Scalar().Class != column.Float {
			continue
		}
		p.Watched |= column.FloatDigits
		if p.Followed.Known&column.FloatDigits == 0 {
			return fmt.Errorf("export: column %q can only come as text here, in which the server rounds it: set extra_float_digits to 1 or more", c.Name)
		}
	}
	return nil
}

// innerTypesSQL lists some types and those inside them. For each it gives the base type of a domain or the element
// type of an array, which of the two it is, the domain's modifier, and the array's delimiter.
const innerTypesSQL = `
WITH RECURSIVE types(id) AS (
	SELECT pg_catalog.unnest('{%s}'::pg_catalog.oid[])
	UNION SELECT GREATEST(typbasetype, typelem) FROM types JOIN pg_catalog.pg_type ON oid OPERATOR(pg_catalog.=) id)
SELECT id::pg_catalog.text, GREATEST(typbasetype, typelem)::pg_catalog.text, typtype::pg_catalog.text, typtypmod::pg_catalog.text,
	typdelim::pg_catalog.text
FROM types JOIN pg_catalog.pg_type ON oid OPERATOR(pg_catalog.=) id
WHERE typbasetype OPERATOR(pg_catalog.<>) 0 OR typinput OPERATOR(pg_catalog.=) 'pg_catalog.array_in'::pg_catalog.regproc`

// An innerType is one row of innerTypesSQL.
type innerType struct {
	oid       uint32
	isDomain  bool
	modifier  int32
	delimiter byte
}

// findArrays looks up the element types of the arrays that the client does not know. The server describes a domain as its base
// type, but not an array of one.
func (p *Plan) findArrays(ctx context.Context, conn session.Conn) error {
	isUnknown := func(i int) bool { return p.isTyped(&p.Columns[i]) && p.Columns[i].Type == column.Other }
	var unknown []string
	for i, f := range p.fields {
		if isUnknown(i) {
			unknown = append(unknown, fmt.Sprint(f.OID))
		}
	}
	if unknown == nil {
		return nil
	}
	values, err := conn.Ask(ctx, fmt.Sprintf(innerTypesSQL, strings.Join(unknown, ",")))
	if err != nil {
		return err
	}
	number := func(text string) int64 {
		n, _ := strconv.ParseInt(text, 10, 64) // the server sends digits
		return n
	}
	inside := map[uint32]innerType{}
	for row := range slices.Chunk(values, 5) {
		inner := innerType{
			oid:       uint32(number(row[1])),
			isDomain:  row[2] == "d",
			modifier:  int32(number(row[3])),
			delimiter: ',',
		}
		if row[4] != "" {
			inner.delimiter = row[4][0]
		}
		inside[uint32(number(row[0]))] = inner
	}
	for i, f := range p.fields {
		if isUnknown(i) {
			c := &p.Columns[i]
			c.Type, c.Modifier = resolve(inside, f.OID, f.Modifier)
		}
	}
	return nil
}

// resolve returns a type without its domains. Of all the types on the way to the innermost, only one has a modifier.
func resolve(inside map[uint32]innerType, oid uint32, modifier int32) (*column.Type, int32) {
	inner, ok := inside[oid]
	if t := column.TypeOfOID(oid); t != column.Other || !ok {
		return t, modifier
	}
	t, modifier := resolve(inside, inner.oid, max(modifier, inner.modifier))
	if !inner.isDomain {
		t = column.ArrayOf(t, inner.delimiter)
	}
	return t, modifier
}

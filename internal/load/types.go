package load

import (
	"fmt"
	"slices"
	"strings"
)

// A dataType is what the target's catalog says of a type. All but Name describe what it is under any domains.
type dataType struct {
	Name string // as SQL spells it
	// Stored is the type with its modifier, such as numeric(12,2)[], and Unlimited is the same without.
	Stored, Unlimited string
	// Builtin is the name in pg_type of a built-in type, or of its elements, such as float8. It is "" for others.
	Builtin  string
	IsArray  bool
	IsDomain bool
	// HasParts says that it is a user's composite type or range, or an array of such or of a domain. Those parts may
	// have limits of their own, which a cast cannot leave out.
	HasParts bool
}

// typesSQL describes each of the types that a query named "given" lists, with a position and a modifier.
const typesSQL = `
WITH RECURSIVE given (position, type, modifier) AS (%s), under (position, name, depth, type, modifier) AS (
	SELECT position, pg_catalog.format_type(type, modifier), 0, type, modifier FROM given
	UNION ALL
	SELECT position, name, depth + 1, typbasetype, typtypmod FROM under JOIN pg_catalog.pg_type t ON t.oid = type AND typtype = 'd'
)
SELECT DISTINCT ON (position) COALESCE(name, ''),
	COALESCE(pg_catalog.format_type(type, modifier), ''), COALESCE(pg_catalog.format_type(type, -1), ''),
	CASE WHEN e.typnamespace = 'pg_catalog'::pg_catalog.regnamespace THEN e.typname::text ELSE '' END,
	COALESCE(e.oid <> t.oid, false), depth > 0,
	COALESCE(e.typtype NOT IN ('b', 'e') AND e.typnamespace <> 'pg_catalog'::pg_catalog.regnamespace OR e.typtype = 'p', false)
FROM under LEFT JOIN pg_catalog.pg_type t ON t.oid = type
LEFT JOIN pg_catalog.pg_type e ON e.oid = CASE WHEN t.typcategory = 'A' AND t.typelem <> 0 THEN t.typelem ELSE t.oid END
ORDER BY position, depth DESC`

// columnTypes returns the type of each of the target's columns, which are given by their tables and names.
func (l *loader) columnTypes(tables []uint32, names []string) ([]dataType, error) {
	const given = `SELECT position, atttypid, atttypmod
		FROM ROWS FROM (pg_catalog.unnest($1::oid[]), pg_catalog.unnest($2::text[])) WITH ORDINALITY AS c (oid, name, position)
		LEFT JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attname = c.name::name`
	return query[dataType](l, fmt.Sprintf(typesSQL, given), tables, names)
}

// namedTypes returns the target's type for each name, without its modifier. One that the target lacks has no Name.
func (l *loader) namedTypes(names []string) ([]dataType, error) {
	const given = `SELECT position, pg_catalog.to_regtype(name)::oid, -1
		FROM pg_catalog.unnest($1::text[]) WITH ORDINALITY AS t (name, position)`
	return query[dataType](l, fmt.Sprintf(typesSQL, given), names)
}

func (t dataType) is(builtins ...string) bool { return slices.Contains(builtins, t.Builtin) }

func (t dataType) isNumber() bool { return t.is("int2", "int4", "int8", "float4", "float8", "numeric") }

func (t dataType) isText() bool { return t.is("text", "varchar", "bpchar", "name", "char") }

// keepsAnyText reports whether the type stores every text just as it is.
func (t dataType) keepsAnyText() bool {
	return t.is("text", "varchar") && !t.IsArray && t.Stored == t.Unlimited
}

// widest returns the type of the same kind that drops the least of what a text says, or "" if there is none.
func (t dataType) widest() string {
	var element string
	switch {
	case t.HasParts || strings.HasSuffix(t.Builtin, "range"):
		return ""
	case t.isNumber():
		element = "numeric"
	case t.isText():
		element = "text"
	case t.is("date", "timestamp", "timestamptz"):
		element = "timestamptz"
	case t.is("time"):
		element = "timetz"
	case t.is("bit"):
		element = "varbit"
	case t.is("money"):
		element = "numeric"
	case t.is("oid"):
		element = "int8"
	default:
		return t.Unlimited
	}
	if t.IsArray {
		return element + "[]"
	}
	return element
}

// A conversion is the way of one column's values from the feed's type to the target's.
type conversion struct {
	from, to dataType
	// fromQuery says that a query made the values, and edited that a program may have put any text in their place.
	fromQuery, edited bool
}

// isLiteral reports whether the feed's text is to be read as the target's type would read a literal. That is so if
// the feed's type says nothing that the target can use. It is also so for the text or JSON that a query has made,
// such as '2000-01-01' or md5(id::text), whereas in a table's text column each character counts.
func (c conversion) isLiteral() bool {
	isUnknown := c.from.Name == "" || c.from.IsDomain || c.from.HasParts
	isMadeUp := (c.fromQuery || c.edited) && (c.from.isText() || c.from.is("json"))
	return isUnknown || isMadeUp
}

// reference returns the type in which a value and its stored form are compared, or "" if only their texts can be.
func (c conversion) reference() string {
	switch {
	case c.isLiteral():
		return c.to.widest()
	case c.edited || c.from.isNumber():
		return c.from.widest()
	}
	return c.from.Unlimited
}

// condition returns SQL that is true if the target keeps the value of the text VALUE, or "" if it keeps every value
// that it accepts. The value is kept if it prints as the same text again, or if both texts mean the same in the
// reference type, as 1.5 and 1.50 do.
func (c conversion) condition() string {
	reference := c.reference()
	// A program may have printed a date in any layout, and the server would take 01.07.2024 for the 7th of January.
	needsISO := c.edited && c.to.is("date", "timestamp", "timestamptz") && !c.to.IsArray
	if c.to.keepsAnyText() || reference == c.to.Stored && !needsISO {
		return ""
	}
	stored := "VALUE::" + c.to.Stored
	printed := "pg_catalog.format('%s', " + stored + ")" // unlike a cast to text, this is always the type's own output
	before := "VALUE::" + reference
	after := printed + "::" + reference
	if c.to.is("bpchar") && !c.to.IsArray || c.to.is("money") && reference == "numeric" {
		after = stored + "::" + reference // which drops the padding, or the currency's sign
	}

	var same string
	switch element := strings.TrimSuffix(reference, "[]"); {
	case reference == "":
		same = "false"
	case reference == "numeric":
		same = before + " = " + after + " AND VALUE !~ '^ *[+-]?0[0-9]'" // a code such as 007 is more than its number
	case element == "numeric" || element == "bpchar":
		same = before + " = " + after
	default:
		// Some types have no equality, and that of others is too kind: it takes 1 day for 24 hours.
		same = before + "::text = " + after + "::text"
	}
	if needsISO {
		same += " AND VALUE ~ '^[0-9]{4,}-[0-9]{2}-[0-9]{2}'"
	}
	return fmt.Sprintf("CASE WHEN VALUE IS NULL OR %s = VALUE THEN true ELSE %s END", printed, same)
}

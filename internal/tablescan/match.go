package tablescan

import (
	"context"
	"fmt"
	"strconv"

	"github.com/pgtext/pgtext/internal/servererror"
)

// A target is a relation or a named query, in whose columns patterns are looked for.
type target struct {
	oid  string // noOID for a query that takes no table's place
	only bool   // its children do not count

	queryName    string // for a query without an OID
	queryColumns []string
}

// target returns what stands for the table in a search for columns. A query's columns must have been described.
func (t *Table) target() target {
	switch {
	case !t.IsQuery():
		return target{oid: t.oid, only: t.only}
	case t.replacesTable():
		return target{oid: t.oid, queryColumns: t.selected}
	}
	return target{oid: noOID, queryName: t.members[0].table, queryColumns: t.selected}
}

// A columnMatch is a column that a pattern matches, if case is ignored.
type columnMatch struct {
	pattern string
	target  int // an index into the targets
	column  string
	exact   bool // the case matches too
}

// matchColumnsQuery takes the targets in $1 and $2, the queries' columns in $3 to $5, and the patterns in $6 to $9.
//
// A row of a partition or a child is a row of its parents too. So a target goes by its own name, by those of the
// members that it reads, and by those of all their ancestors.
const matchColumnsQuery = `
	WITH RECURSIVE members(target, oid, alone) AS (
		SELECT place - 1, oid, alone
		FROM ROWS FROM (pg_catalog.unnest($1::text::oid[]), pg_catalog.unnest($2::text::bool[])) WITH ORDINALITY t(oid, alone, place)
		UNION SELECT target, inhrelid, false FROM members JOIN pg_catalog.pg_inherits ON inhparent = members.oid WHERE NOT alone
	), family(target, oid) AS (
		SELECT target, oid FROM members
		UNION SELECT target, inhparent FROM family JOIN pg_catalog.pg_inherits ON inhrelid = family.oid
	), names AS (
		SELECT target, c.oid, nspname::text, relname::text
		FROM family JOIN pg_catalog.pg_class c USING (oid) JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
	), columns(target, schema, relation, attribute) AS (
		SELECT target, nspname, relname, attname::text
		FROM names JOIN pg_catalog.pg_attribute ON attrelid = names.oid WHERE attnum > 0 AND NOT attisdropped
		UNION ALL SELECT target, coalesce(nspname, ''), coalesce(relname, query), attribute
		FROM ROWS FROM (pg_catalog.unnest($3::text::int8[]), pg_catalog.unnest($4::text::text[]), pg_catalog.unnest($5::text::text[])
			) q(target, query, attribute) LEFT JOIN names USING (target)
	), patterns(text, schema, relation, attribute) AS (
		SELECT pg_catalog.unnest($6::text::text[]), pg_catalog.unnest($7::text::text[]),
			pg_catalog.unnest($8::text::text[]), pg_catalog.unnest($9::text::text[])
	)
	SELECT p.text, target, c.attribute, pg_catalog.bool_or(` + matchesExactly + `)
	FROM patterns p JOIN columns c ON ` + matchesExactly + ` OR ` + matchesInAnyCase + `
	GROUP BY p.text, target, c.attribute ORDER BY target, p.text, c.attribute`

// These compare the column c with the pattern p.
const (
	matchesExactly = `(c.attribute ~ p.attribute COLLATE "default" AND c.relation ~ p.relation COLLATE "default"
		AND c.schema ~ p.schema COLLATE "default")`
	matchesInAnyCase = `(c.attribute ~* p.attribute COLLATE "default" AND c.relation ~* p.relation COLLATE "default"
		AND c.schema ~* p.schema COLLATE "default")`
)

// matchColumns returns the targets' columns that the patterns, [[schema.]table.]column, match in any case.
func (tx *Tx) matchColumns(ctx context.Context, patterns []string, targets []target) ([]columnMatch, error) {
	var oids, only, queryTargets, queryNames, queryColumns []string
	for i, t := range targets {
		oids = append(oids, t.oid)
		only = append(only, strconv.FormatBool(t.only))
		for _, column := range t.queryColumns {
			queryTargets = append(queryTargets, strconv.Itoa(i))
			queryNames = append(queryNames, t.queryName)
			queryColumns = append(queryColumns, column)
		}
	}
	parts := expressionsOf(patterns, columnParts)
	rows, err := tx.ask(ctx, matchColumnsQuery, array(oids), array(only), array(queryTargets), array(queryNames), array(queryColumns),
		array(patterns), array(parts[0]), array(parts[1]), array(parts[2]))
	if err != nil {
		return nil, patternError(patterns, err)
	}
	return collect(rows, func(row []string) columnMatch {
		index, _ := strconv.Atoi(row[1]) // the server sends digits
		return columnMatch{pattern: row[0], target: index, column: row[2], exact: row[3] == "t"}
	}), nil
}

// patternError is the error for a query that has failed to match patterns.
func patternError(patterns []string, err error) error {
	err = fmt.Errorf("export: cannot match the patterns %q: %w", patterns, err)
	if servererror.Code(err) == invalidRegularExpression {
		return &SpecError{err}
	}
	return err
}

package tablescan

import (
	"context"
	"regexp"
	"strconv"
)

// findInSchemas lists the tables whose rows can be loaded back, and the sequences. It leaves out each partition that belongs to a table
// in any of the schemas, and it marks the ordinary tables to be read without their children.
//
// CREATE EXTENSION makes an extension's tables and their first rows. As in pg_dump, only those that it declares as
// configuration are read, under its condition.
func (tx *Tx) findInSchemas(ctx context.Context, specs []*Spec, found map[*Spec][]*Table) error {
	if len(specs) == 0 {
		return nil
	}
	patterns := collect(specs, func(spec *Spec) string { return spec.Schema })
	rows, err := tx.ask(ctx, `
		WITH RECURSIVE schemas AS (
			SELECT place, oid, nspname FROM pg_catalog.unnest($1::text::text[]) WITH ORDINALITY patterns(expression, place)
			JOIN pg_catalog.pg_namespace ON nspname ~ expression COLLATE "default" AND nspname !~ '^(pg_|information_schema$)'
		), configuration(oid, condition) AS (
			SELECT pg_catalog.unnest(extconfig), pg_catalog.unnest(extcondition) FROM pg_catalog.pg_extension
		), extensions(oid) AS (
			SELECT objid FROM pg_catalog.pg_depend WHERE deptype = 'e' AND classid = 'pg_catalog.pg_class'::pg_catalog.regclass
			EXCEPT SELECT oid FROM configuration
		), partitions(oid) AS (
			SELECT inhrelid FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class ON oid = inhparent
			WHERE relkind = 'p' AND relnamespace IN (SELECT oid FROM schemas) AND oid NOT IN (TABLE extensions) AND NOT inhdetachpending
			UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN partitions ON inhparent = partitions.oid WHERE NOT inhdetachpending
		)
		SELECT place - 1, condition, `+relationColumns+`
		FROM schemas n LEFT JOIN pg_catalog.pg_class c
				ON c.relnamespace = n.oid AND c.relkind IN ('r', 'p', 'S') AND c.oid NOT IN (TABLE partitions UNION TABLE extensions)
			LEFT JOIN configuration ON configuration.oid = c.oid
		ORDER BY place, n.nspname, c.relname`, array(expressionsOf(patterns, schemaParts)[0]))
	if err != nil {
		return patternError(patterns, err)
	}
	matched := map[*Spec]bool{}
	for _, row := range rows {
		i, _ := strconv.Atoi(row[0]) // the server sends digits
		matched[specs[i]] = true
		if t := newTable(row[2:], specs[i]); t.oid != "" {
			t.inSchema = true
			t.only = t.kind == ordinaryTable
			t.extensionFilter = leadingWhere.ReplaceAllString(row[1], "")
			found[specs[i]] = append(found[specs[i]], t)
		}
	}
	for _, spec := range specs {
		if !matched[spec] {
			return refusef("no schema matches %s (as in SQL, capitals need double quotes)", spec.Schema)
		}
	}
	return nil
}

var leadingWhere = regexp.MustCompile(`(?i)^\s*(where\b)?`)

package tablescan

import (
	"context"
	"fmt"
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
		ORDER BY place, n.nspname, c.relname`, array(collect(specs, func(spec *Spec) string { return mustParse(spec.Schema, 1)[0] })))
	if err != nil {
		return fmt.Errorf("export: cannot list the schemas' tables: %w", err)
	}
	matched := map[*Spec]bool{}
	for _, row := range rows {
		i, _ := strconv.Atoi(row[0]) // the server sends digits
		matched[specs[i]] = true
		if t := newTable(row[2:], specs[i]); t.oid != "" {
			t.inSchema, t.only, t.extensionFilter = true, t.kind == ordinaryTable, leadingWhere.ReplaceAllString(row[1], "")
			found[specs[i]] = append(found[specs[i]], t)
		}
	}
	for _, spec := range specs {
		if !matched[spec] {
			return fmt.Errorf("export: no schema matches %s (as in SQL, capitals need double quotes)", spec.Schema)
		}
	}
	return nil
}

var leadingWhere = regexp.MustCompile(`(?i)^\s*(where\b)?`)

// findMatches returns the OIDs of the relations that match any of the patterns. A plain name that matches none is
// taken for a slip, which would export the table that was to be kept out.
func (s *Scan) findMatches(ctx context.Context, patterns []string) (map[string]bool, error) {
	part := func(i int) string {
		return array(collect(patterns, func(text string) string { return mustParse(text, 2)[i] }))
	}
	rows, err := s.leader.ask(ctx, `
		SELECT text, c.oid FROM (SELECT pg_catalog.unnest($1::text::text[]), pg_catalog.unnest($2::text::text[]), pg_catalog.unnest($3::text::text[])
			) patterns(text, schema, name) LEFT JOIN (pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace)
			ON nspname ~ schema COLLATE "default" AND relname ~ name COLLATE "default"`, array(patterns), part(0), part(1))
	if err != nil {
		return nil, fmt.Errorf("export: cannot match the patterns %q: %w", patterns, err)
	}
	matches := make(map[string]bool, len(rows))
	for _, row := range rows {
		switch {
		case row[1] != "":
			matches[row[1]] = true
		case plainName.MatchString(row[0]):
			return nil, fmt.Errorf("export: there is no table %[1]s to exclude: for one that may be absent, write %[1]s*", row[0])
		default:
			s.notices = append(s.notices, "no table matches the exclusion "+row[0])
		}
	}
	return matches, nil
}

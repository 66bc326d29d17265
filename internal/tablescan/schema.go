package tablescan

import (
	"context"
	"fmt"
	"strconv"

	"github.com/pgtext/pgtext/internal/source"
)

// findInSchemas lists the tables whose rows can be loaded back. It leaves out each partition that belongs to a table
// in any of the schemas, and it marks the ordinary tables to be read without their children.
func findInSchemas(ctx context.Context, src source.Source, specs []Spec, found [][]*Table) error {
	var expressions []string
	var places []int
	for i, spec := range specs {
		if spec.Schema != "" {
			p, err := parseSchemaPattern(spec.Schema)
			if err != nil {
				return err
			}
			expressions, places = append(expressions, p.schema), append(places, i)
		}
	}
	if len(expressions) == 0 {
		return nil
	}
	rows, err := source.Ask(ctx, src, `
		WITH RECURSIVE schemas AS (
			SELECT place, oid, nspname FROM pg_catalog.unnest($1::text::text[]) WITH ORDINALITY patterns(expression, place)
			JOIN pg_catalog.pg_namespace ON nspname ~ expression COLLATE "default" AND nspname !~ '^(pg_|information_schema$)'
		), partitions(oid) AS (
			SELECT inhrelid FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_class ON oid = inhparent
			WHERE relkind = 'p' AND relnamespace IN (SELECT oid FROM schemas) AND NOT inhdetachpending
			UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN partitions ON inhparent = partitions.oid WHERE NOT inhdetachpending
		)
		SELECT place - 1, `+relationColumns+`
		FROM schemas n LEFT JOIN pg_catalog.pg_class c
			ON c.relnamespace = n.oid AND c.relkind IN ('r', 'p') AND c.oid NOT IN (SELECT oid FROM partitions)
		ORDER BY place, n.nspname, c.relname`, array(expressions))
	if err != nil {
		return fmt.Errorf("export: cannot list the schemas' tables: %w", err)
	}
	matched := map[int]bool{}
	for _, row := range rows {
		i, _ := strconv.Atoi(row[0]) // the server sends digits
		place := places[i]
		matched[place] = true
		if t := newTable(row[1:], &specs[place]); t.oid != "" {
			t.only = t.kind == ordinaryTable
			found[place] = append(found[place], t)
		}
	}
	for _, place := range places {
		if !matched[place] {
			return fmt.Errorf("export: no schema matches %s (as in SQL, capitals need double quotes)", specs[place].Schema)
		}
	}
	return nil
}

// findMatches returns the OIDs of the relations that match any of the patterns.
func findMatches(ctx context.Context, src source.Source, patterns []string) (map[string]bool, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	var schemas, tables []string
	for _, text := range patterns {
		p, err := parseTablePattern(text)
		if err != nil {
			return nil, err
		}
		schemas, tables = append(schemas, p.schema), append(tables, p.table)
	}
	rows, err := source.Ask(ctx, src, `
		SELECT c.oid FROM (SELECT pg_catalog.unnest($1::text::text[]), pg_catalog.unnest($2::text::text[])) patterns(schema, name),
			pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE nspname ~ schema COLLATE "default" AND relname ~ name COLLATE "default"`, array(schemas), array(tables))
	if err != nil {
		return nil, fmt.Errorf("export: cannot match the patterns %q: %w", patterns, err)
	}
	matches := make(map[string]bool, len(rows))
	for _, row := range rows {
		matches[row[0]] = true
	}
	return matches, nil
}

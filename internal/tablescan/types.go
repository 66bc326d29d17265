package tablescan

import "context"

// TypesQuery takes an array of tables' OIDs as text. For each of their columns' types that a user has made of other
// types, it returns the name and those parts: a domain's base type, an array's elements, a composite type's fields and
// a range's bounds, and then the parts of these. A load runs it too, to find a type that has kept its name but changed.
const TypesQuery = `
	WITH RECURSIVE part(name, path, type, modifier) AS (
		SELECT DISTINCT pg_catalog.format_type(atttypid, atttypmod), '{}'::int[], atttypid, atttypmod FROM pg_catalog.pg_attribute
		WHERE attrelid IN (SELECT pg_catalog.unnest($1::text::oid[])) AND atttypid >= 16384
		UNION ALL
		SELECT name, path || inside.place, inside.type, inside.modifier
		FROM part JOIN pg_catalog.pg_type t ON t.oid = part.type AND t.oid >= 16384, LATERAL (
			SELECT 0, typbasetype, typtypmod WHERE typtype = 'd'
			UNION ALL SELECT 0, typelem, part.modifier WHERE typtype = 'b' AND typelem <> 0
			UNION ALL SELECT attnum, atttypid, atttypmod FROM pg_catalog.pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
			UNION ALL SELECT 0, rngsubtype, -1 FROM pg_catalog.pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
		) inside(place, type, modifier)
	)
	SELECT name, pg_catalog.string_agg(pg_catalog.format_type(type, modifier), ', ' ORDER BY path) FROM part WHERE path <> '{}' GROUP BY name`

func (s *Scan) readTypes(ctx context.Context) error {
	s.Types = nil
	tables := filter(s.Tables, func(t *Table) bool { return t.hasUserTypes })
	if len(tables) == 0 {
		return nil
	}
	rows, err := s.leader.ask(ctx, TypesQuery, tableOIDs(tables))
	for _, row := range rows {
		if s.Types == nil {
			s.Types = map[string]string{}
		}
		s.Types[row[0]] = row[1]
	}
	return err
}

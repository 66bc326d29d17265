package tablescan

import (
	"context"
	"maps"
)

// An exclusion is the relations that a Spec's Exclude matches, by their OIDs. The zero value matches none.
type exclusion struct {
	matches map[string]bool
	// lookalikes are the other relations that a pattern would match if case were ignored, each with that pattern.
	lookalikes map[string]string
}

// exclusionQuery takes the patterns in $1, and their expressions for the schema and the name in $2 and $3. It returns
// what each matches in any case, and whether the case matches too.
const exclusionQuery = `
	SELECT text, c.oid, exact
	FROM (SELECT pg_catalog.unnest($1::text::text[]), pg_catalog.unnest($2::text::text[]), pg_catalog.unnest($3::text::text[])
		) patterns(text, schema, name),
		pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace,
		LATERAL (SELECT relname ~ name COLLATE "default" AND nspname ~ schema COLLATE "default") m(exact)
	WHERE relkind IN ('r', 'p', 'm', 'v', 'f', 'S') AND (exact OR relname ~* name COLLATE "default" AND nspname ~* schema COLLATE "default")
	ORDER BY text`

// findExclusions returns the exclusion of each of the Scan's specs.
func (s *Scan) findExclusions(ctx context.Context) ([]exclusion, error) {
	exclusions := make([]exclusion, len(s.specs))
	known := map[string]exclusion{} // specs often share their patterns
	for i, spec := range s.specs {
		if len(spec.Exclude) == 0 {
			continue
		}
		key := array(spec.Exclude)
		if _, ok := known[key]; !ok {
			e, err := s.findExclusion(ctx, spec.Exclude)
			if err != nil {
				return nil, err
			}
			known[key] = e
		}
		exclusions[i] = known[key]
	}
	return exclusions, nil
}

// findExclusion takes a plain name that matches nothing for a slip, which would export the table that was to be kept out.
func (s *Scan) findExclusion(ctx context.Context, patterns []string) (exclusion, error) {
	parts := expressionsOf(patterns, tableParts)
	rows, err := s.leader.ask(ctx, exclusionQuery, array(patterns), array(parts[0]), array(parts[1]))
	if err != nil {
		return exclusion{}, patternError(patterns, err)
	}
	e := exclusion{matches: map[string]bool{}, lookalikes: map[string]string{}}
	used := map[string]bool{}
	for _, row := range rows {
		pattern, oid := row[0], row[1]
		if row[2] == "t" {
			e.matches[oid] = true
			used[pattern] = true
		} else if e.lookalikes[oid] == "" || plainName.MatchString(pattern) { // a plain name is the stricter
			e.lookalikes[oid] = pattern
		}
	}
	maps.DeleteFunc(e.lookalikes, func(oid, _ string) bool { return e.matches[oid] })

	for _, pattern := range patterns {
		if used[pattern] {
			continue
		}
		if plainName.MatchString(pattern) {
			return exclusion{}, refusef("there is no table %[1]s to exclude: for one that may be absent, write %[1]s*", pattern)
		}
		s.note("no table matches the exclusion " + pattern)
	}
	return e, nil
}

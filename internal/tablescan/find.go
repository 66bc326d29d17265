package tablescan

import (
	"context"
	"reflect"
	"slices"

	"github.com/pgtext/pgtext/internal/servererror"
)

// findTables returns the tables that the specs select, in their order and each once. It takes no lock.
func (s *Scan) findTables(ctx context.Context) ([]*Table, error) {
	found, err := s.findEachSpec(ctx)
	if err != nil {
		return nil, err
	}
	exclusions, err := s.findExclusions(ctx)
	if err != nil {
		return nil, err
	}

	s.schemaSequences = nil
	var tables []*Table
	places := map[string]int{}
	for i, exclusion := range exclusions {
		for _, t := range found[&s.specs[i]] {
			if t.IsQuery() {
				t.otherExclusions = append(t.otherExclusions, exclusion)
			} else {
				t.exclusion = exclusion
			}
			switch place, seen := places[t.Name]; {
			case t.exclusion.matches[t.oid]:
			case t.kind == sequence:
				s.schemaSequences = append(s.schemaSequences, t.oid)
			case s.holding && t.inSchema && !t.reachable: // the snapshot's readers must exclude it
			case seen:
				tables[place], err = merge(tables[place], t)
				if err != nil {
					return nil, err
				}
			default:
				places[t.Name] = len(tables)
				tables = append(tables, t)
			}
		}
	}
	if len(tables) == 0 {
		return nil, refusef("no table is left to export: the schemas are empty, or all their tables are excluded")
	}
	return tables, nil
}

// findEachSpec returns what each spec selects, before any exclusion.
func (s *Scan) findEachSpec(ctx context.Context) (map[*Spec][]*Table, error) {
	found := map[*Spec][]*Table{}
	var queries, named, schemas []*Spec
	for i := range s.specs {
		switch spec := &s.specs[i]; {
		case spec.Schema != "":
			schemas = append(schemas, spec)
		case spec.Query != "" && bareName.MatchString(spec.Name):
			queries = append(queries, spec)
		default:
			named = append(named, spec)
		}
	}
	if err := s.leader.nameQueries(ctx, queries, found); err != nil {
		return nil, err
	}
	if err := s.leader.findNamed(ctx, named, found); err != nil {
		return nil, err
	}
	return found, s.leader.findInSchemas(ctx, schemas, found)
}

// A selection is a way in which a spec can select a table. If two specs select the same one, the higher counts.
type selection int

const (
	bySchema selection = iota
	byName
	byQuery
)

func (t *Table) selection() selection {
	switch {
	case t.IsQuery():
		return byQuery
	case t.IsNamed():
		return byName
	}
	return bySchema
}

// merge returns the one that counts of two selections of the same table.
func merge(first, second *Table) (*Table, error) {
	kept, dropped := first, second
	if second.selection() > first.selection() {
		kept, dropped = second, first
	}
	isTie := kept.selection() == dropped.selection()
	if isTie && !sameRows(*kept.spec, *dropped.spec) {
		return nil, refusef("%s is selected twice, with different columns, filters, queries or shards", kept.Name)
	}
	if kept.IsQuery() && dropped.selection() == byName && (dropped.spec.Where != "" || len(dropped.spec.Columns) > 0) {
		return nil, refusef("%s is given columns or a filter, which would not apply to the query that takes its place", kept.Name)
	}
	kept.inSchema = kept.inSchema || dropped.inSchema
	if isTie || kept.IsQuery() {
		kept.otherExclusions = slices.Concat(kept.otherExclusions, dropped.otherExclusions, []exclusion{dropped.exclusion})
	}
	return kept, nil
}

// sameRows reports whether two specs read the same of a table that they both select.
func sameRows(a, b Spec) bool {
	return a.Where == b.Where && a.Query == b.Query && slices.Equal(a.Columns, b.Columns) &&
		a.Shard == b.Shard && a.Shards == b.Shards && (len(a.Args)+len(b.Args) == 0 || reflect.DeepEqual(a.Args, b.Args))
}

// findNamed has the server read the specs' names, which reach it only as a parameter.
func (tx *Tx) findNamed(ctx context.Context, specs []*Spec, found map[*Spec][]*Table) error {
	if len(specs) == 0 {
		return nil
	}
	names := collect(specs, func(spec *Spec) string { return spec.Name })
	rows, err := tx.ask(ctx, `
		SELECT pg_catalog.to_regclass(name) IS NOT NULL AND c.oid IS NULL, `+relationColumns+`
		FROM pg_catalog.unnest($1::text::text[]) WITH ORDINALITY named(name, place)
			LEFT JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass(name)
			LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		ORDER BY place`, array(names))
	if slices.Contains([]string{invalidName, syntaxError, featureNotSupported}, servererror.Code(err)) {
		if len(names) == 1 {
			return refusef("%s is not a table's name: %w", names[0], err)
		}
		return refusef("one of %q is not a table's name: %w", names, err)
	}
	for i, row := range rows {
		t := newTable(row[1:], specs[i])
		switch isNew := row[0] == "t"; {
		case isNew:
			return &change{name: names[i], verdict: &created}
		case t.IsQuery() && t.isView():
			return refusef("%s is a view, so a query in its place would mask no table: name the query after the table behind the view, "+
				"or give it a name without a schema", t.Name)
		case t.IsQuery() && !t.isTable():
			return refusef("there is no table %s for the query to take the place of: a query of its own has a name without a schema", names[i])
		case !t.isTable() && !t.isView():
			return refusef("there is no table or view named %s (as in SQL, capitals and spaces need double quotes)", names[i])
		}
		found[specs[i]] = []*Table{t}
	}
	return err
}

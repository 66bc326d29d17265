package tablescan

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pgtext/pgtext/internal/source"
)

// The values of pg_class.relkind that can be exported.
const (
	ordinaryTable    = "r"
	partitionedTable = "p"
	materializedView = "m"
	view             = "v"
	foreignTable     = "f"
)

// sequence is the pg_class.relkind of a sequence.
const sequence = "S"

// A relation is what the catalog says of a table, or of something that can be read like one.
type relation struct {
	oid, kind string
	// reachable says that the role may read some of the table's columns, and readable that it may read the whole table.
	// wasReadable says the latter of the privileges that the snapshot sees.
	reachable, readable, wasReadable bool
	// extensionFilter selects the rows that an extension's own script does not make.
	extensionFilter string
}

// These are SQL for the pg_class c and its pg_namespace n. newTable reads the relationColumns.
const (
	quotedName      = `pg_catalog.quote_ident(n.nspname) || '.' || pg_catalog.quote_ident(c.relname)`
	isReadable      = `pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_table_privilege(c.oid, 'SELECT')`
	relationColumns = `c.oid, ` + quotedName + `, c.relkind,
		pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT'), ` + isReadable + `,
		pg_catalog.pg_has_role('pg_read_all_data', 'USAGE') OR EXISTS (
			SELECT FROM pg_catalog.aclexplode(coalesce(c.relacl, pg_catalog.acldefault('r', c.relowner)))
			WHERE privilege_type = 'SELECT' AND (grantee = 0 OR pg_catalog.pg_has_role(grantee, 'USAGE')))`
)

func newTable(row []string, spec *Spec) *Table {
	// The privileges on a dropped table are NULL. Locking it gives the better error.
	return &Table{Name: row[1], spec: spec, relation: relation{
		oid: row[0], kind: row[2], reachable: row[3] != "f", readable: row[4] == "t", wasReadable: row[5] == "t",
	}}
}

// findTables returns the tables that the specs select, in their order and each once. It takes no lock.
func (s *Scan) findTables(ctx context.Context) ([]*Table, error) {
	found := map[*Spec][]*Table{}
	var named, schemas []*Spec
	for i := range s.specs {
		spec := &s.specs[i]
		switch bare, err := s.leader.findBare(ctx, spec); {
		case err != nil:
			return nil, err
		case bare != nil:
			found[spec] = []*Table{bare}
		case spec.Schema == "":
			named = append(named, spec)
		default:
			schemas = append(schemas, spec)
		}
	}
	err := s.leader.findNamed(ctx, named, found)
	if err == nil {
		err = s.leader.findInSchemas(ctx, schemas, found)
	}
	if err != nil {
		return nil, err
	}
	s.schemaSequences = nil
	var tables []*Table
	places, matches := map[string]int{}, map[string]map[string]bool{}
	for i, spec := range s.specs {
		key := array(spec.Exclude) // specs often share their patterns
		if _, ok := matches[key]; !ok && len(spec.Exclude) > 0 {
			if matches[key], err = s.findMatches(ctx, spec.Exclude); err != nil {
				return nil, err
			}
		}
		for _, t := range found[&s.specs[i]] {
			if !t.IsQuery() {
				t.excluded = matches[key]
			}
			switch place, seen := places[t.Name]; {
			case t.excluded[t.oid], s.holding && t.inSchema && !t.reachable: // its readers must exclude that
			case t.kind == sequence:
				s.schemaSequences = append(s.schemaSequences, t.oid)
			case !seen:
				places[t.Name], tables = len(tables), append(tables, t)
			case t.rank() > tables[place].rank():
				t.inSchema, tables[place] = tables[place].inSchema, t
			case t.rank() < tables[place].rank():
				tables[place].inSchema = tables[place].inSchema || t.inSchema
			case !sameRows(*t.spec, *tables[place].spec):
				return nil, fmt.Errorf("export: %s is selected twice, with different columns, filters, queries or shards", t.Name)
			}
		}
	}
	if len(tables) == 0 {
		return nil, errors.New("export: no table is left to export: the schemas are empty, or all their tables are excluded")
	}
	return tables, nil
}

// rank decides between two ways in which a table is selected: a query comes before a name, and that before a schema.
func (t *Table) rank() int { return min(1, len(t.spec.Name)) + min(1, len(t.spec.Query)) }

func sameRows(a, b Spec) bool {
	a.Name, a.Schema, a.Exclude = b.Name, b.Schema, b.Exclude
	return reflect.DeepEqual(a, b)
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
	if state := source.SQLState(err); state == invalidName || state == syntaxError {
		if len(names) == 1 {
			return fmt.Errorf("export: %s is not a table's name: %w", names[0], err)
		}
		return fmt.Errorf("export: one of %q is not a table's name: %w", names, err)
	}
	for i, row := range rows {
		t := newTable(row[1:], specs[i])
		if row[0] == "t" {
			return &change{name: names[i], what: "has been created"}
		}
		if !slices.Contains([]string{ordinaryTable, partitionedTable, materializedView, view, foreignTable}, t.kind) {
			if t.IsQuery() {
				return fmt.Errorf("export: there is no table %s for the query to take the place of: a query of its own has a name without a schema", names[i])
			}
			return fmt.Errorf("export: there is no table or view named %s (as in SQL, capitals and spaces need double quotes)", names[i])
		}
		found[specs[i]] = []*Table{t}
	}
	return err
}

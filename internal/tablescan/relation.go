package tablescan

import (
	"context"
	"errors"
	"fmt"
	"reflect"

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

// A relation is what the catalog says of a table, or of something that can be read like one.
type relation struct {
	oid     string
	literal string // the Table's Name as an SQL string
	kind    string
	// readable says that the role may read the whole table, and not just some of its columns.
	// wasReadable says the same of the privileges that the snapshot sees.
	readable, wasReadable bool
	rowSecurity           bool // it applies to the role
}

// relationColumns are what newTable reads, of the pg_class c and its pg_namespace n.
const relationColumns = `c.oid, pg_catalog.quote_ident(n.nspname) || '.' || pg_catalog.quote_ident(c.relname),
	pg_catalog.quote_literal(pg_catalog.quote_ident(n.nspname) || '.' || pg_catalog.quote_ident(c.relname)), c.relkind,
	pg_catalog.has_table_privilege(c.oid, 'SELECT'),
	pg_catalog.pg_has_role('pg_read_all_data', 'USAGE') OR EXISTS (
		SELECT FROM pg_catalog.aclexplode(coalesce(c.relacl, pg_catalog.acldefault('r', c.relowner)))
		WHERE privilege_type = 'SELECT' AND (grantee = 0 OR pg_catalog.pg_has_role(grantee, 'USAGE'))),
	pg_catalog.row_security_active(c.oid)`

func newTable(row []string, spec *Spec) *Table {
	return &Table{Name: row[1], spec: spec, relation: relation{
		oid: row[0], literal: row[2], kind: row[3],
		readable: row[4] == "t", wasReadable: row[5] == "t", rowSecurity: row[6] == "t",
	}}
}

// errNoTable begins the error for a name that means no table.
var errNoTable = errors.New("export: there is no table or view")

// findTables returns the tables that the specs select, in their order and each once. It takes no lock.
func findTables(ctx context.Context, src source.Source, specs []Spec) ([]*Table, error) {
	found := make([][]*Table, len(specs))
	err := findNamed(ctx, src, specs, found)
	if err == nil {
		err = findInSchemas(ctx, src, specs, found)
	}
	if err != nil {
		return nil, err
	}
	var tables []*Table
	places, matches := map[string]int{}, map[string]map[string]bool{}
	for i := range specs {
		key := array(specs[i].Exclude) // specs often share their patterns
		if _, ok := matches[key]; !ok {
			if matches[key], err = findMatches(ctx, src, specs[i].Exclude); err != nil {
				return nil, err
			}
		}
		for _, t := range found[i] {
			t.excluded = matches[key]
			switch place, seen := places[t.oid]; {
			case t.excluded[t.oid]:
			case !seen:
				places[t.oid], tables = len(tables), append(tables, t)
			case t.IsNamed() && !tables[place].IsNamed():
				tables[place] = t
			case t.IsNamed() == tables[place].IsNamed() && !sameRows(*t.spec, *tables[place].spec):
				return nil, fmt.Errorf("export: %s is selected twice, with different columns, filters or shards", t.Name)
			}
		}
	}
	if len(tables) == 0 {
		return nil, errors.New("export: no table is left to export: the schemas are empty, or all their tables are excluded")
	}
	return tables, nil
}

// IsNamed reports whether a Spec has named the table, rather than its schema.
func (t *Table) IsNamed() bool { return t.spec.Schema == "" }

func sameRows(a, b Spec) bool {
	a.Name, a.Schema, a.Exclude = b.Name, b.Schema, b.Exclude
	return reflect.DeepEqual(a, b)
}

// findNamed has the server read the specs' names, which reach it only as a parameter.
func findNamed(ctx context.Context, src source.Source, specs []Spec, found [][]*Table) error {
	var names []string
	var places []int
	for i, spec := range specs {
		if spec.Schema == "" {
			names, places = append(names, spec.Name), append(places, i)
		}
	}
	if len(names) == 0 {
		return nil
	}
	rows, err := source.Ask(ctx, src, `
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
	} else if err != nil {
		return err
	}
	for i, row := range rows {
		switch t := newTable(row[1:], &specs[places[i]]); {
		case row[0] == "t":
			return fmt.Errorf("%w named %s in the snapshot: it has been created since", errNoTable, names[i])
		case t.kind == ordinaryTable, t.kind == partitionedTable, t.kind == materializedView, t.kind == view, t.kind == foreignTable:
			found[places[i]] = []*Table{t}
		default:
			return fmt.Errorf("%w named %s (as in SQL, capitals and spaces need double quotes)", errNoTable, names[i])
		}
	}
	return nil
}

package tablescan

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A named query is a Table too. If its name has a schema it takes the place of that table, and has its members, so that
// their real rows can be kept out of the other tables. Otherwise its one member is made up.

// IsQuery reports whether the table's rows come from its Spec's Query.
func (t *Table) IsQuery() bool { return t.spec.Query != "" }

// replacesTable reports whether this is a query that takes a table's place.
func (t *Table) replacesTable() bool { return t.IsQuery() && t.oid != noOID }

var bareName = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([^".\s]+))\s*$`)

// findBare returns the Table for a query whose name has no schema, or nil for any other Spec.
func (tx *Tx) findBare(ctx context.Context, spec *Spec) (*Table, error) {
	parts := bareName.FindStringSubmatch(spec.Name)
	if spec.Query == "" || parts == nil {
		return nil, nil
	}
	name := strings.ReplaceAll(parts[1], `""`, `"`) + sqlscan.Fold(parts[2])
	quoted, err := tx.askValue(ctx, "SELECT pg_catalog.quote_ident($1::text)", name)
	m := &member{oid: noOID, qualifiedName: qualifiedName{table: name}}
	return &Table{Name: quoted, spec: spec, relation: relation{oid: noOID}, members: []*member{m}}, err
}

const noOID = "0"

// statement returns the query without its final semicolon.
func (t *Table) statement() string {
	var text strings.Builder
	for token := range sqlscan.Tokens(t.spec.Query) {
		if !token.Is(";") {
			text.WriteString(token.Text)
		}
	}
	return text.String()
}

const beforeQuery = "SELECT * FROM ("

// noRows returns a query that has the table's columns, and takes its locks, but reads nothing.
func (t *Table) noRows() string {
	if t.IsQuery() {
		return beforeQuery + t.statement() + "\n) q LIMIT 0"
	}
	return t.selectWhere("false")
}

// describe finds a query's columns. That also locks what it reads, in time for the first check for changes.
func (tx *Tx) describe(ctx context.Context, t *Table) error {
	rows, err := source.Of(tx.Tx).Query(ctx, source.Query{SQL: t.noRows(), Args: t.spec.Args, ServerText: true, Describe: true})
	if err == nil {
		defer rows.Close()
		t.selected = []string{}
		for _, c := range rows.Result().Columns {
			t.selected, t.queryTypes = append(t.selected, c.Name), append(t.queryTypes, c.TypeName)
		}
		for err == nil {
			_, err = rows.Next()
		}
	}
	if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection
		return nil
	}
	return fmt.Errorf("%s: %w", t.Name, t.whereError(t.noRows(), err))
}

// checkMasks refuses what would let the real rows of a table out beside a query that was meant to take its place.
func (s *Scan) checkMasks() error {
	var selected []*member
	for _, t := range s.Tables {
		if t.oid != noOID {
			selected = append(selected, t.members...)
		}
	}
	for _, q := range s.Tables {
		if q.oid != noOID {
			continue
		}
		name := q.members[0].table
		if i := slices.IndexFunc(selected, func(m *member) bool {
			return strings.EqualFold(name, m.table) || strings.EqualFold(name, m.schema+"."+m.table)
		}); i >= 0 {
			return fmt.Errorf("export: the query %s would be written beside the table %[2]s: name it %[2]s to take the table's place, "+
				"or give it another name", q.Name, selected[i].name)
		}
	}
	return nil
}

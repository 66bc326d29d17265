package tablescan

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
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

// nameQueries makes a Table for each of the queries, whose names have no schema.
func (tx *Tx) nameQueries(ctx context.Context, specs []*Spec, found map[*Spec][]*Table) error {
	if len(specs) == 0 {
		return nil
	}
	names := collect(specs, func(spec *Spec) string {
		parts := bareName.FindStringSubmatch(spec.Name)
		return strings.ReplaceAll(parts[1], `""`, `"`) + sqlscan.Fold(parts[2])
	})
	rows, err := tx.ask(ctx, `
		SELECT pg_catalog.quote_ident(name) FROM pg_catalog.unnest($1::text::text[]) WITH ORDINALITY q(name, place) ORDER BY place`, array(names))
	for i, row := range rows {
		m := &member{oid: noOID, qualifiedName: qualifiedName{table: names[i]}}
		found[specs[i]] = []*Table{{Name: row[0], spec: specs[i], relation: relation{oid: noOID}, members: []*member{m}}}
	}
	return err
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
	columns, err := tx.columnsOf(ctx, t.noRows(), t.spec.Args)
	if err != nil {
		return fmt.Errorf("%s: %w", t.Name, t.whereError(t.noRows(), err))
	}
	t.selected = column.Names(columns)
	t.queryTypes = collect(columns, func(c column.Column) string { return c.TypeName })
	return nil
}

// columnsOf runs a query that has no rows, and returns its columns.
func (tx *Tx) columnsOf(ctx context.Context, query string, args []any) ([]column.Column, error) {
	rows, err := source.Of(tx.Tx).Query(ctx, source.Query{SQL: query, Args: args, ServerText: true, Describe: true})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns := slices.Clone(rows.Result().Columns)
	for err == nil {
		_, err = rows.Next()
	}
	if !source.AtEnd(err) {
		return nil, err
	}
	return columns, nil
}

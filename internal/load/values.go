package load

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/tablescan"
)

// A field is one of a table's files, if the target's column might change its values. COPY would do so silently: it
// rounds a number to the column's scale, and drops the time of a timestamp in a date.
type field struct {
	table *table
	index int
	conversion
}

// checkValues fails if the target would change a value. It reads the files of a table once more for that, but only
// if a column's type differs from the feed's, or if a program has edited the rows.
func (l *loader) checkValues() error {
	fields, err := l.findDoubtfulFields()
	if err != nil {
		return fmt.Errorf("cannot compare the feed's types with the target's: %w", err)
	}
	byTable := map[*table][]field{}
	for _, f := range fields {
		if f.condition() != "" {
			byTable[f.table] = append(byTable[f.table], f)
		}
	}
	for _, t := range l.tables {
		if byTable[t] == nil {
			continue
		}
		if err := l.thenUndo(func() error { return l.checkFields(t, byTable[t]) }); err != nil {
			return err
		}
	}
	return nil
}

// findDoubtfulFields returns the fields that are not known to have their column's type. It runs under the feed's
// settings, so that the target spells a type as the manifest does.
func (l *loader) findDoubtfulFields() ([]field, error) {
	var all []field
	var tables []uint32
	var columns []string
	for _, t := range l.tables {
		fromQuery := isQuery(t.entry)
		for i, c := range t.entry.Columns {
			if !t.skip[i] && t.entry.Rows > 0 {
				all = append(all, field{table: t, index: i, conversion: conversion{fromQuery: fromQuery, edited: t.entry.Edited}})
				tables = append(tables, t.OID)
				columns = append(columns, c.Name)
			}
		}
	}
	targets, err := l.columnTypes(tables, columns)
	if err != nil {
		return nil, err
	}
	definitions, err := l.typeDefinitions()
	if err != nil {
		return nil, err
	}

	var doubtful []field
	var names []string
	for i, f := range all {
		f.to = targets[i]
		name := f.table.entry.Columns[f.index].Type
		if f.edited || name != f.to.Name || l.Types[name] != definitions[name] {
			doubtful = append(doubtful, f)
			names = append(names, name)
		}
	}
	if doubtful == nil {
		return nil, nil
	}
	sources, err := l.namedTypes(names)
	for i, source := range sources {
		doubtful[i].from = source
	}
	return doubtful, err
}

// typeDefinitions returns for the target what the manifest's Types has for the source.
func (l *loader) typeDefinitions() (map[string]string, error) {
	type definition struct{ Name, Parts string }
	var oids []string
	for _, t := range l.tables {
		oids = append(oids, fmt.Sprint(t.OID))
	}
	rows, err := query[definition](l, tablescan.TypesQuery, "{"+strings.Join(oids, ",")+"}")
	definitions := map[string]string{}
	for _, row := range rows {
		definitions[row.Name] = row.Parts
	}
	return definitions, err
}

// checkFields has the server read a table's files as text, and keep no row. Each doubtful field goes into a temporary
// domain whose constraint is the field's condition, so the first value that fails gives an error with its line.
func (l *loader) checkFields(t *table, fields []field) error {
	to := destination{name: "pg_temp.pgtext_check", bareName: "pgtext_check", discard: true}
	var definitions []string
	for i := range t.entry.Columns {
		to.columns = append(to.columns, fieldName(i))
		definitions = append(definitions, fieldName(i)+" text")
	}
	statements := []string{"SET LOCAL extra_float_digits = 3"} // so that a stored float prints exactly
	for _, f := range fields {
		name := fieldName(f.index)
		statements = append(statements, fmt.Sprintf("CREATE DOMAIN pg_temp.%s AS text CHECK (%s)", name, f.condition()))
		definitions[f.index] = name + " pg_temp." + name
	}
	statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", to.name, strings.Join(definitions, ", ")))
	if err := l.exec(statements...); err != nil {
		return fmt.Errorf("%s, and checking its values needs a temporary table: %w", l.describeField(fields[0]), err)
	}
	err := l.copyEach(to, t.entry.Files)
	if inFile, ok := errors.AsType[*fileError](err); ok {
		inFile.err = l.explainField(inFile.err, fields)
	}
	return err
}

func fieldName(index int) string { return fmt.Sprint("pgtext_field_", index) }

// fieldInContext finds the field, and the start of its value, in the context of a server's error.
var fieldInContext = regexp.MustCompile(`(?s)pgtext_field_(\d+) ?: (.*)`)

const checkViolation = "23514"

// explainField puts the real column and its types into an error of checkFields.
func (l *loader) explainField(err error, fields []field) error {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	found := fieldInContext.FindStringSubmatch(server.Where)
	for _, f := range fields {
		switch {
		case found == nil || found[1] != strconv.Itoa(f.index):
		case server.Code == checkViolation && server.DataTypeName == fieldName(f.index):
			return fmt.Errorf("%s, which would change the value %s", l.describeField(f), excerpt(found[2]))
		default:
			return fmt.Errorf("%s, which cannot keep the value %s: %w", l.describeField(f), excerpt(found[2]), err)
		}
	}
	return err
}

// describeField names the column and both its types.
func (l *loader) describeField(f field) string {
	column := f.table.entry.Columns[f.index]
	from, to := column.Type, f.to.Name
	if parts := l.Types[from]; parts != "" {
		from += " (" + parts + ")"
	}
	if f.edited {
		from = "an edited " + from
	}
	if f.to.IsDomain {
		to += " (" + f.to.Stored + ")"
	}
	return fmt.Sprintf("%s is %s in the feed, and here %s", f.table.columnName(column.Name), excerpt(from), to)
}

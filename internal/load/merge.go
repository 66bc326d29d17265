package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A mergePlan is what the target's catalog says of a table that rows are merged into.
type mergePlan struct {
	Key []string // the columns of the primary key
	// Operators has for each of those the equality of the key's index, which an extension's type has in its own schema.
	Operators []string
	// Fixed has the columns that no UPDATE may set, being GENERATED ALWAYS AS IDENTITY.
	Fixed    []string
	HasRules bool // on INSERT or UPDATE
}

const mergePlansSQL = `
SELECT COALESCE(key.names, '{}'), COALESCE(key.operators, '{}'),
	ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = t.oid AND attidentity = 'a' AND NOT attisdropped),
	EXISTS (SELECT FROM pg_rewrite WHERE ev_class = t.oid AND ev_type IN ('2', '3') AND ev_enabled IN ('O', 'A'))
FROM unnest($1::oid[]) WITH ORDINALITY AS t (oid, position), LATERAL (
	SELECT array_agg(attname::text ORDER BY place) AS names,
		array_agg(format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) ORDER BY place) AS operators
	FROM pg_index, unnest(indkey::int2[], indclass::oid[]) WITH ORDINALITY AS part (number, class, place)
	JOIN pg_opclass c ON c.oid = class
	JOIN pg_amop ON amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype AND amopstrategy = 3
	JOIN pg_operator o ON o.oid = amopopr
	JOIN pg_attribute ON attrelid = t.oid AND attnum = number
	WHERE indrelid = t.oid AND indisprimary AND NOT indisexclusion
) key
ORDER BY position`

// planMerge finds the tables' primary keys, and refuses the tables that cannot be merged into.
func (l *loader) planMerge() error {
	if !l.opts.Merge {
		return nil
	}
	plans, err := query[mergePlan](l, mergePlansSQL, l.tableOIDs())
	if err != nil {
		return err
	}
	var keyless, missing, ruled []string
	for i, t := range l.tables {
		t.merge = plans[i]
		if len(t.merge.Key) == 0 {
			keyless = append(keyless, t.Name)
		}
		for _, name := range t.merge.Key {
			if !slices.Contains(t.loaded, name) {
				missing = append(missing, t.columnName(name))
			}
		}
		if t.merge.HasRules {
			ruled = append(ruled, t.Name)
		}
	}
	switch {
	case keyless != nil:
		return fmt.Errorf("--merge needs a primary key, and there is none on %s: name the other tables with -t", list(keyless))
	case missing != nil:
		return fmt.Errorf("--merge needs the whole primary key, but %s is generated or is not in the feed", list(missing))
	case ruled != nil:
		return fmt.Errorf("the rules on %s might change or divert the rows of a merge: disable them first", list(ruled))
	}
	return nil
}

// mergeTable copies the files to a temporary table, and applies that to the table. Statements call them "feed" and "target".
func (l *loader) mergeTable(t *table) error {
	incoming := destination{name: "pg_temp.pgtext_merge", bareName: "pgtext_merge", columns: t.loaded, skip: t.skip}
	err := l.exec(fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s WITH NO DATA", incoming.name, columnList("", t.loaded), t.own()))
	if err != nil {
		return fmt.Errorf("cannot make the temporary table for merging into %s: %w", t.Name, err)
	}
	if err := l.copyEach(incoming, t.entry.Files); err != nil {
		return err
	}
	if err := l.applyMerge(t, incoming.name); err != nil {
		return &fileError{place: describeFiles(t.entry.Files), err: err}
	}
	return l.exec("DROP TABLE " + incoming.name)
}

func (l *loader) applyMerge(t *table, incoming string) error {
	sameKey, err := l.keyCondition(t)
	if err != nil {
		return err
	}
	if err := l.exec(fmt.Sprintf("ANALYZE %s (%s)", incoming, columnList("", t.merge.Key))); err != nil {
		return err
	}
	if err := l.checkKeysAreUnique(t, incoming); err != nil {
		return err
	}
	if err := l.checkFixedColumns(t, incoming, sameKey); err != nil {
		return err
	}
	type counts struct{ Updated, Inserted int64 }
	changed, err := query[counts](l, t.mergeSQL(incoming, sameKey))
	if err != nil {
		return err
	}
	l.result.Updated += changed[0].Updated
	l.result.Inserted += changed[0].Inserted
	t.changedRows = changed[0].Updated + changed[0].Inserted
	return nil
}

type keyText struct{ Text string }

func (l *loader) checkKeysAreUnique(t *table, incoming string) error {
	repeated, err := query[keyText](l, fmt.Sprintf("SELECT ROW(%s)::text FROM %s feed GROUP BY %[1]s HAVING pg_catalog.count(*) > 1 LIMIT 1",
		columnList("feed.", t.merge.Key), incoming))
	if err != nil || len(repeated) == 0 {
		return err
	}
	return fmt.Errorf("the key (%s)=%s of %s comes twice in the feed", columnList("", t.merge.Key), excerpt(repeated[0].Text), t.Name)
}

// checkFixedColumns refuses a row that differs in a column that cannot be updated.
func (l *loader) checkFixedColumns(t *table, incoming, sameKey string) error {
	for _, name := range t.merge.Fixed {
		if !slices.Contains(t.loaded, name) || slices.Contains(t.merge.Key, name) {
			continue
		}
		differing, err := query[keyText](l, fmt.Sprintf("SELECT ROW(%s)::text FROM %s feed JOIN %s target ON %s WHERE %s LIMIT 1",
			columnList("feed.", t.merge.Key), incoming, t.own(), sameKey, differ([]string{name})))
		if err != nil {
			return err
		}
		if len(differing) > 0 {
			return fmt.Errorf("the row with the key %s has another %s in the feed, but that column is GENERATED ALWAYS and cannot be updated",
				excerpt(differing[0].Text), t.columnName(name))
		}
	}
	return nil
}

// mergeSQL returns the statement that merges the rows, and counts those that it updates and inserts.
//
// It is one statement, so that foreign keys within the table are checked after both parts. The INSERT waits for the
// count of the UPDATE, which may free a unique value that a new row takes. ON CONFLICT would not do: it refuses a
// deferrable key, and for an existing row it still runs the defaults of the columns that the feed lacks.
func (t *table) mergeSQL(incoming, sameKey string) string {
	update := "SELECT WHERE false"
	settable := slices.DeleteFunc(slices.Clone(t.loaded), func(name string) bool { return slices.Contains(t.merge.Fixed, name) })
	if len(settable) > 0 {
		update = fmt.Sprintf("UPDATE %s target SET (%s) = ROW(%s) FROM %s feed WHERE %s AND %s RETURNING 1",
			t.own(), columnList("", settable), columnList("feed.", settable), incoming, sameKey, differ(settable))
	}
	insert := fmt.Sprintf(`INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM %s feed
		WHERE (SELECT pg_catalog.count(*) FROM updated) >= 0 AND NOT EXISTS (SELECT FROM %s target WHERE %s) RETURNING 1`,
		t.Name, columnList("", t.loaded), columnList("feed.", t.loaded), incoming, t.own(), sameKey)
	return fmt.Sprintf(`WITH updated AS (%s), inserted AS (%s)
		SELECT (SELECT pg_catalog.count(*) FROM updated), (SELECT pg_catalog.count(*) FROM inserted)`, update, insert)
}

// keyCondition returns the condition that the target's row and the feed's have one primary key.
func (l *loader) keyCondition(t *table) (string, error) {
	types, err := l.columnTypes(slices.Repeat([]uint32{t.OID}, len(t.merge.Key)), t.merge.Key)
	if err != nil {
		return "", err
	}
	var conditions []string
	for i, name := range t.merge.Key {
		column := sqlscan.QuoteName(name)
		if types[i].IsDomain {
			column += "::" + types[i].Unlimited // the server finds no operator for a domain over an enum
		}
		conditions = append(conditions, fmt.Sprintf("target.%s %s feed.%[1]s", column, t.merge.Operators[i]))
	}
	return strings.Join(conditions, " AND "), nil
}

// differ returns the condition that the target's row and the feed's differ in any of the columns. It compares the stored
// bytes, since json has no equality, and 1.0 equals 1.00.
func differ(columns []string) string {
	return fmt.Sprintf("pg_catalog.record_image_ne(ROW(%s), ROW(%s))", columnList("target.", columns), columnList("feed.", columns))
}

package tablescan

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A columnRef is a column of the relation with this OID.
type columnRef struct{ oid, column string }

// A lineage tells which columns a generated column or a view's column may be computed from.
type lineage struct {
	sources map[columnRef][]columnRef
	names   map[string]string // of the sources' relations, by OID
}

// checkLineage refuses a selected column that may be computed from an excluded one, or from a table whose place a
// query takes. A named query is not checked: reading such data is what a masking query is for.
func (s *Scan) checkLineage(ctx context.Context) error {
	if len(s.opts.ExcludeColumns) == 0 && !slices.ContainsFunc(s.Tables, (*Table).replacesTable) {
		return nil
	}
	tables := filter(s.Tables, func(t *Table) bool { return !t.IsQuery() })
	l, err := s.leader.readLineage(ctx, tables)
	if err != nil || len(l.sources) == 0 {
		return err
	}
	masks, err := s.findMasks(ctx, l)
	if err != nil {
		return err
	}
	seen := map[columnRef]bool{}
	for _, t := range tables {
		for _, m := range t.members {
			for _, column := range t.selected {
				masked, found := l.findSource(columnRef{m.oid, column}, masks, seen)
				if found {
					return refusef("the column %q of %s may be computed from the column %q of %s, %s: exclude it too, or export a "+
						"query that says what to write", column, t.Name, masked.column, l.names[masked.oid], masks[masked])
				}
			}
		}
	}
	return nil
}

// findMasks returns the lineage's sources that are masked, each with a clause that says how.
func (s *Scan) findMasks(ctx context.Context, l *lineage) (map[columnRef]string, error) {
	replaced := map[string]bool{}
	for _, oid := range memberOIDs(filter(s.Tables, (*Table).replacesTable)) {
		replaced[oid] = true
	}
	masks := map[columnRef]string{}
	for _, sources := range l.sources {
		for _, source := range sources {
			if replaced[source.oid] && source.column != "" {
				masks[source] = "whose place a query takes"
			}
		}
	}
	oids := slices.Sorted(maps.Keys(l.names))
	targets := collect(oids, func(oid string) target { return target{oid: oid, only: true} })
	matches, err := s.leader.matchColumns(ctx, s.opts.ExcludeColumns, targets)
	for _, m := range matches {
		masks[columnRef{oids[m.target], m.column}] = "which " + m.pattern + " excludes"
	}
	return masks, err
}

// findSource returns a masked column that this one may be computed from, at any distance. It skips the columns in seen,
// and adds those that it has looked at.
func (l *lineage) findSource(column columnRef, masks map[columnRef]string, seen map[columnRef]bool) (columnRef, bool) {
	sources := l.sources[column]
	if len(sources) == 0 || seen[column] {
		return columnRef{}, false
	}
	seen[column] = true
	for _, source := range sources {
		if masks[source] != "" {
			return source, true
		}
		if masked, found := l.findSource(source, masks, seen); found {
			return masked, true
		}
	}
	return columnRef{}, false
}

func (l *lineage) add(column, source columnRef) {
	l.sources[column] = append(l.sources[column], source)
}

// readLineage covers the tables' members, and all that the views among them read.
func (tx *Tx) readLineage(ctx context.Context, tables []*Table) (*lineage, error) {
	l := &lineage{sources: map[columnRef][]columnRef{}, names: map[string]string{}}
	views := filter(tables, (*Table).isView)
	if len(views) > 0 {
		if err := l.addViews(ctx, tx, views); err != nil {
			return nil, err
		}
	}
	rows, err := tx.ask(ctx, generatedQuery, array(slices.AppendSeq(memberOIDs(tables), maps.Keys(l.names))))
	for _, row := range rows {
		oid := row[0]
		l.names[oid] = row[1]
		l.add(columnRef{oid, row[2]}, columnRef{oid, row[3]})
	}
	return l, err
}

// generatedQuery returns each generated column of the relations in $1, once for each column in its expression.
// PostgreSQL 14 records that the column depends on those, and later versions that its expression does.
const generatedQuery = `
	SELECT c.oid, ` + quotedName + `, made.attname, used.attname
	FROM pg_catalog.pg_attrdef e
		JOIN pg_catalog.pg_attribute made ON made.attrelid = adrelid AND made.attnum = adnum AND made.attgenerated <> ''
		JOIN pg_catalog.pg_class c ON c.oid = adrelid
		JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_catalog.pg_depend ON refclassid = c.tableoid AND refobjid = c.oid AND refobjsubid <> adnum
			AND (classid, objid, objsubid) IN ((c.tableoid, c.oid, adnum), (e.tableoid, e.oid, 0))
		JOIN pg_catalog.pg_attribute used ON used.attrelid = c.oid AND used.attnum = refobjsubid
	WHERE adrelid IN (SELECT pg_catalog.unnest($1::text::oid[]))
	ORDER BY c.oid, made.attnum, used.attnum`

// viewSourcesQuery returns the columns of each relation that the views in $1 read, also through other views, and
// whether the view names the column. A view that names a table reads that table's partitions and children too.
const viewSourcesQuery = `
	WITH RECURSIVE reads(view, rule, named, source) AS (
		SELECT 0::oid, 0::oid, 0::oid, pg_catalog.unnest($1::text::oid[])
		UNION SELECT step.* FROM reads, LATERAL (
			SELECT ev_class, w.oid, refobjid, refobjid
			FROM pg_catalog.pg_rewrite w JOIN pg_catalog.pg_depend ON classid = w.tableoid AND objid = w.oid
			WHERE ev_class = source AND ev_type = '1' AND refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND refobjid <> ev_class
			UNION ALL SELECT view, rule, named, inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = source
		) step
	)
	SELECT view, source, ` + quotedName + `, attname, EXISTS (
		SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_rewrite'::pg_catalog.regclass AND objid = rule
			AND refclassid = c.tableoid AND refobjid = named AND refobjsubid = attnum)
	FROM reads
		JOIN pg_catalog.pg_attribute ON attrelid = named AND attnum > 0 AND NOT attisdropped
		JOIN pg_catalog.pg_class c ON c.oid = source
		JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	ORDER BY view, source, attnum`

// addViews adds the sources of the views' columns.
//
// The catalog tells which columns a view uses, but not what for. So each counts as a source of all the view's columns,
// unless the view only passes it on.
func (l *lineage) addViews(ctx context.Context, tx *Tx, views []*Table) error {
	rows, err := tx.ask(ctx, viewSourcesQuery, tableOIDs(views))
	if err != nil {
		return err
	}
	shapes, err := tx.readViewShapes(ctx, slices.Compact(collect(rows, func(row []string) string { return row[0] })))
	if err != nil {
		return err
	}
	// A view's column without a name stands between all its columns and the sources that they share.
	for oid, shape := range shapes {
		for _, column := range shape.columns {
			l.add(columnRef{oid, column}, columnRef{oid, ""})
		}
	}
	for _, row := range rows {
		oid, source, isNamed := row[0], columnRef{row[1], row[3]}, row[4] == "t"
		l.names[source.oid] = row[2]
		switch shape := shapes[oid]; {
		case isNamed && shape.onlyPassesOn(source.column):
			l.add(columnRef{oid, source.column}, source)
		case isNamed || shape.usesWholeRows:
			l.add(columnRef{oid, ""}, source)
		}
	}
	return nil
}

// A viewShape is what a view's definition shows of how it uses the columns that it reads.
type viewShape struct {
	columns       []string
	mentions      map[string]int  // how often each token occurs
	newNames      map[string]bool // the tokens that follow AS
	usesWholeRows bool
}

// read fills in what a definition shows, as the server has printed it.
func (v *viewShape) read(definition string) {
	v.mentions = map[string]int{}
	v.newNames = map[string]bool{}
	var previous sqlscan.Token
	for token := range sqlscan.Tokens(definition) {
		if token.Kind == sqlscan.Blank {
			continue
		}
		v.mentions[token.Text]++
		if previous.Is("AS") {
			v.newNames[token.Text] = true
		}
		if token.Is("*") && strings.HasSuffix(previous.Text, ".") { // a whole row is printed as name.*
			v.usesWholeRows = true
		}
		previous = token
	}
}

// onlyPassesOn reports whether a column that the view uses goes nowhere but into the view's column of the same name.
// The server writes out every use of a column and every new name, so any other use would be a second mention.
func (v viewShape) onlyPassesOn(column string) bool {
	quoted := sqlscan.QuoteName(column)
	mentions := v.mentions[column] + v.mentions[quoted]
	isAnothersName := v.newNames[column] || v.newNames[quoted] // FROM t(a, b) renames a column without a mention
	return mentions == 1 && !isAnothersName && !v.usesWholeRows && slices.Contains(v.columns, column)
}

func (tx *Tx) readViewShapes(ctx context.Context, oids []string) (map[string]viewShape, error) {
	// Printing a view locks its tables.
	rows, err := tx.askBriefly(ctx, `
		SELECT attrelid, attname, CASE WHEN attnum = 1 THEN pg_catalog.pg_get_viewdef(attrelid) END
		FROM pg_catalog.pg_attribute WHERE attrelid IN (SELECT pg_catalog.unnest($1::text::oid[])) AND attnum > 0`, array(oids))
	shapes := map[string]viewShape{}
	for _, row := range rows {
		shape := shapes[row[0]]
		shape.columns = append(shape.columns, row[1])
		if definition := row[2]; definition != "" {
			shape.read(definition)
		}
		shapes[row[0]] = shape
	}
	return shapes, err
}

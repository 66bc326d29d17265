package load

import "fmt"

// A materializedView is what the target's catalog says of one.
type materializedView struct {
	OID         uint32
	Name        string
	IsPopulated bool
	MayRefresh  bool
}

const viewsSQL = `
SELECT oid, oid::regclass::text, relispopulated, COALESCE(` + mayMaintain + `, false)
FROM pg_class c WHERE relkind = 'm' ORDER BY 1`

// A dependency says that a view, a function or a parent table reads another object.
type dependency struct {
	Reader, Source uint32
	IsGuess        bool
}

// anyTable is the Source of a function that builds its SQL as it runs.
const anyTable = 0

const wordPattern = `'(?:[[:word:]]|[^[:ascii:]])+'`

// dependenciesSQL lists them all. The catalog records what a function reads only if its body is standard SQL. For the
// user's other functions, each word of the body is taken for the name of what it may read. A name of several words
// goes by its first.
const dependenciesSQL = `
WITH word (function, text) AS (
	SELECT DISTINCT p.oid, (regexp_matches(lower(prosrc COLLATE "C"), ` + wordPattern + `, 'g'))[1]
	FROM pg_proc p JOIN pg_language l ON l.oid = prolang
	WHERE p.oid >= 16384 AND prosqlbody IS NULL AND lanname NOT IN ('c', 'internal')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
), object (oid, name) AS (
	SELECT oid, relname::text FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm')
	UNION ALL SELECT oid, proname::text FROM pg_proc WHERE oid >= 16384
	UNION ALL SELECT 0, 'execute'
)
SELECT function, oid, true FROM word JOIN object ON text = substring(lower(name COLLATE "C") FROM ` + wordPattern + `)
UNION
SELECT ev_class, refobjid, false FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
WHERE ev_type = '1' AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND refobjid <> ev_class
UNION
SELECT objid, refobjid, false FROM pg_depend WHERE classid = 'pg_proc'::regclass AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass)
UNION
SELECT inhparent, inhrelid, false FROM pg_inherits
ORDER BY 1, 2`

// planRefresh finds the materialized views that would keep showing the old rows.
func (l *loader) planRefresh() error {
	if l.opts.Merge {
		return nil
	}
	views, err := query[materializedView](l, viewsSQL)
	if err != nil || len(views) == 0 {
		return err
	}
	dependencies, err := query[dependency](l, dependenciesSQL)
	if err != nil {
		return err
	}
	l.views = orderViews(views, dependencies, l.findStale(dependencies))

	var denied []string
	for _, view := range l.views {
		if !view.MayRefresh {
			denied = append(denied, view.Name)
		}
		// LOCK TABLE takes no materialized view, and this takes the same lock as a refresh.
		l.locks = append(l.locks, "REFRESH MATERIALIZED VIEW "+view.Name+" WITH NO DATA")
	}
	if denied != nil {
		return fmt.Errorf("the role may not refresh the materialized views %s, which would keep the old rows: load as their owner", list(denied))
	}
	return nil
}

// findStale returns the loaded tables, and all that reads them directly or not.
func (l *loader) findStale(dependencies []dependency) map[uint32]bool {
	readers := map[uint32][]uint32{}
	for _, d := range dependencies {
		// A guess is worth a refresh only if rows are removed, which a view must not go on showing.
		if !d.IsGuess || l.opts.Truncate {
			readers[d.Source] = append(readers[d.Source], d.Reader)
		}
	}
	stale := map[uint32]bool{}
	queue := append(l.members(), anyTable)
	for i := 0; i < len(queue); i++ {
		if !stale[queue[i]] {
			stale[queue[i]] = true
			queue = append(queue, readers[queue[i]]...)
		}
	}
	return stale
}

// orderViews returns the stale views, each after those that it is known to read, and otherwise the oldest first.
// A view that has never been filled is left out, unless one that has been needs it.
func orderViews(views []materializedView, dependencies []dependency, stale map[uint32]bool) (ordered []materializedView) {
	byOID := map[uint32]materializedView{}
	for _, view := range views {
		byOID[view.OID] = view
	}
	sources := map[uint32][]uint32{}
	for _, d := range dependencies {
		if !d.IsGuess {
			sources[d.Reader] = append(sources[d.Reader], d.Source)
		}
	}
	seen := map[uint32]bool{}
	var visit func(oid uint32)
	visit = func(oid uint32) {
		if seen[oid] || !stale[oid] {
			return
		}
		seen[oid] = true
		for _, source := range sources[oid] {
			visit(source)
		}
		if view, ok := byOID[oid]; ok {
			ordered = append(ordered, view)
		}
	}
	for _, view := range views {
		if view.IsPopulated {
			visit(view.OID)
		}
	}
	return ordered
}

func (l *loader) refreshViews() error {
	for _, view := range l.views {
		if err := l.exec("REFRESH MATERIALIZED VIEW "+view.Name, "ANALYZE "+view.Name); err != nil {
			return fmt.Errorf("cannot refresh the materialized view %s: %w", view.Name, err)
		}
	}
	return nil
}

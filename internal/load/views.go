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

// anyTable stands for what a function reads, if the catalog does not record that.
const anyTable = 0

// readsSQL lists what each view, function and parent table reads. The catalog has that for a function only if its
// body is standard SQL. Any other of the user's may read any table, unless it is immutable.
const readsSQL = `
SELECT ev_class, refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
WHERE ev_type = '1' AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND refobjid <> ev_class
UNION
SELECT objid, refobjid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass)
UNION
SELECT inhparent, inhrelid FROM pg_inherits
UNION
SELECT p.oid, 0 FROM pg_proc p JOIN pg_language l ON l.oid = prolang
WHERE p.oid >= 16384 AND prosqlbody IS NULL AND provolatile <> 'i' AND lanname NOT IN ('c', 'internal')
	AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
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
	type read struct{ Reader, Source uint32 }
	reads, err := query[read](l, readsSQL)
	if err != nil {
		return err
	}
	sources := map[uint32][]uint32{}
	for _, r := range reads {
		sources[r.Reader] = append(sources[r.Reader], r.Source)
	}
	l.views = l.staleViews(views, sources)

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

// staleViews returns the views that lead to a loaded table, each after those that it reads. A view that has never
// been filled is left out, unless one that has been needs it.
func (l *loader) staleViews(views []materializedView, sources map[uint32][]uint32) (ordered []materializedView) {
	byOID := map[uint32]materializedView{}
	for _, view := range views {
		byOID[view.OID] = view
	}
	// A guess is worth a refresh only if rows are removed, which a view must not go on showing.
	isStale := map[uint32]bool{anyTable: l.opts.Truncate}
	var visit func(oid uint32) bool
	visit = func(oid uint32) bool {
		if stale, seen := isStale[oid]; seen {
			return stale
		}
		isStale[oid] = l.byMember[oid] != nil
		for _, source := range sources[oid] {
			if visit(source) {
				isStale[oid] = true
			}
		}
		if view, ok := byOID[oid]; ok && isStale[oid] {
			ordered = append(ordered, view)
		}
		return isStale[oid]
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

package load

import "fmt"

// A foreignKey leads to one of the feed's tables, or to a partition of one.
type foreignKey struct {
	From, To uint32
	// The rest describes the constraint that the user declared, of which a partition's is a copy.
	Table, Name          string
	Deferrable, MayAlter bool
}

const keysSQL = `
WITH RECURSIVE key AS (
	SELECT oid, oid AS declared, conrelid, confrelid FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
	UNION ALL
	SELECT copy.oid, declared, copy.conrelid, copy.confrelid FROM pg_constraint copy JOIN key ON key.oid = copy.conparentid
)
SELECT key.conrelid, key.confrelid, d.conrelid::regclass::text, quote_ident(d.conname),
	d.condeferrable, pg_has_role(c.relowner, 'USAGE')
FROM key JOIN pg_constraint d ON d.oid = key.declared JOIN pg_class c ON c.oid = d.conrelid
WHERE key.confrelid IN (SELECT unnest($1::oid[]))
ORDER BY 3, 4`

func (l *loader) findKeys() (err error) {
	l.keys, err = query[foreignKey](l, keysSQL, l.members())
	return err
}

// planOrder puts each table after those that it references. Within a cycle some keys must be checked only at the end:
// deferrable ones if they are enough, and otherwise ones that the role may make deferrable for the time.
func (l *loader) planOrder() error {
	keys := map[*table][]foreignKey{}
	for _, key := range l.keys {
		from, to := l.byMember[key.From], l.byMember[key.To]
		switch {
		case from == to:
			from.referencesItself = true
		case from != nil && from.entry.Rows > 0:
			keys[from] = append(keys[from], key)
		}
	}
	// The first sort follows all keys, and breaks a cycle anywhere. The next two move that break to a key that is
	// deferrable, or else to one that can be made so. Each changes the order only as far as it must.
	l.sortTables(keys, func(foreignKey) bool { return true })
	l.sortTables(keys, func(key foreignKey) bool { return !key.Deferrable })
	l.sortTables(keys, func(key foreignKey) bool { return !key.Deferrable && !key.MayAlter })
	return l.planDeferring(keys)
}

// planDeferring defers the keys that lead to a table which is loaded later.
func (l *loader) planDeferring(keys map[*table][]foreignKey) error {
	loaded := map[*table]bool{}
	deferred := map[string]bool{} // by the start of the key's ALTER TABLE
	for _, t := range l.tables {
		for _, key := range keys[t] {
			alter := fmt.Sprintf("ALTER TABLE %s ALTER CONSTRAINT %s ", key.Table, key.Name)
			switch {
			case loaded[l.byMember[key.To]]:
				continue
			case key.Deferrable:
			case key.MayAlter:
				t.altersKey = true
				if !deferred[alter] {
					l.prepare = append(l.prepare, alter+"DEFERRABLE")
					l.restore = append(l.restore, alter+"NOT DEFERRABLE")
				}
			default:
				return fmt.Errorf("%s and %s are in a cycle of foreign keys, which only the owner of one of its tables can load: "+
					"load as that role, or have it run %sDEFERRABLE", t.Name, l.byMember[key.To].Name, alter)
			}
			deferred[alter] = true
		}
		loaded[t] = true
	}
	if len(deferred) > 0 {
		// A name would not do. It stands for every constraint of that name in the schema, deferrable or not.
		l.prepare = append(l.prepare, "SET CONSTRAINTS ALL DEFERRED")
	}
	return nil
}

// sortTables puts each table after those that it references, except within a cycle. It follows only the keys that count.
func (l *loader) sortTables(keys map[*table][]foreignKey, counts func(foreignKey) bool) {
	var sorted []*table
	seen := map[*table]bool{}
	var visit func(*table)
	visit = func(t *table) {
		if seen[t] {
			return
		}
		seen[t] = true
		for _, key := range keys[t] {
			if counts(key) {
				visit(l.byMember[key.To])
			}
		}
		sorted = append(sorted, t)
	}
	for _, t := range l.tables {
		visit(t)
	}
	l.tables = sorted
}

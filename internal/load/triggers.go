package load

import "fmt"

// The bits of pg_trigger.tgtype that stand for events.
const (
	onInsert   = 4
	onDelete   = 8
	onUpdate   = 16
	onTruncate = 32
)

// triggersSQL finds the user's triggers that would fire, given the events of each table and partition. The first bit
// of tgtype marks a trigger for each row. A partitioned table's row triggers fire as their copies on its partitions,
// which PostgreSQL 14 calls internal.
const triggersSQL = `
SELECT tgrelid::regclass::text, quote_ident(tgname), tgenabled = 'A'
FROM unnest($1::oid[], $2::int[], $3::int[]) AS member (oid, row_events, statement_events)
JOIN pg_class c USING (oid) JOIN pg_trigger ON tgrelid = c.oid
WHERE tgenabled IN ('O', 'A') AND (NOT tgisinternal OR tgparentid <> 0)
	AND NOT EXISTS (SELECT FROM pg_constraint k WHERE k.oid = tgconstraint AND contype <> 't')
	AND CASE tgtype & 1 WHEN 1 THEN relkind <> 'p' AND tgtype & row_events <> 0 ELSE tgtype & statement_events <> 0 END
ORDER BY 1, 2`

type trigger struct {
	Table, Name string
	Always      bool
}

// planTriggers refuses triggers that would fire, or plans to disable them.
func (l *loader) planTriggers() error {
	members := l.members()
	var rowEvents, statementEvents []int32
	for _, member := range members {
		t := l.byMember[member]
		events := l.eventsOf(t)
		rowEvents = append(rowEvents, events)
		if member != t.OID {
			events &= onTruncate // no other statement on a table fires its partitions' statement triggers
		}
		statementEvents = append(statementEvents, events)
	}
	triggers, err := query[trigger](l, triggersSQL, members, rowEvents, statementEvents)
	if err != nil {
		return err
	}
	var names, disable []string
	for _, t := range triggers {
		enable := "ENABLE"
		if t.Always {
			enable = "ENABLE ALWAYS"
		}
		names = append(names, t.Name+" on "+t.Table)
		disable = append(disable, fmt.Sprintf("ALTER TABLE ONLY %s DISABLE TRIGGER %s", t.Table, t.Name))
		l.restore = append(l.restore, fmt.Sprintf("ALTER TABLE ONLY %s %s TRIGGER %s", t.Table, enable, t.Name))
	}
	if names != nil && !l.opts.DisableTriggers {
		return fmt.Errorf("triggers would fire, and might change or add rows: %s. Add --disable-triggers to load without them", list(names))
	}
	l.prepare = append(disable, l.prepare...) // before any TRUNCATE
	return nil
}

// eventsOf returns the kinds of statement that the load runs on a table.
func (l *loader) eventsOf(t *table) int32 {
	switch {
	case l.opts.Merge:
		return onInsert | onUpdate
	case t.truncated:
		return onInsert | onTruncate
	case l.opts.Truncate:
		return onInsert | onDelete
	}
	return onInsert
}

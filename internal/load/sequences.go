package load

import (
	"fmt"
	"slices"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A sequence is what the target's catalog says of one.
type sequence struct {
	OID                 uint32
	Name                string
	Increment, Min, Max int64
	Cycles              bool
	MayAlter, MaySet    bool
}

// A counter is a sequence that the feed's tables own or draw on.
type counter struct {
	sequence
	inManifest *export.ManifestSequence
	values     []string // queries for the loaded columns that hold its values
	isNeeded   bool     // a loaded column draws on it
	isOwned    bool     // by one of the feed's tables
	isShared   bool     // with a table outside the feed
}

// usesSQL finds each column that owns a sequence, or whose default draws on one. The feed may have a partition
// without its parent, so a parent's use also counts for its partitions.
const usesSQL = `
WITH use AS (
	SELECT objid AS seq, refobjid AS rel, refobjsubid AS attnum, true AS owns, deptype = 'i' AS plain
	FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
	UNION ALL
	SELECT refobjid, adrelid, adnum, false, pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', refobjid::regclass)
	FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND d.oid = objid AND refclassid = 'pg_class'::regclass
)
SELECT seq, seq::regclass::text, seqincrement, seqmin, seqmax, seqcycle,
	pg_has_role(s.relowner, 'USAGE'), COALESCE(has_sequence_privilege(seq, 'UPDATE'), false),
	member, attname::text, owns AND member = rel,
	COALESCE(owns OR plain, false) AND COALESCE(NULLIF(typbasetype, 0), atttypid) = ANY ('{int2,int4,int8,numeric}'::regtype[])
FROM use JOIN pg_sequence ON seqrelid = seq JOIN pg_class s ON s.oid = seq
JOIN pg_attribute a ON attrelid = rel AND a.attnum = use.attnum JOIN pg_type t ON t.oid = atttypid,
	LATERAL (SELECT relid::oid FROM pg_partition_tree(rel) UNION SELECT rel) AS tree (member)
ORDER BY 2`

// planSequences finds the counters. A change by setval outlasts a rollback, and so does one by a default's nextval,
// unless ALTER SEQUENCE has first given the sequence new storage. So it plans one that changes nothing else.
func (l *loader) planSequences() error {
	type use struct {
		sequence
		Table               uint32
		Column              string
		Owns, HoldsItsValue bool
	}
	uses, err := query[use](l, usesSQL)
	if err != nil {
		return err
	}
	counters := map[uint32]*counter{}
	for _, u := range uses {
		if l.byMember[u.Table] != nil && counters[u.OID] == nil {
			counters[u.OID] = &counter{sequence: u.sequence}
			l.counters = append(l.counters, counters[u.OID])
		}
	}
	for _, u := range uses {
		c, t := counters[u.OID], l.byMember[u.Table]
		switch {
		case c == nil:
		case t == nil:
			c.isShared = true
		default:
			c.isOwned, c.isNeeded = c.isOwned || u.Owns, c.isNeeded || slices.Contains(t.loaded, u.Column)
			values := fmt.Sprintf("SELECT %s FROM %s", sqlscan.QuoteName(u.Column), t.own())
			if u.HoldsItsValue && !c.Cycles && !slices.Contains(c.values, values) {
				c.values = append(c.values, values)
			}
		}
	}
	var names []string
	for _, s := range l.Sequences {
		names = append(names, s.Name)
	}
	found, err := query[struct{ OID uint32 }](l, "SELECT COALESCE(to_regclass(unnest)::oid, 0) FROM unnest($1::text[]) WITH ORDINALITY ORDER BY ordinality", names)
	for i, s := range found {
		if c := counters[s.OID]; c != nil {
			c.inManifest = &l.Sequences[i]
		}
	}
	for _, c := range l.counters {
		if c.MayAlter {
			l.prepare = append(l.prepare, fmt.Sprintf("ALTER SEQUENCE %s INCREMENT BY %d", c.Name, c.Increment))
		} else if c.isNeeded && !c.MaySet {
			return fmt.Errorf("the role may not set the sequence %s, which would then give out values that the feed has used", c.Name)
		}
	}
	return err
}

// A position is how far a sequence has come, as setval takes it.
type position struct {
	Last     int64
	IsCalled bool
}

// setSequences sets each counter so that its next value is past both the source's and those in the tables.
// It is the last step, since for a sequence of another role no rollback undoes it.
func (l *loader) setSequences() error {
	var changes []string
	for _, c := range l.counters {
		if !c.MayAlter && !c.MaySet {
			continue
		}
		// It may go back only if no other table can have its values.
		goesBack := c.inManifest != nil && c.MayAlter && c.isOwned && c.isNeeded && !c.isShared
		positions, err := query[position](l, c.positionsSQL(!goesBack))
		if err != nil {
			return fmt.Errorf("cannot set the sequence %s: %w", c.Name, err)
		}
		if c.inManifest != nil {
			positions = append(positions, position{c.inManifest.LastValue, c.inManifest.IsCalled})
		}
		best := positions[0]
		for _, p := range positions {
			if p.Last == best.Last && p.IsCalled || p.Last != best.Last && p.Last > best.Last == (c.Increment > 0) {
				best = p
			}
		}
		changes = append(changes, fmt.Sprintf("SELECT pg_catalog.setval('%d', '%d', %t)", c.OID, best.Last, best.IsCalled))
	}
	return l.exec(changes...)
}

// positionsSQL returns a query for the furthest value in each of its columns, and if asked for where it is now.
// A value at the sequence's very end stands for something special, and would use it up.
func (c *counter) positionsSQL(now bool) string {
	sql, furthest, limits := fmt.Sprintf("SELECT last_value, is_called FROM %s WHERE %t", c.Name, now), "max", "v >= %d AND v < %d"
	if c.Increment < 0 {
		furthest, limits = "min", "v > %d AND v <= %d"
	}
	for _, values := range c.values {
		sql += fmt.Sprintf(" UNION ALL SELECT v::int8, true FROM (SELECT pg_catalog.%s(v) FROM (%s) t (v) WHERE %s) t (v) WHERE v IS NOT NULL",
			furthest, values, fmt.Sprintf(limits, c.Min, c.Max))
	}
	return sql
}

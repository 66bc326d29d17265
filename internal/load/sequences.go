package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A sequenceDefinition is what the target's catalog says of a sequence.
type sequenceDefinition struct {
	OID                 uint32
	Name                string
	Increment, Min, Max int64
	Cycles              bool
	MayAlter, MaySet    bool
	// Position is its place among the manifest's sequences, counted from 1, or 0 if it is not there.
	Position int
}

// A sequence is one that the manifest lists, or that the feed's tables own or draw on.
type sequence struct {
	sequenceDefinition
	inManifest *export.ManifestSequence
	values     []string // queries for the loaded columns that hold its values
	isUsed     bool     // by one of the feed's tables, in any way
	isNeeded   bool     // a loaded column draws on it
	isOwned    bool     // by one of the feed's tables
	isShared   bool     // with a table outside the feed
}

const sequencesSQL = `
SELECT c.oid, c.oid::regclass::text, seqincrement, seqmin, seqmax, seqcycle,
	pg_has_role(relowner, 'USAGE'), COALESCE(has_sequence_privilege(c.oid, 'UPDATE'), false), COALESCE(position, 0)
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
LEFT JOIN (SELECT to_regclass(name)::oid, max(position) FROM unnest($1::text[]) WITH ORDINALITY AS t (name, position) GROUP BY 1)
	AS listed (oid, position) ON listed.oid = c.oid
ORDER BY 2`

// A use joins a sequence to a column of a table or of a partition.
type use struct {
	Sequence, Table uint32
	Column          string
	Owns            bool
	HoldsItsValue   bool // as a number, and not as part of an expression
}

// usesSQL finds each column that owns a sequence, or whose default or domain's default draws on one. The feed may have
// a partition without its parent, so a parent's use also counts for its partitions.
const usesSQL = `
WITH use AS (
	SELECT objid AS seq, refobjid AS rel, refobjsubid AS attnum, true AS owns, NULL AS expression
	FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
	UNION ALL
	SELECT refobjid, adrelid, adnum, false, adbin
	FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND d.oid = objid AND refclassid = 'pg_class'::regclass
	UNION ALL
	SELECT refobjid, attrelid, attnum, false, typdefaultbin
	FROM pg_depend JOIN pg_type t ON classid = 'pg_type'::regclass AND t.oid = objid AND refclassid = 'pg_class'::regclass
	JOIN pg_sequence ON seqrelid = refobjid JOIN pg_attribute ON atttypid = t.oid AND NOT atthasdef
)
SELECT seq, member, attname::text, owns AND member = rel,
	COALESCE(owns OR pg_get_expr(expression, rel) = format('nextval(%L::regclass)', seq::regclass), false)
		AND COALESCE(NULLIF(typbasetype, 0), atttypid) = ANY ('{int2,int4,int8,numeric}'::regtype[])
FROM use JOIN pg_sequence ON seqrelid = seq JOIN pg_class c ON c.oid = rel AND relkind IN ('r', 'p', 'f', 'v')
JOIN pg_attribute a ON attrelid = rel AND a.attnum = use.attnum JOIN pg_type t ON t.oid = atttypid,
	LATERAL (SELECT relid::oid FROM pg_partition_tree(rel) UNION SELECT rel) AS tree (member)`

// planSequences finds the sequences to set, and refuses those that the role may not.
func (l *loader) planSequences() error {
	sequences, err := l.findSequences()
	if err != nil {
		return err
	}
	for _, s := range sequences {
		// Nothing tells which tables need a sequence that stands alone or that a function calls, so it goes with the whole feed.
		standsAlone := !s.isUsed && s.inManifest != nil && !l.isSelection
		if !s.isUsed && !standsAlone {
			continue
		}
		switch {
		case s.MayAlter:
			// A change by setval outlasts a rollback, and so does one by a default's nextval, unless ALTER SEQUENCE
			// has first given the sequence new storage. This one changes nothing else, and locks the sequence.
			l.locks = append(l.locks, fmt.Sprintf("ALTER SEQUENCE %s INCREMENT BY %d", s.Name, s.Increment))
		case s.MaySet:
		case s.isNeeded || standsAlone && s.inManifest.IsCalled:
			return fmt.Errorf("the role may not set the sequence %s, which would then give out values that the source has used", s.Name)
		default:
			continue
		}
		l.sequences = append(l.sequences, s)
	}
	return nil
}

// findSequences returns all the target's sequences, with what the feed has to do with each.
func (l *loader) findSequences() ([]*sequence, error) {
	var names []string
	for _, s := range l.Sequences {
		names = append(names, s.Name)
	}
	definitions, err := query[sequenceDefinition](l, sequencesSQL, names)
	if err != nil {
		return nil, err
	}
	var sequences []*sequence
	byOID := map[uint32]*sequence{}
	for _, d := range definitions {
		s := &sequence{sequenceDefinition: d}
		if d.Position > 0 {
			s.inManifest = &l.Sequences[d.Position-1]
		}
		sequences = append(sequences, s)
		byOID[d.OID] = s
	}
	uses, err := query[use](l, usesSQL)
	for _, u := range uses {
		if s := byOID[u.Sequence]; s != nil {
			s.addUse(u, l.byMember[u.Table])
		}
	}
	return sequences, err
}

// addUse records a use by one of the feed's tables, or by another table if t is nil.
func (s *sequence) addUse(u use, t *table) {
	if t == nil {
		s.isShared = true
		return
	}
	s.isUsed = true
	s.isOwned = s.isOwned || u.Owns
	s.isNeeded = s.isNeeded || slices.Contains(t.loaded, u.Column)
	values := fmt.Sprintf("SELECT %s FROM %s", sqlscan.QuoteName(u.Column), t.own())
	if u.HoldsItsValue && !s.Cycles && !slices.Contains(s.values, values) {
		s.values = append(s.values, values)
	}
}

// A position is how far a sequence has come, as setval takes it.
type position struct {
	Last     int64
	IsCalled bool
}

// setSequences sets each sequence so that its next value is past both the source's and those in the tables.
func (l *loader) setSequences() error {
	var changes []string
	for _, s := range l.sequences {
		// It may go back only if no row outside the feed can have its values.
		goesBack := s.inManifest != nil && s.MayAlter && s.isOwned && s.isNeeded && !s.isShared && !l.opts.Merge
		positions, err := query[position](l, s.positionsSQL(!goesBack))
		if err != nil {
			return fmt.Errorf("cannot set the sequence %s: %w", s.Name, err)
		}
		if s.inManifest != nil {
			positions = append(positions, position{s.inManifest.LastValue, s.inManifest.IsCalled})
		}
		furthest := positions[0]
		for _, p := range positions {
			if s.isPast(p, furthest) {
				furthest = p
			}
		}
		changes = append(changes, fmt.Sprintf("SELECT pg_catalog.setval('%d', '%d', %t)", s.OID, furthest.Last, furthest.IsCalled))
	}
	return l.exec(changes...)
}

// isPast reports whether the sequence reaches a after b.
func (s *sequence) isPast(a, b position) bool {
	switch {
	case a.Last == b.Last:
		return a.IsCalled && !b.IsCalled
	case s.Increment > 0:
		return a.Last > b.Last
	}
	return a.Last < b.Last
}

// positionsSQL returns a query for the furthest value in each of its columns, and if asked for where it is now.
// A value at the sequence's very end stands for something special, and would use it up.
func (s *sequence) positionsSQL(now bool) string {
	furthest := "max"
	inRange := fmt.Sprintf("v >= %d AND v < %d", s.Min, s.Max)
	if s.Increment < 0 {
		furthest = "min"
		inRange = fmt.Sprintf("v > %d AND v <= %d", s.Min, s.Max)
	}
	queries := []string{fmt.Sprintf("SELECT last_value, is_called FROM %s WHERE %t", s.Name, now)}
	for _, values := range s.values {
		queries = append(queries, fmt.Sprintf(
			"SELECT v::int8, true FROM (SELECT pg_catalog.%s(v) FROM (%s) t (v) WHERE %s) t (v) WHERE v IS NOT NULL", furthest, values, inRange))
	}
	return strings.Join(queries, " UNION ALL ")
}

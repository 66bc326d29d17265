package tablescan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// plan decides how each table is read, and on how many connections.
func (s *Scan) plan(ctx context.Context) (err error) {
	tx := s.leader
	if s.settings, err = tx.readSettings(ctx); err != nil {
		return err
	}
	if err := s.checkWhole(); err != nil {
		return err
	}
	whyAlone := ""
	if s.opts.Jobs > 1 && !s.oneQuery || s.opts.Describe {
		if s.Snapshot, err = tx.shareableSnapshot(ctx); err != nil && !errors.Is(err, errStandbySnapshot) {
			return err
		} else if err != nil && s.opts.Jobs > 1 {
			whyAlone = standbyReason
		}
	}
	if err := s.findDependences(ctx); err != nil {
		return err
	}

	names := map[string]int{}
	for _, t := range s.Tables {
		for _, m := range t.members {
			names[m.table]++
		}
	}
	for i, t := range s.Tables {
		t.hasNamesake = names[t.members[0].table] > 1
		if t.Index, t.whyAlone = i, s.whyLeaderOnly(t); whyAlone == "" && s.deal(t) {
			continue
		}
		examine := func() error { return s.examine(ctx, t) }
		if len(s.Tables) > 1 && len(t.members) > 1 {
			err = tx.briefly(ctx, examine) // or the locks on all the partitions' indexes would add up
		} else {
			err = examine()
		}
		if err != nil {
			return err
		}
	}
	var changes []*change
	if !s.oneQuery {
		if changes, err = s.findAllChanges(ctx); err != nil {
			return err
		}
	}
	for _, t := range s.Tables {
		if err := s.planTable(t, changes, whyAlone); err != nil {
			return err
		}
	}
	if err := firstHarmful(changes, s.Tables); err != nil {
		return err
	}
	if s.opts.Describe {
		if err := s.describe(ctx); err != nil {
			return err
		}
	}
	if err := s.noteLargeObjects(ctx); err != nil {
		return err
	}
	s.noteLeftOutChildren()
	return s.planHelpers(ctx, whyAlone)
}

// examine asks the server what must be known of a table before any row is written.
func (s *Scan) examine(ctx context.Context, t *Table) (err error) {
	if t.spec.Where != "" && len(s.Tables) == 1 {
		if err := s.leader.checkWhere(ctx, t); err != nil {
			return err
		}
	}
	if s.oneQuery || t.whyNoPages() != "" {
		return nil
	}
	// Without pg_locks, only a plain plan shows that the table's queries read nothing else.
	seesLocks, err := s.leader.canReadLocks(ctx)
	if err == nil && (t.hasMembersToName() || t.direct || s.wantsSplit(t) || !seesLocks) {
		t.explanation, err = s.leader.explain(ctx, t)
	}
	return err
}

// wantsSplit reports whether the table should be split if it can be. Among many tables, a small one is a task itself.
func (s *Scan) wantsSplit(t *Table) bool {
	if t.spec.Shards > 1 || s.opts.Parts > 1 {
		return true
	}
	return s.opts.Jobs > 1 && (len(s.Tables) <= 1 || t.pages >= 2*rangePages && !t.IsQuery())
}

// whyNoPages returns what the catalog has against selecting the table's rows by ctid or tableoid, or "".
func (t *Table) whyNoPages() string {
	switch {
	case t.IsQuery():
		return t.Name + " is a query, which has no pages to split"
	case t.kind == view:
		return t.Name + " is a view, which has no pages to split"
	case slices.ContainsFunc(t.members, func(m *member) bool { return !m.heap }):
		return t.Name + " is not all in ordinary local tables, so it has no pages to split"
	case !t.readable:
		return "splitting " + t.Name + " needs the SELECT privilege on the whole table"
	}
	return ""
}

func (s *Scan) planTable(t *Table, changes []*change, whyAlone string) error {
	why := t.whyNoPages()
	sharded := t.spec.Shards > 1
	// Shards cannot talk to each other, so each must refuse whatever could have made an earlier one decide otherwise.
	if sharded && t.kind != view && !t.IsQuery() && t.readable != t.wasReadable {
		return fmt.Errorf("export: the privileges on %s have changed since the snapshot, so its shards may not add up", t.Name)
	}
	if e := t.explanation; e != nil {
		strangers := slices.DeleteFunc(e.strangers, func(name qualifiedName) bool {
			return slices.ContainsFunc(changes, func(c *change) bool { return c.newcomer && c.asInJSON() == name })
		})
		switch {
		case e.oddNode != "":
			why = fmt.Sprintf("the server reads %s with a %s, so it has no pages to split", t.Name, e.oddNode)
		case len(strangers) > 0:
			why = fmt.Sprintf("the server reads %s from %s.%s, which is none of its partitions", t.Name, strangers[0].schema, strangers[0].table)
			if sharded {
				return errors.New("export: " + why + ", so its shards may not add up")
			}
		default:
			t.plain = true
		}
	}
	if !t.plain && !t.only && len(t.leftOut) > 0 {
		return refusef("cannot exclude %s.%s, which is read through its parent: %s", t.leftOut[0].schema, t.leftOut[0].table, why)
	}

	if t.readable && !t.IsQuery() && (t.plain || t.hasNamesake) {
		t.guarded = s.settings["server"]
	}

	// Shards are given the same role and settings, but each has its own now().
	if !sharded || t.dependsOn == onClock {
		why = cmp.Or(why, t.whyAlone)
	}
	t.ranges = oneRange(t.spec)
	if t.hands != nil {
		t.ranges.total = int64(len(t.hands))
	} else if s.wantsSplit(t) {
		if t.Serial = cmp.Or(why, whyAlone); t.Serial == "" {
			t.ranges, t.Serial = s.split(t)
		}
	}
	if t.Tasks = s.opts.Parts; t.Tasks == 0 {
		t.Tasks = int(max(1, t.ranges.count()))
	}
	return nil
}

// noteLeftOutChildren tells of rows that a user may expect under a parent, and that are in no table of the Scan.
func (s *Scan) noteLeftOutChildren() {
	read := map[string]bool{}
	for _, oid := range memberOIDs(s.Tables) {
		read[oid] = true
	}
	for _, t := range s.Tables {
		if t.only && slices.ContainsFunc(t.leftOut, func(m *member) bool { return !read[m.oid] && !t.exclusion.matches[m.oid] }) {
			s.notices = append(s.notices, t.Name+" has children in other schemas, whose rows are not exported")
		}
	}
}

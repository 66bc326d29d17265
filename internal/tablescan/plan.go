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
	s.settings, err = s.leader.readSettings(ctx)
	if err != nil {
		return err
	}
	if err := s.checkWhole(); err != nil {
		return err
	}
	whyNoHelpers, err := s.readSnapshot(ctx)
	if err != nil {
		return err
	}
	if err := s.findDependences(ctx); err != nil {
		return err
	}
	if err := s.planTables(ctx, whyNoHelpers); err != nil {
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
	return s.planHelpers(ctx, whyNoHelpers)
}

// readSnapshot sets the Scan's Snapshot if that is needed. It returns why helpers cannot share it, or "".
func (s *Scan) readSnapshot(ctx context.Context) (whyNoHelpers string, err error) {
	wantsHelpers := s.opts.Jobs > 1 && !s.oneQuery
	if !wantsHelpers && !s.opts.Describe {
		return "", nil
	}
	s.Snapshot, err = s.leader.shareableSnapshot(ctx)
	if !errors.Is(err, errStandbySnapshot) {
		return "", err
	}
	if wantsHelpers {
		return standbyReason, nil
	}
	return "", nil
}

// planTables decides on each table's queries. It fails if a table has changed since the snapshot.
func (s *Scan) planTables(ctx context.Context, whyNoHelpers string) (err error) {
	uses := map[string]int{}
	for _, t := range s.Tables {
		for _, m := range t.members {
			uses[m.table]++
		}
	}
	for i, t := range s.Tables {
		t.Index = i
		t.hasNamesake = uses[t.members[0].table] > 1
		t.whyLeaderOnly = s.whyLeaderOnly(t)
		switch {
		case whyNoHelpers == "" && s.wantsGroups(t):
			s.groupPartitions(t)
		case len(s.Tables) > 1 && len(t.members) > 1: // the locks on all the partitions' indexes must not add up
			err = s.leader.briefly(ctx, func() error { return s.examine(ctx, t) })
		default:
			err = s.examine(ctx, t)
		}
		if err != nil {
			return err
		}
	}

	var changes []*change
	if !s.oneQuery {
		changes, err = s.findAllChanges(ctx)
		if err != nil {
			return err
		}
	}
	for _, t := range s.Tables {
		if err := s.planTable(t, changes, whyNoHelpers); err != nil {
			return err
		}
	}
	return firstHarmful(changes, s.Tables)
}

// examine has the server check the table's filter, and asks for its plan if that will matter.
func (s *Scan) examine(ctx context.Context, t *Table) error {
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
	if err != nil {
		return err
	}
	if t.needsMembersCondition() || t.namesMembers || s.wantsSplit(t) || !seesLocks {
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

// planTable cuts the table into ranges and Tasks. changes are those since the snapshot.
func (s *Scan) planTable(t *Table, changes []*change, whyNoHelpers string) error {
	// Shards cannot talk to each other, so each must refuse whatever could have made an earlier one decide otherwise.
	sharded := t.spec.Shards > 1
	if sharded && t.kind != view && !t.IsQuery() && t.readable != t.wasReadable {
		return fmt.Errorf("export: the privileges on %s have changed since the snapshot, so its shards may not add up", t.Name)
	}
	whyWhole := t.whyNoPages()
	if e := t.explanation; e != nil {
		stranger, hasStranger := e.firstStranger(changes)
		switch {
		case e.oddNode != "":
			whyWhole = fmt.Sprintf("the server reads %s with a %s, so it has no pages to split", t.Name, e.oddNode)
		case hasStranger:
			whyWhole = fmt.Sprintf("the server reads %s from %s.%s, which is none of its partitions", t.Name, stranger.schema, stranger.table)
			if sharded {
				return errors.New("export: " + whyWhole + ", so its shards may not add up")
			}
		default:
			t.plainPlan = true
		}
	}
	if !t.plainPlan && !t.only && len(t.leftOut) > 0 {
		return refusef("cannot exclude %s, which is read through its parent: %s", t.leftOut[0].name, whyWhole)
	}
	if t.readable && !t.IsQuery() && (t.plainPlan || t.hasNamesake) {
		t.serverStart = s.settings["server"]
	}

	// Shards are given the same role and settings, but each has its own now().
	if !sharded || t.dependsOn == onClock {
		whyWhole = cmp.Or(whyWhole, t.whyLeaderOnly)
	}
	whyWhole = cmp.Or(whyWhole, whyNoHelpers)
	t.ranges = oneRange(t.spec)
	switch {
	case t.groups != nil:
		t.ranges.total = int64(len(t.groups))
	case !s.wantsSplit(t):
	case whyWhole != "":
		t.Serial = whyWhole
	default:
		t.ranges, t.Serial = s.split(t)
	}
	t.Tasks = cmp.Or(s.opts.Parts, int(max(1, t.ranges.count())))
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
			s.note(t.Name + " has children in other schemas, whose rows are not exported")
		}
	}
}

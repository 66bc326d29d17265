package tablescan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// whyLeaderOnly returns why another connection might not get the leader's rows of a table, or "".
func (s *Scan) whyLeaderOnly(t *Table) string {
	switch {
	case t.dependsOn == onClock:
		return "the rows of " + t.Name + " may depend on now() or its like, which differs between connections"
	case t.dependsOn == onSession && !s.opts.AlikeConnections:
		return "the rows of " + t.Name + " depend on a policy, a view or a function, which may read what differs between a pool's connections"
	}
	return ""
}

// planHelpers decides how many helpers to start, and exports the snapshot for them.
func (s *Scan) planHelpers(ctx context.Context, whyNoHelpers string) (err error) {
	var tasks, leaderTasks int64
	why := ""
	for _, t := range s.Tables {
		count := max(1, min(int64(t.Tasks), t.ranges.count(), t.affordableQueries()))
		tasks += count
		if t.whyLeaderOnly != "" {
			leaderTasks += count
			why = cmp.Or(why, t.whyLeaderOnly)
		}
		if slices.ContainsFunc(t.members, func(m *member) bool { return m.temporary }) {
			whyNoHelpers = t.Name + " is or includes a temporary table, which only one connection can read"
		}
	}
	wanted := int(min(int64(max(1, s.opts.Jobs)), tasks))
	jobs := int(min(int64(wanted), 1+tasks-leaderTasks))

	switch most, locksEach := s.jobsThatLocksAllow(); {
	case whyNoHelpers != "":
		jobs = 1
		why = whyNoHelpers
	case most < jobs:
		jobs = most
		why = fmt.Sprintf("each needs %d locks, and more could exhaust the server's max_locks_per_transaction", locksEach)
	}
	if jobs < wanted {
		s.noteFewerConnections(jobs, wanted, why)
	}
	s.helpers = jobs - 1
	if s.helpers > 0 {
		s.snapshotID, err = s.leader.exportSnapshot(ctx)
	}
	return err
}

// UsesOneConnection reports whether the tables are read one after another.
func (s *Scan) UsesOneConnection() bool { return s.helpers == 0 }

// jobsThatLocksAllow returns how many connections can read the split tables at once, and how many locks each needs.
//
// All sessions share one table of locks, and each query through a table locks all its partitions and their indexes.
// The server has room for twice as many holders as locks, so this leaves half for other sessions.
func (s *Scan) jobsThatLocksAllow() (jobs, locksEach int) {
	for _, t := range s.Tables {
		if t.ranges.count() > 1 {
			locksEach = max(locksEach, t.locks)
		}
	}
	perSession, _ := strconv.Atoi(s.settings["max_locks_per_transaction"]) // the server sends digits
	sessions, _ := strconv.Atoi(s.settings["max_connections"])
	if locksEach <= perSession {
		return math.MaxInt, locksEach
	}
	return max(1, perSession*sessions/locksEach), locksEach
}

func (s *Scan) noteFewerConnections(got, wanted int, why string) {
	s.note(fmt.Sprintf("only %d of %d connections took part: %s", got, wanted, why))
}

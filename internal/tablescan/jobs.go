package tablescan

import (
	"context"
	"fmt"
	"slices"
	"strconv"
)

// planHelpers decides how many helpers to start, and exports the snapshot for them.
func (s *Scan) planHelpers(ctx context.Context, whyAlone string) (err error) {
	var tasks int64
	mostLocks := 0
	for _, t := range s.Tables {
		tasks += max(1, min(int64(t.Tasks), t.ranges.count(), t.affordableQueries()))
		if t.ranges.count() > 1 {
			mostLocks = max(mostLocks, t.locks())
		}
		if slices.ContainsFunc(t.members, func(m *member) bool { return m.temporary }) {
			whyAlone = t.Name + " is or includes a temporary table, which only one connection can read"
		}
	}
	wanted := int(min(int64(max(1, s.opts.Jobs)), tasks))
	jobs, why := wanted, whyAlone

	// All sessions share one table of locks, and each query through a table locks all its partitions and their
	// indexes. The server has room for twice as many holders as locks, so this leaves half for other sessions.
	perSession, _ := strconv.Atoi(s.session["max_locks_per_transaction"])
	sessions, _ := strconv.Atoi(s.session["max_connections"])
	if why != "" {
		jobs = 1
	} else if mostLocks > perSession {
		jobs = min(jobs, max(1, perSession*sessions/mostLocks))
		why = fmt.Sprintf("each needs %d locks, and more could exhaust the server's max_locks_per_transaction", mostLocks)
	}
	if jobs < wanted {
		s.notices = append(s.notices, fewerConnections(jobs, wanted, why))
	}
	if s.helpers = jobs - 1; s.helpers > 0 {
		s.snapshot, err = s.leader.exportSnapshot(ctx)
	}
	return err
}

func fewerConnections(got, wanted int, why string) string {
	return fmt.Sprintf("only %d of %d connections took part: %s", got, wanted, why)
}

package tablescan

import "sync/atomic"

// IsTiny reports whether the table is an ordinary one of a few hundred rows at most.
func (t *Table) IsTiny() bool { return t.kind == ordinaryTable && !t.IsQuery() && t.pages <= 4 }

// IsLarge reports whether the table has 16 MB or more.
func (t *Table) IsLarge() bool { return t.pages >= 2048 }

// weight returns the share of the work that one of the table's ranges stands for, in pages.
func (t *Table) weight() int64 { return max(1, t.pages/t.ranges.total) }

// ExpectedRows returns the planner's estimate of the rows, or 0 if the share of the pages that are done is the better
// measure of progress. That is so if a table is split, filtered or has no estimate.
func (s *Scan) ExpectedRows() (rows float64) {
	for _, t := range s.Tables {
		if t.ranges.pages > 0 || t.ranges.count() == 0 || t.spec.Where != "" || t.IsQuery() {
			return 0
		}
		for _, m := range t.members {
			if m.rows < 0 && m.pages > 0 && len(s.Tables) > 1 {
				return 0
			}
			rows += max(0, m.rows)
		}
	}
	return rows
}

// progress returns the function that tells report of each range that has been read. It is safe for concurrent use.
func (s *Scan) progress(report func(fraction float64)) func(*Table) {
	var total int64
	for _, t := range s.Tables {
		total += t.weight() * t.ranges.count()
	}
	// One query's end says nothing that its rows have not.
	if s.ExpectedRows() > 0 || len(s.Tables) == 1 && s.Tables[0].ranges.total == 1 {
		return func(*Table) {}
	}
	var done atomic.Int64
	return func(t *Table) { report(float64(done.Add(t.weight())) / float64(total)) }
}

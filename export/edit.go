package export

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// This file is the middle of an export that has an Edit or a Limit: it takes the source's batches apart into Rows, and
// decides which of them go on.

// SkipRow is what [Options.Edit] returns to leave a row out.
var SkipRow = errors.New("export: skip this row") //nolint:revive,staticcheck // it is named like fs.SkipDir, and is no failure

// errLimitReached ends the reading at the first row that the limit leaves out.
var errLimitReached = errors.New("export: the limit has been reached")

// A tally counts the rows of one query or table. The connections that read a table share it.
type tally struct {
	limit   int64        // 0 for none
	read    atomic.Int64 // rows that have come from the source
	checked atomic.Int64 // rows whose text has been checked for UTF-8
	offered atomic.Int64 // rows that Edit has not skipped; counted only if there is a limit
}

// tallyOf returns the tally of the table with this name, or of the job's one query.
func (j *job) tallyOf(table string) *tally {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tallies == nil {
		j.tallies = map[string]*tally{}
	}
	if j.tallies[table] == nil {
		j.tallies[table] = &tally{limit: j.opts.Limit}
	}
	return j.tallies[table]
}

// admits counts a row, and reports whether it is within the limit.
func (t *tally) admits() bool { return t.limit == 0 || t.offered.Add(1) <= t.limit }

func (t *tally) truncated() bool { return t.offered.Load() > t.limit }

// wanted returns how many more rows to ask for, or 0 for all. One more than the limit shows whether there are more.
func (t *tally) wanted() int64 {
	if t.limit == 0 || t.limit == math.MaxInt64 {
		return 0
	}
	return max(t.limit-t.offered.Load(), 0) + 1
}

// truncated reports whether the limit has left out rows of any table.
func (j *job) truncated() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range j.tallies {
		if t.truncated() {
			return true
		}
	}
	return false
}

// offer gives a row to Edit, and then to take unless it is skipped or past the limit.
func (j *job) offer(row *Row, t *tally, take func(*Row) error) error {
	if j.opts.Edit != nil {
		err := j.opts.Edit(row)
		if errors.Is(err, SkipRow) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := row.failure(); err != nil {
			return err
		}
	}
	if !t.admits() {
		return errLimitReached
	}
	return take(row)
}

// offerRows offers each row of a source in turn, and calls afterBatch before it waits for more.
func (j *job) offerRows(rows source.Rows, row *Row, take func(*Row) error, afterBatch func() error) error {
	t := j.tallyOf(row.table)
	var number int64
	offerOne := func(values [][]byte) error {
		number++
		row.start(number, values)
		return j.offer(row, t, take)
	}
	err := j.eachBatch(row.table, rows, func(batch *column.Batch) error {
		size := int64(batch.Len())
		number = t.read.Add(size) - size
		if err := batch.Each(len(rows.Result().Columns), offerOne); err != nil {
			return err
		}
		return afterBatch()
	})
	if !errors.Is(err, errLimitReached) {
		return err
	}
	if err := source.Stop(rows); err != nil {
		return err
	}
	return afterBatch()
}

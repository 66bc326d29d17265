// Package load reads a feed back: it verifies its files, and loads them into existing tables with COPY FROM.
// Only the command links it.
//
// The manifest's names and values reach the server as parameters or quoted. Every other name in a statement is one
// that the catalog has spelled.
package load

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/session"
)

// Options say what a load may do to its tables.
type Options struct {
	// Truncate empties tables that have rows. Otherwise they are an error.
	Truncate bool
	// Merge inserts the rows whose primary key is new, and updates the others. It does not go with Truncate.
	Merge bool
	// DisableTriggers disables, for the load, the user's triggers that would fire. Otherwise they are an error.
	DisableTriggers bool
	// TargetIsCopy promises that the database is not the one that the feed came from, even if it looks the same.
	TargetIsCopy bool
	// Progress, if set, is called as the files are read, never concurrently.
	Progress func(export.Progress)
}

// A Result says what a load has done.
type Result struct {
	// Database is the target's name.
	Database string
	// Rows and Bytes are those of the files, without compression.
	Rows, Bytes int64
	// Inserted and Updated count the rows that a merge has changed.
	Inserted, Updated int64
}

// A loader is one load under way.
type loader struct {
	*Feed
	ctx     context.Context
	conn    *pgx.Conn
	opts    Options
	dialect dialect
	// ownSettings are the target's, as they were before the load changed them.
	ownSettings session.Settings

	tables      []*table          // in the order of loading, once that is known
	byMember    map[uint32]*table // by the OID of the table and of each of its partitions
	keys        []foreignKey
	unvalidated []unvalidatedConstraint
	sequences   []*sequence
	views       []materializedView // in the order of refreshing
	// overwriteError is set if the target may be the feed's source, and so must lose no row.
	overwriteError error

	// locks has statements that each lock one object, as strongly as any later statement will.
	locks []string
	// prepare has the statements that get the tables ready, and restore those that undo what must not last.
	prepare, restore []string

	meter  meter
	result Result
}

// Check returns the error for a feed that no database could load.
func (f *Feed) Check() error {
	if _, err := f.readDialect(); err != nil {
		return err
	}
	return f.eachFile(f.checkSize)
}

// Load loads the feed in conn's transaction, which must be READ COMMITTED, and which the caller ends.
// After an error, the caller must roll it back.
func (f *Feed) Load(ctx context.Context, conn *pgx.Conn, opts Options) (Result, error) {
	dialect, err := f.readDialect()
	if err != nil {
		return Result{}, err
	}
	l := &loader{Feed: f, ctx: ctx, conn: conn, opts: opts, dialect: dialect}
	l.meter = meter{report: opts.Progress, diskBytes: f.diskBytes()}
	err = inTurn(l.startSession, l.plan, l.takeLocks, l.check, l.write, l.finish)
	return l.result, err
}

// plan reads the catalog, and finds what must be locked. Reading the catalog takes weak locks on partitioned tables.
// They are given back, since two loads that both held one and then asked for a stronger one would deadlock.
func (l *loader) plan() error {
	err := l.thenUndo(func() error {
		return inTurn(l.selectPartitions, l.findTables, l.refuseSource, l.findKeys, l.findUnvalidated,
			l.planOrder, l.planTableLocks, l.planSequences, l.planRefresh)
	})
	if err != nil {
		return err
	}
	return l.qualifyNames()
}

// check makes the checks that need the tables to stay as they are.
func (l *loader) check() error {
	return inTurn(l.planEmptying, l.checkChildren, l.planTriggers, l.planMerge, l.applySettings, l.checkValues)
}

// write puts the rows in, and has the server check them.
func (l *loader) write() error {
	if err := l.exec(l.prepare...); err != nil {
		return err
	}
	writeTable := l.copyTable
	if l.opts.Merge {
		writeTable = l.mergeTable
	}
	for _, t := range l.tables {
		if err := writeTable(t); err != nil {
			return l.explainUnvalidated(err)
		}
	}
	// ALTER TABLE refuses a table whose checks are still pending.
	if err := l.checkDeferred(); err != nil {
		return l.explainUnvalidated(err)
	}
	l.result.Rows = l.meter.Rows
	l.result.Bytes = l.meter.Bytes
	return l.exec(l.restore...)
}

// finish brings up to date what follows from the rows. The sequences come last, since no rollback undoes a change to
// another role's.
func (l *loader) finish() error {
	return inTurn(l.restoreSettings, l.analyzeTables, l.refreshViews, l.setSequences)
}

// inTurn runs the steps until one fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

package tablescan

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
)

// A Scan is some tables, locked and planned under one snapshot.
type Scan struct {
	Tables []*Table
	// Snapshot is for pg_visible_in_snapshot. It and the next three are set if the Options ask for them.
	Snapshot  string
	Database  Database
	Sequences []Sequence
	Types     map[string]string // as TypesQuery returns them

	db     *sql.DB
	opts   Options
	specs  []Spec
	ctx    context.Context // that of all its connections
	cancel context.CancelFunc
	leader *Tx
	// holding says that the snapshot is for other processes, and that no rows are read.
	holding bool
	// oneQuery says that the leader's transaction has no snapshot of its own, since it runs a single query.
	oneQuery bool

	schemaSequences []string // the OIDs of the sequences that the specs select by their schema

	settings   session.Settings // the leader's, from readSettings
	snapshotID string           // what helpers import
	helpers    int
	notices    []string
}

// Open finds and locks the tables, takes or imports the snapshot, and plans the queries. Close must be called.
func Open(ctx context.Context, db *sql.DB, opts Options, specs ...Spec) (*Scan, error) {
	s := &Scan{db: db, opts: opts, specs: specs}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if err := s.open(s.ctx, s.plan); err != nil {
		s.cancel()
		return nil, source.Explain(ctx, err)
	}
	return s, nil
}

// Close gives back the leader's connection, unless Run has.
func (s *Scan) Close() {
	_ = s.leader.Close() // it has only read, so a failure loses nothing
	s.cancel()
}

// Hold locks the tables, and takes a snapshot that other processes can import until the Tx is closed.
func Hold(ctx context.Context, db *sql.DB, specs ...Spec) (tx *Tx, id string, err error) {
	s := &Scan{db: db, specs: specs, holding: true}
	err = s.open(ctx, func(ctx context.Context) error {
		if _, err := s.leader.shareableSnapshot(ctx); err != nil {
			return err
		}
		changes, err := s.findAllChanges(ctx)
		if err != nil {
			return err
		}
		// Each reader decides for itself about new partitions, and about relations that it may not read at all.
		if i := slices.IndexFunc(changes, func(c *change) bool { return !c.newcomer && !c.guessed }); i >= 0 {
			return changes[i]
		}
		id, err = s.leader.exportSnapshot(ctx)
		return err
	})
	return s.leader, id, source.Explain(ctx, err)
}

const maxAttempts = 10

var errStartOver = errors.New("export: the tables keep changing while the export starts")

// open starts the leader's transaction. finish is the last step of an attempt, and must check for changes.
//
// A snapshot from before a TRUNCATE sees neither the old rows nor the new, so the locks should come first. But looking
// the tables up takes the snapshot. So if one turns out to have changed before it was locked, open starts over, and
// this time begins with LOCK TABLE, which takes no snapshot.
func (s *Scan) open(ctx context.Context, finish func(context.Context) error) error {
	conn, err := source.Hold(ctx, s.db)
	if err != nil {
		return err
	}
	imported, first, lockViews := s.opts.Snapshot != "", "", true
	for range maxAttempts {
		level := sql.LevelRepeatableRead
		if s.oneQuery {
			level = sql.LevelReadCommitted
		}
		s.leader, err = begin(ctx, conn, level, TxOptions{Snapshot: s.opts.Snapshot, Settings: s.opts.Settings}, s.preamble()+first)
		next := ""
		if err == nil {
			if next, err = s.find(ctx, lockViews); err == nil {
				err = finish(ctx)
			}
			if err == nil {
				return nil
			}
			_ = s.leader.Rollback() // err is the one to report
		} else if first != "" && source.SQLState(err) == insufficientPrivilege {
			// On a view, LOCK TABLE needs the view's owner to be able to read all the columns of the tables behind it.
			err, lockViews = errStartOver, false
		}
		if first = next; imported || !isPassing(err) {
			break
		}
	}
	conn.Close()
	return explainLockWait(err, imported)
}

// isPassing reports whether an attempt with a newer snapshot may do better.
func isPassing(err error) bool {
	_, inFilter := errors.AsType[*servererror.WhereError](err)
	_, changed := errors.AsType[*change](err)
	return changed || errors.Is(err, errStartOver) || errors.Is(err, errStandbySnapshot) ||
		!inFilter && slices.Contains([]string{undefinedTable, invalidSchemaName, deadlockDetected}, source.SQLState(err))
}

// find looks the tables up, locks them and measures them. It also returns the statements for another attempt to
// begin with.
func (s *Scan) find(ctx context.Context, lockViews bool) (first string, err error) {
	tx := s.leader
	if s.notices = nil; len(s.opts.Settings) > 0 {
		// A statement with parameters takes the snapshot, so the server spells out the settings that LOCK TABLE needs.
		first, err = tx.askValue(ctx, `SELECT pg_catalog.format('SET LOCAL lock_timeout = %L; SET LOCAL statement_timeout = %L; SET LOCAL ROLE %I;',
			pg_catalog.current_setting('lock_timeout'), pg_catalog.current_setting('statement_timeout'), current_user)`)
	}
	if err == nil {
		s.Tables, err = s.findTables(ctx)
	}
	if err != nil {
		return "", err
	}

	// A lone relation that cannot be locked first, and that is not to be split, needs no luck. Under READ COMMITTED
	// its one query takes its own snapshot, with the locks already held.
	t := s.Tables[0]
	oneQuery := !tx.imported && !s.holding && !s.opts.Describe && len(s.specs) == 1 && t.IsNamed() && !t.IsQuery() &&
		len(t.exclusion.matches)+len(s.opts.ExcludeColumns) == 0 && !t.isLockable() && (t.kind != materializedView || !s.wantsSplit(t))
	if oneQuery != s.oneQuery {
		s.oneQuery = oneQuery
		return "", errStartOver
	}
	lockable := slices.DeleteFunc(slices.Clone(s.Tables), func(t *Table) bool {
		return !t.isLockable() && (t.kind != view || !t.readable || !lockViews || oneQuery)
	})
	if len(lockable) > 0 {
		first += "LOCK TABLE " + strings.Join(collect(lockable, (*Table).from), ", ") + " IN ACCESS SHARE MODE;"
	}

	if err := s.readColumns(ctx); err != nil {
		return first, err
	}
	if err := s.checkPrivileges(); err != nil {
		return "", err
	}
	if err := tx.lock(ctx, s.Tables); err != nil {
		return first, err
	}
	return first, s.measure(ctx)
}

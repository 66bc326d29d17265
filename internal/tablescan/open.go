package tablescan

import (
	"context"
	"database/sql"
	"errors"
	"slices"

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

// An attempt is one try at starting the leader's transaction. It passes on to the next what it has learned.
type attempt struct {
	// locks are statements that lock the tables before the snapshot is taken. The first attempt has none.
	locks string
	// skipsViews says that LOCK TABLE has refused a view. It needs the view's owner to be able to read all the columns
	// of the tables behind it.
	skipsViews bool
}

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
	imported := s.opts.Snapshot != ""
	var a attempt
	for range maxAttempts {
		err = s.try(ctx, conn, &a, finish)
		if err == nil {
			return nil
		}
		if imported || !isWorthRetrying(err) {
			break
		}
	}
	conn.Close()
	return explainLockWait(err, imported)
}

// try makes one attempt. If that fails, the connection is left without a transaction.
func (s *Scan) try(ctx context.Context, conn *source.Conn, a *attempt, finish func(context.Context) error) (err error) {
	level := sql.LevelRepeatableRead
	if s.oneQuery {
		level = sql.LevelReadCommitted
	}
	locks := a.locks
	a.locks = ""
	s.leader, err = begin(ctx, conn, level, TxOptions{Snapshot: s.opts.Snapshot, Settings: s.opts.Settings}, s.preamble()+locks)
	if locks != "" && servererror.Code(err) == insufficientPrivilege {
		a.skipsViews = true
		return errStartOver
	}
	if err != nil {
		return err
	}

	s.notices = nil
	err = s.find(ctx, a)
	if err == nil {
		err = finish(ctx)
	}
	if err != nil {
		_ = s.leader.Rollback() // err is the one to report
	}
	return err
}

// isWorthRetrying reports whether an attempt with a newer snapshot may do better.
func isWorthRetrying(err error) bool {
	if _, changed := errors.AsType[*change](err); changed || errors.Is(err, errStartOver) || errors.Is(err, errStandbySnapshot) {
		return true
	}
	if _, inFilter := errors.AsType[*servererror.WhereError](err); inFilter {
		return false
	}
	return slices.Contains([]string{undefinedTable, invalidSchemaName, deadlockDetected}, servererror.Code(err))
}

// find looks the tables up with their columns, locks them, and finds their members. It leaves in the attempt the
// locks for another to begin with.
func (s *Scan) find(ctx context.Context, a *attempt) error {
	lockSettings, err := s.lockSettings(ctx)
	if err != nil {
		return err
	}
	s.Tables, err = s.findTables(ctx)
	if err != nil {
		return err
	}
	if oneQuery := s.needsOneQuery(); oneQuery != s.oneQuery {
		s.oneQuery = oneQuery
		return errStartOver
	}
	a.locks = lockSettings + lockTables(filter(s.Tables, func(t *Table) bool {
		return t.isLockable() || t.kind == view && t.readable && !a.skipsViews && !s.oneQuery
	}))

	if err := s.readColumns(ctx); err != nil {
		return err
	}
	if err := s.checkPrivileges(); err != nil {
		return err
	}
	if err := s.leader.lock(ctx, s.Tables); err != nil {
		return err
	}
	if err := s.findMembers(ctx); err != nil {
		return err
	}
	return s.checkMasks(ctx)
}

// lockSettings returns statements that give LOCK TABLE the role and the timeouts of the user's Settings. Those are
// sent as parameters, and a statement with parameters would take the snapshot. So the server spells them out.
func (s *Scan) lockSettings(ctx context.Context) (string, error) {
	if len(s.opts.Settings) == 0 {
		return "", nil
	}
	return s.leader.askValue(ctx, `SELECT pg_catalog.format('SET LOCAL lock_timeout = %L; SET LOCAL statement_timeout = %L; SET LOCAL ROLE %I;',
		pg_catalog.current_setting('lock_timeout'), pg_catalog.current_setting('statement_timeout'), current_user)`)
}

// needsOneQuery reports whether the Scan is of a lone relation that LOCK TABLE may refuse, such as a view, and that one
// query will read. Under READ COMMITTED that query takes its own snapshot once it holds its locks, so no change can
// come between the two.
func (s *Scan) needsOneQuery() bool {
	if s.leader.imported || s.holding || s.opts.Describe || len(s.specs) > 1 {
		return false
	}
	t := s.Tables[0]
	if !t.IsNamed() || t.IsQuery() || len(t.exclusion.matches) > 0 || len(s.opts.ExcludeColumns) > 0 {
		return false
	}
	isSplit := t.kind == materializedView && s.wantsSplit(t)
	return !t.isLockable() && !isSplit
}

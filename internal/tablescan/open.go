package tablescan

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/source"
)

// A Scan is some tables, locked and planned under one snapshot.
type Scan struct {
	Tables []*Table

	db     *sql.DB
	opts   Options
	ctx    context.Context // that of all its connections
	cancel context.CancelFunc
	leader *Tx
	// oneQuery says that the leader's transaction has no snapshot of its own, since it runs a single query.
	oneQuery bool

	session       session
	extraSettings []string // those in session that the tables' conditions read
	snapshot      string   // the ID that helpers import
	helpers       int
	notices       []string
}

// scanSettings suit a Scan's queries. Page ranges need TID scans, and compiling code for each partition, or for a
// catalog query whose cost is overestimated, takes longer than it saves. The spelling settings are set to the values
// that they have, so that a reload of the server's configuration cannot change them between two queries.
var scanSettings = "SET LOCAL enable_tidscan = on; SET LOCAL jit = off;" +
	"SET LOCAL " + strings.Join(spellingSettings, " FROM CURRENT; SET LOCAL ") + " FROM CURRENT;"

// Open finds and locks the tables, takes or imports the snapshot, and plans the queries. Close must be called.
func Open(ctx context.Context, db *sql.DB, opts Options, specs ...Spec) (*Scan, error) {
	s := &Scan{db: db, opts: opts}
	s.ctx, s.cancel = context.WithCancel(ctx)
	o := &opener{Scan: s, specs: specs, finish: s.plan}
	if err := o.open(s.ctx); err != nil {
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

// Hold locks the named tables, and takes a snapshot that other processes can import until the Tx is closed.
// The end of ctx closes it too.
func Hold(ctx context.Context, db *sql.DB, names []string) (tx *Tx, id string, err error) {
	s := &Scan{db: db}
	o := &opener{Scan: s, holding: true}
	for _, name := range names {
		o.specs = append(o.specs, Spec{Name: name})
	}
	o.finish = func(ctx context.Context) error {
		if err := s.leader.checkShareable(ctx); err != nil {
			return err
		}
		changes, err := s.leader.findAllChanges(ctx, s.Tables)
		if err != nil {
			return err
		}
		// Each reader decides for itself about new partitions, and about relations that it may not read at all.
		if i := slices.IndexFunc(changes, func(c *change) bool { return !c.newcomer && !c.guessed }); i >= 0 {
			return changes[i]
		}
		id, err = s.leader.exportSnapshot(ctx)
		return err
	}
	if err := o.open(ctx); err != nil {
		return nil, "", source.Explain(ctx, err)
	}
	// sql.Tx rolls back by itself when its context ends, but the connection must be given back too.
	closeCtx, closeNow := context.WithCancel(ctx)
	s.leader.afterClose = closeNow
	context.AfterFunc(closeCtx, func() { _ = s.leader.Close() }) // the owner's Close reports any error
	return s.leader, id, nil
}

// An opener starts the leader's transaction.
//
// A snapshot from before a TRUNCATE sees neither the old rows nor the new, so the locks should come first. LOCK TABLE
// takes no snapshot, but it refuses some relations, and the tables must be looked up before it. So the opener locks
// what it can, takes the snapshot, looks the tables up again, and starts over if one has changed in between.
type opener struct {
	*Scan
	specs   []Spec
	holding bool // the snapshot is for other processes
	// finish is the last step of an attempt. It must check for changes.
	finish func(context.Context) error

	conn *source.Conn
	// skipViews is set once LOCK TABLE has been refused. On a view it needs the view's owner to be able to read all
	// the columns of the tables behind it.
	skipViews bool
}

const maxAttempts = 10

func (o *opener) open(ctx context.Context) (err error) {
	if o.conn, err = source.Hold(ctx, o.db); err != nil {
		return err
	}
	imported := o.opts.Snapshot != ""
	for range maxAttempts {
		first := ""
		if !imported {
			if first, err = o.firstLocks(ctx); err != nil {
				break
			}
		}
		if err = o.attempt(ctx, first); err == nil {
			return nil
		}
		if imported || !o.shouldRetry(err) {
			break
		}
	}
	o.conn.Close()
	return explainLockWait(err, imported)
}

func (o *opener) shouldRetry(err error) bool {
	if _, ok := errors.AsType[*WhereError](err); ok {
		return false
	}
	switch source.SQLState(err) {
	case undefinedTable, invalidSchemaName, deadlockDetected:
		return true
	case insufficientPrivilege:
		retry := !o.skipViews
		o.skipViews = true
		return retry
	}
	_, changed := errors.AsType[*change](err)
	return changed || errors.Is(err, errNoTable) || errors.Is(err, errStandbySnapshot)
}

func (o *opener) attempt(ctx context.Context, first string) (err error) {
	level := sql.LevelRepeatableRead
	if o.oneQuery {
		level = sql.LevelReadCommitted
	}
	tx, err := begin(ctx, o.conn, level, TxOptions{Snapshot: o.opts.Snapshot, Settings: o.opts.Settings}, scanSettings+first)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = tx.Rollback() // err is the one to report
		}
	}()
	o.leader = tx
	if o.Tables, err = findTables(ctx, source.Of(tx.Tx), o.specs); err != nil {
		return err
	}
	if err := tx.lock(ctx, o.Tables); err != nil {
		return err
	}
	if err := tx.measure(ctx, o.Tables); err != nil {
		return err
	}
	o.Tables = dropRepeats(o.Tables)
	return o.finish(ctx)
}

// firstLocks looks the tables up, and returns the statements that lock them before the snapshot is taken.
func (o *opener) firstLocks(ctx context.Context) (string, error) {
	var statements strings.Builder
	src := source.Of(o.conn)
	if len(o.opts.Settings) > 0 {
		tx, err := begin(ctx, o.conn, sql.LevelReadCommitted, TxOptions{Settings: o.opts.Settings}, "")
		if err != nil {
			return "", err
		}
		defer tx.Rollback()
		src = source.Of(tx.Tx)
		// A statement with parameters takes the snapshot, so the server spells out the settings that LOCK TABLE needs.
		query := `SELECT pg_catalog.format('SET LOCAL lock_timeout = %L; SET LOCAL statement_timeout = %L;',
			pg_catalog.current_setting('lock_timeout'), pg_catalog.current_setting('statement_timeout'))`
		if slices.ContainsFunc(slices.Collect(maps.Keys(o.opts.Settings)), isRoleSetting) {
			query += ` || pg_catalog.format('SET LOCAL ROLE %I;', current_user)`
		}
		set, err := tx.askValue(ctx, query)
		if err != nil {
			return "", err
		}
		statements.WriteString(set)
	}
	tables, err := findTables(ctx, src, o.specs)
	if err != nil {
		return "", err
	}

	// A lone relation that LOCK TABLE refuses, and that is not to be split, needs no second attempt. Under READ
	// COMMITTED its one query takes its own snapshot, with the locks already held.
	t := tables[0]
	o.oneQuery = !o.holding && len(o.specs) == 1 && t.IsNamed() && len(t.excluded) == 0 && !t.isLockable() &&
		(t.kind != materializedView || !o.wantsSplit(t))
	if o.oneQuery {
		return statements.String() + t.lockStatement(), nil
	}
	for _, t := range tables {
		if t.isLockable() || t.kind == view && t.readable && !o.skipViews {
			statements.WriteString("LOCK TABLE " + t.from() + " IN ACCESS SHARE MODE;")
		}
	}
	return statements.String(), nil
}

package tablescan

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// TxOptions say how to begin a transaction. The zero value is a read-only one at the default isolation level.
type TxOptions struct {
	// Snapshot is the ID of a snapshot to import.
	Snapshot string
	// Settings are set until the transaction ends.
	Settings  map[string]string
	ReadWrite bool
	// Modes, if set, are SQL for SET TRANSACTION.
	Modes string
}

// A Tx is a transaction on a connection of its own. When its context ends, all calls on it return soon.
type Tx struct {
	*sql.Tx
	ctx      context.Context // whose end rolls it back
	conn     *source.Conn
	imported bool
	// seesLocks is whether the role may read pg_locks, once canReadLocks has asked.
	seesLocks string

	closing  sync.Once
	closeErr error
}

// Begin starts a transaction that no idle or transaction timeout will end. Without a Snapshot or Settings it runs no
// query, so that SET TRANSACTION still works in it.
func Begin(ctx context.Context, db *sql.DB, opts TxOptions) (*Tx, error) {
	conn, err := source.Hold(ctx, db)
	if err != nil {
		return nil, source.Explain(ctx, err)
	}
	level := sql.LevelDefault
	if opts.Snapshot != "" {
		level = sql.LevelRepeatableRead
	}
	tx, err := begin(ctx, conn, level, opts, "")
	if err != nil {
		conn.Close()
		return nil, source.Explain(ctx, err)
	}
	return tx, nil
}

// Close rolls the transaction back unless it has ended, and gives its connection back. It may be called again.
func (tx *Tx) Close() error {
	tx.closing.Do(func() {
		if err := tx.Rollback(); !errors.Is(err, sql.ErrTxDone) && tx.ctx.Err() == nil {
			tx.closeErr = err
		}
		tx.conn.Close()
	})
	return tx.closeErr
}

// Ping returns an error if the transaction has been lost.
func (tx *Tx) Ping(ctx context.Context) error {
	_, err := tx.ask(ctx, "SHOW server_version_num")
	return err
}

// begin starts a transaction on conn, and runs the statements in first before any snapshot is taken.
func begin(ctx context.Context, conn *source.Conn, level sql.IsolationLevel, opts TxOptions, first string) (*Tx, error) {
	inner, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: level, ReadOnly: !opts.ReadWrite})
	if err != nil {
		return nil, err
	}
	return setUp(ctx, conn, inner, opts, first)
}

// setUp is the rest of begin, after BEGIN itself. If it fails, it rolls the transaction back.
func setUp(ctx context.Context, conn *source.Conn, inner *sql.Tx, opts TxOptions, first string) (*Tx, error) {
	tx := &Tx{Tx: inner, ctx: ctx, conn: conn, imported: opts.Snapshot != ""}
	if opts.Modes != "" {
		first += "SET TRANSACTION " + opts.Modes
	}
	err := tx.liftTimeouts(ctx, first)
	if err == nil && tx.imported {
		err = tx.importSnapshot(ctx, opts.Snapshot)
	}
	if err == nil {
		err = tx.set(ctx, opts.Settings)
	}
	if err != nil {
		_ = tx.Rollback() // err is the one to report
		return nil, err
	}
	return tx, nil
}

// liftTimeouts turns off the limits that are meant for forgotten transactions, and then runs more statements.
// Ours is idle while it only holds a snapshot, or while the output is slow.
func (tx *Tx) liftTimeouts(ctx context.Context, more string) error {
	version, err := tx.askValue(ctx, "SHOW server_version_num") // unlike SELECT, SHOW takes no snapshot
	if err != nil {
		return err
	}
	statements := "SET LOCAL idle_in_transaction_session_timeout = 0;"
	if number, _ := strconv.Atoi(version); number >= 170000 {
		statements += "SET LOCAL transaction_timeout = 0;"
	}
	return tx.exec(ctx, statements+more)
}

func (tx *Tx) importSnapshot(ctx context.Context, id string) error {
	// An ALTER TABLE that waits for the snapshot's holder blocks us, while the holder waits for us to finish.
	// The server cannot see that deadlock, so our wait has a limit.
	err := tx.exec(ctx, "SET TRANSACTION SNAPSHOT "+sqlscan.QuoteLiteral(id)+"; SET LOCAL lock_timeout = '2s'")
	if state := servererror.Code(err); state == invalidParameterValue || state == undefinedObject {
		return fmt.Errorf("export: snapshot %s is not held on this server, or no longer: %w", id, err)
	}
	if err != nil {
		return err
	}
	_, err = tx.shareableSnapshot(ctx)
	return err
}

const standbyReason = "a standby's snapshot cannot be shared safely if it is taken during recovery, " +
	"while a transaction that has written is open on the primary"

var errStandbySnapshot = errors.New("export: " + standbyReason)

// shareableSnapshot returns the snapshot's text. Unless it is sure to survive export and import, the error is
// errStandbySnapshot, and the text covers only the transactions from before all that were running.
//
// A standby's snapshot loses its list of running transactions on the way, if one of them has more than 64
// subtransactions. A connection that reads under it gets wrong rows, and sets hint bits that mislead all later
// readers. SQL cannot tell whether that has happened, so only a snapshot with nothing to list will do, and this
// query reads no table. A snapshot from before a promotion shows itself by a list that is empty but should not be.
func (tx *Tx) shareableSnapshot(ctx context.Context) (string, error) {
	text, err := tx.askValue(ctx, "SELECT pg_catalog.pg_current_snapshot()")
	if err != nil {
		return "", err
	}
	xmin, rest, _ := strings.Cut(text, ":")
	xmax, running, _ := strings.Cut(rest, ":") // a standby always prints the list as empty
	if xmin == xmax || running != "" {
		return text, nil
	}
	// This is a query of its own, since hosted servers may refuse the functions on the WAL.
	safe, err := tx.askValue(ctx, "SELECT NOT pg_catalog.pg_is_in_recovery() AND pg_catalog.pg_last_wal_replay_lsn() IS NULL")
	if err == nil && safe != "t" {
		return xmin + ":" + xmin + ":", errStandbySnapshot
	}
	return text, err
}

func (tx *Tx) exportSnapshot(ctx context.Context) (id string, err error) {
	return tx.askValue(ctx, "SELECT pg_catalog.pg_export_snapshot()")
}

// explainLockWait adds the cause to the error for a lock that a transaction with an imported snapshot did not get.
func explainLockWait(err error, imported bool) error {
	if imported && servererror.Code(err) == lockNotAvailable {
		return fmt.Errorf("export: a statement such as ALTER TABLE is waiting for the table, and keeps new readers out: %w", err)
	}
	return err
}

// exec runs statements that have no parameters. Both drivers send those in one round trip, and prepare nothing.
func (tx *Tx) exec(ctx context.Context, statements string) error {
	_, err := tx.ExecContext(ctx, statements)
	return err
}

func (tx *Tx) ask(ctx context.Context, query string, args ...any) ([][]string, error) {
	return source.Ask(ctx, source.Of(tx.Tx), query, args...)
}

// askValue is for a query that gives one row of one column.
func (tx *Tx) askValue(ctx context.Context, query string) (string, error) {
	rows, err := tx.ask(ctx, query)
	if err != nil {
		return "", err
	}
	if len(rows) != 1 || len(rows[0]) != 1 {
		return "", fmt.Errorf("export: the server did not give one value for %s", query)
	}
	return rows[0][0], nil
}

// The server's error codes that this package acts on.
const (
	featureNotSupported      = "0A000"
	invalidRegularExpression = "2201B"
	invalidParameterValue    = "22023"
	invalidText              = "22P02"
	invalidSchemaName        = "3F000"
	deadlockDetected         = "40P01"
	insufficientPrivilege    = "42501"
	syntaxError              = "42601"
	invalidName              = "42602"
	undefinedObject          = "42704"
	undefinedTable           = "42P01"
	lockNotAvailable         = "55P03"
)

package export

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

// A Snapshot is one instant of a database, held open so that other processes can export it.
type Snapshot struct {
	id string
	tx *sql.Tx
}

// HoldSnapshot fixes the present instant, and locks the named tables against TRUNCATE, ALTER and DROP, which would
// take its rows away. Reads and writes go on. Names are read as in [TableSpec].
//
// The snapshot takes one connection until Close or the end of ctx. Meanwhile VACUUM cannot remove rows that are
// deleted, so close it soon after the last shard has started.
func HoldSnapshot(ctx context.Context, db *sql.DB, tables ...string) (*Snapshot, error) {
	if len(tables) == 0 {
		return nil, errors.New("export: no table is named")
	}
	relations := make([]relation, len(tables))
	for i, name := range tables {
		var err error
		if relations[i], err = findTable(ctx, db, name); err != nil {
			return nil, err
		}
	}
	tx, err := beginAt(ctx, db, sql.LevelRepeatableRead, "", relations...)
	if err != nil {
		return nil, err
	}
	id, err := exportSnapshot(ctx, tx)
	if err != nil {
		_ = tx.Rollback() // err is the one to report
		return nil, err
	}
	return &Snapshot{id, tx}, nil
}

// ID returns the value for [TableSpec.Snapshot].
func (s *Snapshot) ID() string { return s.id }

// Ping returns an error if the snapshot has been lost. It also keeps a firewall from dropping the idle connection.
func (s *Snapshot) Ping(ctx context.Context) error {
	_, err := s.tx.ExecContext(ctx, "SELECT")
	return err
}

// Close lets the snapshot and the locks go. Exports that have started are not affected.
func (s *Snapshot) Close() error {
	if err := s.tx.Rollback(); !errors.Is(err, sql.ErrTxDone) {
		return err
	}
	return nil
}

func exportSnapshot(ctx context.Context, tx *sql.Tx) (id string, err error) {
	err = tx.QueryRowContext(ctx, "SELECT pg_catalog.pg_export_snapshot()").Scan(&id)
	return id, err
}

type beginner interface {
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
}

var errLockQueued = errors.New("export: a statement such as ALTER TABLE is waiting for the table, and keeps new readers out")

// beginAt starts a read-only transaction with the tables locked. It sees the given snapshot, or a new one for "".
func beginAt(ctx context.Context, db beginner, level sql.IsolationLevel, snapshot string, tables ...relation) (*sql.Tx, error) {
	// It is idle while it only holds the snapshot, or while the output is slow.
	setup, touch := "SET LOCAL idle_in_transaction_session_timeout = 0;", ""
	for _, t := range tables {
		touch += "SELECT FROM " + t.name + " LIMIT 0;" // locks what LOCK TABLE cannot
		if snapshot == "" && t.readable && (t.kind == "r" || t.kind == "p" || t.kind == "v" && level == sql.LevelRepeatableRead) {
			// LOCK TABLE takes no snapshot, so a TRUNCATE or rewrite that it waits for is wholly before ours.
			setup += "LOCK TABLE " + t.name + " IN ACCESS SHARE MODE;"
		}
	}
	if snapshot != "" {
		// Whoever waits for the snapshot's holder blocks us, while the holder waits for us. The server cannot see
		// that deadlock, so the wait is bounded.
		setup += "SET TRANSACTION SNAPSHOT " + sqlscan.QuoteLiteral(snapshot) + "; SET LOCAL lock_timeout = '2s';"
		touch += "SET LOCAL lock_timeout TO DEFAULT"
	}

	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: level, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	if _, err = tx.ExecContext(ctx, setup+touch); err == nil {
		return tx, nil
	}
	_ = tx.Rollback() // err is the one to report
	switch state := source.SQLState(err); {
	case snapshot != "" && state == "55P03":
		return nil, fmt.Errorf("%w: %w", errLockQueued, err)
	case snapshot != "" && (state == "22023" || state == "42704"):
		return nil, fmt.Errorf("export: snapshot %s is not held on this server, or no longer: %w", snapshot, err)
	}
	return nil, err
}

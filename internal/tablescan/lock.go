package tablescan

import (
	"context"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/source"
)

// isLockable reports whether LOCK TABLE is sure to accept the table.
func (t *Table) isLockable() bool {
	return t.readable && (t.kind == ordinaryTable || t.kind == partitionedTable)
}

// lockStatement locks the table and what is read through it. A query does that too, but it also locks each index,
// and the server has room for only so many locks.
func (t *Table) lockStatement() string {
	if t.isLockable() {
		return "LOCK TABLE " + t.from() + " IN ACCESS SHARE MODE;"
	}
	return "SELECT FROM " + t.from() + " LIMIT 0;"
}

// lock locks the tables by name. Only a check for changes can tell that the names still meant these tables.
func (tx *Tx) lock(ctx context.Context, tables []*Table) error {
	var statements strings.Builder
	for _, t := range tables {
		statements.WriteString(t.lockStatement())
	}
	err := tx.exec(ctx, statements.String())
	if state := source.SQLState(err); state == undefinedTable || state == invalidSchemaName {
		return fmt.Errorf("export: a table has been dropped or renamed since the snapshot: %w", err)
	}
	return err
}

// briefly runs do, and then gives up the locks that it took.
func (tx *Tx) briefly(ctx context.Context, do func() error) error {
	if err := tx.exec(ctx, "SAVEPOINT brief"); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return tx.exec(ctx, "ROLLBACK TO brief; RELEASE brief")
}

// canReadLocks reports whether the role may read pg_locks, which a hardened server keeps from ordinary roles.
func (tx *Tx) canReadLocks(ctx context.Context) (bool, error) {
	if tx.seesLocks == nil {
		allowed, err := tx.askValue(ctx, `SELECT pg_catalog.has_table_privilege('pg_catalog.pg_locks', 'SELECT')
			AND pg_catalog.has_function_privilege('pg_catalog.pg_lock_status()', 'EXECUTE')`)
		if err != nil {
			return false, err
		}
		tx.seesLocks = new(allowed == "t")
	}
	return *tx.seesLocks, nil
}

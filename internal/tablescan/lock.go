package tablescan

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/servererror"
)

// isLockable reports whether LOCK TABLE is sure to accept the table.
func (t *Table) isLockable() bool {
	return t.readable && (t.kind == ordinaryTable || t.kind == partitionedTable)
}

// lockTables returns the statement that locks the tables with their partitions and children, or "" for no tables.
// It takes no snapshot.
func lockTables(tables []*Table) string {
	if len(tables) == 0 {
		return ""
	}
	return "LOCK TABLE " + strings.Join(collect(tables, (*Table).from), ", ") + " IN ACCESS SHARE MODE;"
}

// lockStatements lock the tables and what is read through them. A SELECT does that too, but it also locks each index,
// and the server has room for only so many locks. A named query takes its locks when it is described.
func lockStatements(tables []*Table) string {
	var statements strings.Builder
	statements.WriteString(lockTables(filter(tables, (*Table).isLockable)))
	for _, t := range tables {
		if !t.isLockable() && !t.IsQuery() {
			statements.WriteString("SELECT FROM " + t.from() + " LIMIT 0;")
		}
	}
	return statements.String()
}

// lock locks the tables by name. Only a check for changes can tell that the names still meant these tables.
func (tx *Tx) lock(ctx context.Context, tables []*Table) error {
	err := tx.exec(ctx, lockStatements(tables))
	if state := servererror.Code(err); state == undefinedTable || state == invalidSchemaName {
		return fmt.Errorf("export: a table has been dropped or renamed since the snapshot: %w", err)
	}
	return err
}

// briefly runs do, and then gives up the locks that it took. The transaction survives an error from the server.
func (tx *Tx) briefly(ctx context.Context, do func() error) error {
	err := tx.exec(ctx, "SAVEPOINT brief")
	if err == nil {
		err = do()
	}
	if err != nil && servererror.Code(err) == "" {
		return err
	}
	return cmp.Or(err, tx.exec(ctx, "ROLLBACK TO brief; RELEASE brief"))
}

// askBriefly is ask, but keeps no lock that the query takes.
func (tx *Tx) askBriefly(ctx context.Context, query string, args ...any) (rows [][]string, err error) {
	err = tx.briefly(ctx, func() error {
		rows, err = tx.ask(ctx, query, args...)
		return err
	})
	return rows, err
}

// askIfAllowed returns the first value of a query that the export can do without. That is "" if there is no row, or if
// the server refuses the query.
func (tx *Tx) askIfAllowed(ctx context.Context, query string) (string, error) {
	rows, err := tx.askBriefly(ctx, query)
	if err != nil && (servererror.Code(err) == "" || ctx.Err() != nil) {
		return "", err
	}
	if len(rows) == 0 {
		return "", nil
	}
	return rows[0][0], nil
}

// canReadLocks reports whether the role may read pg_locks, which a hardened server keeps from ordinary roles.
func (tx *Tx) canReadLocks(ctx context.Context) (_ bool, err error) {
	if tx.seesLocks == "" {
		tx.seesLocks, err = tx.askValue(ctx, `SELECT pg_catalog.has_table_privilege('pg_catalog.pg_locks', 'SELECT')
			AND pg_catalog.has_function_privilege('pg_catalog.pg_lock_status()', 'EXECUTE')`)
	}
	return tx.seesLocks == "t", err
}

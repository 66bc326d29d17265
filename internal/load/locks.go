package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// lockClass sets a load's advisory locks apart from an application's. It spells "pgtx".
const lockClass = 0x70677478

// planTableLocks keeps other writers out. Otherwise two loads could both find a table empty.
//
// Each table gets at once the strongest lock that the load will need. Raising a lock later would deadlock with a
// transaction that has read the table, and then waits to write it.
func (l *loader) planTableLocks() error {
	byName := slices.SortedFunc(slices.Values(l.tables), func(a, b *table) int { return strings.Compare(a.Name, b.Name) })
	for _, t := range byName {
		if !t.MayLock {
			// A role that may only insert can keep out no more than other loads.
			l.locks = append(l.locks, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d, %d)", lockClass, int32(t.OID)))
			continue
		}
		mode := "SHARE ROW EXCLUSIVE"
		switch {
		case l.opts.Truncate || t.altersKey:
			mode = "ACCESS EXCLUSIVE"
		case l.opts.Merge:
			mode = "EXCLUSIVE" // which also keeps out SELECT FOR UPDATE, whose rows the merge would wait for
		}
		l.locks = append(l.locks, fmt.Sprintf("LOCK TABLE %s IN %s MODE", t.own(), mode))
	}
	return nil
}

const (
	lockNotAvailable = "55P03"
	lockAttempts     = 30
)

// takeLocks takes all the locks without ever waiting long for one while it holds another. An application takes its
// own in any order, and the server would end a deadlock by failing the application's transaction. So if a lock is
// busy, the load gives the others back before the server looks for a deadlock, and starts again with the busy one.
func (l *loader) takeLocks() error {
	patience, err := ask[int](l, "SELECT greatest(1, extract(epoch FROM current_setting('deadlock_timeout')::interval) * 1000 / 4)::int")
	if err != nil {
		return err
	}
	busy := "SELECT" // at first there is no lock to wait for
	for range lockAttempts {
		waiting := []string{"SAVEPOINT locking", busy}
		statements := slices.Concat(
			waiting,
			[]string{fmt.Sprint("SET LOCAL lock_timeout = ", patience)},
			l.locks,
			[]string{"SET LOCAL lock_timeout = " + sqlscan.QuoteLiteral(l.ownSettings["lock_timeout"]), "RELEASE locking"},
		)
		results, err := l.execAll(statements)
		if err == nil {
			return nil
		}
		failed := 0
		for failed < len(results) && results[failed].Err == nil {
			failed++
		}
		server, fromServer := errors.AsType[*pgconn.PgError](err)
		if !fromServer || server.Code != lockNotAvailable || failed < len(waiting) {
			return fmt.Errorf("cannot lock the tables: %w", err)
		}
		busy = statements[failed]
		if err := l.exec("ROLLBACK TO locking", "RELEASE locking"); err != nil {
			return err
		}
	}
	return fmt.Errorf("the tables are too busy to be locked all at once: in %d attempts, the last statement to wait was %s", lockAttempts, busy)
}

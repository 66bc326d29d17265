package tablescan

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A helper is a worker on a connection other than the leader's. Until it has claimed a Task, nothing that goes wrong
// for it is an error: the others do its share.
type helper struct {
	worker
	whyAbsent error // what has kept it from a Task, if the user should know
}

const (
	// joinGrace is how long a connected helper may go on starting when it is no longer needed. To interrupt it costs
	// the pool a connection.
	joinGrace = 200 * time.Millisecond
	// A helper that comes too late for a short export is no news, since a busy machine can hold it up too. Only a
	// longWait, for a connection or for the answer to BEGIN, is taken as the sign of a limit.
	longWait = time.Second
)

var (
	errNoConnection = errors.New("no other connection was to be had in time")
	errPoolerFull   = errors.New("another connection could not start its transaction in time, as behind a pooler whose pool is full")
)

func (h *helper) help() error {
	ctx, cancel := context.WithCancel(h.ctx)
	defer cancel()
	if !h.join(ctx, cancel) {
		return nil
	}
	defer h.tx.Close()
	for _, b := range h.batches {
		if b.leaderOnly || b.isClaimed() {
			continue
		}
		locked := false
		err := h.tx.briefly(ctx, func() error {
			if err := h.tryLock(ctx, b.tables); err != nil {
				return err
			}
			locked = true
			return h.work(ctx, b)
		})
		if locked && err != nil {
			return err
		}
		h.whyAbsent = cmp.Or(h.whyAbsent, err)
	}
	return nil
}

// join starts the helper's transaction, and reports whether it has. It gives up, by cancel, once it is not needed.
func (h *helper) join(ctx context.Context, cancel context.CancelFunc) bool {
	conn, ok := h.connect(ctx, cancel)
	if !ok {
		return false
	}

	// A pooler accepts any number of clients, and makes them wait for their first statement.
	connected := time.Now()
	var begun atomic.Bool
	heldByPooler := make(chan bool, 1)
	stop := context.AfterFunc(h.drained, func() {
		heldByPooler <- !begun.Load() && time.Since(connected) > longWait
		time.AfterFunc(joinGrace, cancel)
	})
	inner, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	begun.Store(true)
	if err == nil {
		h.tx, err = setUp(ctx, conn, inner, TxOptions{Snapshot: h.snapshotID, Settings: h.opts.Settings}, h.preamble())
	}
	if err == nil {
		err = h.tx.checkSame(ctx, h.settings)
	}

	stillNeeded := stop()
	switch {
	case stillNeeded && err == nil:
		return true
	case stillNeeded:
		h.whyAbsent = err
	case <-heldByPooler:
		h.whyAbsent = errPoolerFull
	}
	if h.tx != nil {
		_ = h.tx.Rollback() // it has read nothing
	}
	conn.Close()
	return false
}

// connect takes a connection from the pool. It gives up, by cancel, once the helper is not needed.
func (h *helper) connect(ctx context.Context, cancel context.CancelFunc) (conn *source.Conn, ok bool) {
	started := time.Now()
	waits := h.db.Stats().WaitCount
	stop := context.AfterFunc(h.drained, cancel)
	conn, err := source.Hold(ctx, h.db)
	stillNeeded := stop()
	if stillNeeded {
		h.whyAbsent = err
	} else if h.db.Stats().WaitCount > waits || time.Since(started) > longWait {
		h.whyAbsent = errNoConnection
	}
	return conn, err == nil
}

// tryLock locks tables, unless a statement such as ALTER TABLE is queued behind the leader's lock. A helper that
// waited behind that would get its lock only when the table had changed.
//
// For other locks it then waits as long as the leader would. That is safe, since the leader never waits for it.
func (h *helper) tryLock(ctx context.Context, tables []*Table) error {
	err := h.tx.exec(ctx, "SET LOCAL lock_timeout = '50ms';"+lockStatements(tables))
	for _, t := range tables {
		if err == nil && t.IsQuery() {
			_, err = h.tx.ask(ctx, t.noRows(), t.spec.Args...)
		}
	}
	if err == nil {
		return h.tx.exec(ctx, "SET LOCAL lock_timeout = "+sqlscan.QuoteLiteral(h.settings["lock_timeout"]))
	}
	if servererror.Code(err) == lockNotAvailable {
		return fmt.Errorf("a statement such as ALTER TABLE is waiting for a table, and keeps new readers out: %w", err)
	}
	return err
}

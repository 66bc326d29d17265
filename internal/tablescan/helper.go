package tablescan

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A helper is a worker on a connection other than the leader's. Until it has claimed a Task, nothing that goes wrong
// for it is an error: the others do its share.
type helper struct {
	worker
	drained context.Context // ends when no Task is left to claim, or the run has failed
	// whyAbsent is set if it has done no Task for a reason that the user should know.
	whyAbsent error
	// begun says that the server has answered its BEGIN.
	begun atomic.Bool
}

const (
	// joinGrace is how long a connected helper may go on starting when it is no longer needed. To interrupt it costs
	// the pool a connection.
	joinGrace = 200 * time.Millisecond
	// A helper that comes too late for a short export is no news. These waits, for a connection and then for the
	// answer to BEGIN, are taken as signs of a limit.
	longConnect = time.Second
	longBegin   = 10 * time.Millisecond
)

func (h *helper) help() error {
	ctx, cancel := context.WithCancel(h.ctx)
	defer cancel()
	if !h.join(ctx, cancel) {
		return nil
	}
	defer h.tx.Close()

	var lockErr error
	refused, worked := map[*Table]bool{}, false
	for e := h.queue.reserve(refused); e != nil; e = h.queue.reserve(refused) {
		if err := h.makeRoomFor(ctx, e.table); err != nil {
			return err
		}
		if !h.isAt(e.table) {
			lockErr = h.tryLock(ctx, e.table)
			refused[e.table] = lockErr != nil
		}
		if task, ok := h.queue.claim(e, !refused[e.table]); ok {
			worked = true
			if err := h.do(ctx, task); err != nil {
				return err
			}
		}
	}
	if !worked {
		h.whyAbsent = lockErr
		return nil
	}
	return h.check(ctx)
}

// join starts the helper's transaction, and reports whether it has. It gives up, by cancel, once it is not needed.
func (h *helper) join(ctx context.Context, cancel context.CancelFunc) bool {
	started, waits := time.Now(), h.db.Stats().WaitCount
	stop := context.AfterFunc(h.drained, cancel)
	conn, err := source.Hold(ctx, h.db)
	if inTime := stop(); err != nil || !inTime {
		switch pool := h.db.Stats(); {
		case inTime:
			h.whyAbsent = err
		case pool.WaitCount > waits || time.Since(started) > longConnect:
			h.whyAbsent = errors.New("no other connection was to be had in time")
		}
		if err == nil {
			conn.Close()
		}
		return false
	}

	// A pooler accepts any number of clients, and makes them wait for their first statement.
	connected, waited := time.Now(), make(chan time.Duration, 1)
	joined := make(chan struct{})
	stop = context.AfterFunc(h.drained, func() {
		if !h.begun.Load() {
			waited <- time.Since(connected)
		}
		close(waited)
		select {
		case <-joined:
		case <-time.After(joinGrace):
			cancel()
		}
	})
	err = h.begin(ctx, conn)
	close(joined)
	inTime := stop()
	if err == nil && inTime {
		return true
	}
	if inTime {
		h.whyAbsent = err
	} else if wait := <-waited; wait > max(longBegin, connected.Sub(started)) {
		h.whyAbsent = errors.New("another connection could not start its transaction in time, as behind a pooler whose pool is full")
	}
	if h.tx != nil {
		_ = h.tx.Rollback() // it has read nothing
	}
	conn.Close()
	return false
}

func (h *helper) begin(ctx context.Context, conn *source.Conn) error {
	inner, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	h.begun.Store(true)
	if h.tx, err = setUp(ctx, conn, inner, TxOptions{Snapshot: h.snapshot, Settings: h.opts.Settings}, scanSettings); err != nil {
		return err
	}
	own, err := h.tx.readSession(ctx, h.extraSettings)
	if err == nil {
		err = own.checkSame(h.session)
	}
	if err != nil {
		return err
	}
	return h.markLocks(ctx)
}

// tryLock locks a table, unless a statement such as ALTER TABLE is queued behind the leader's lock. A helper that
// waited behind that would get its lock only when the table had changed.
//
// For other locks it then waits as long as the leader would. That is safe, since the leader never waits for it.
func (h *helper) tryLock(ctx context.Context, t *Table) error {
	err := h.tx.exec(ctx, "SAVEPOINT try; SET LOCAL lock_timeout = '50ms';"+t.lockStatement()+
		"RELEASE try; SET LOCAL lock_timeout = "+sqlscan.QuoteLiteral(h.session["lock_timeout"]))
	if err == nil {
		return nil
	}
	_ = h.tx.exec(ctx, "ROLLBACK TO try; RELEASE try") // if this fails, so does all that follows
	if source.SQLState(err) == lockNotAvailable {
		return fmt.Errorf("a statement such as ALTER TABLE is waiting for %s, and keeps new readers out", t.Name)
	}
	return err
}

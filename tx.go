package pgtext

import (
	"context"
	"database/sql/driver"
)

// A loggedTx logs its end. It fills no Tag, since database/sql may roll back on a goroutine of its own.
type loggedTx struct {
	ctx   context.Context
	conn  *conn
	inner driver.Tx
}

func (t *loggedTx) Commit() error { return t.end("COMMIT", t.inner.Commit) }

func (t *loggedTx) Rollback() error { return t.end("ROLLBACK", t.inner.Rollback) }

func (t *loggedTx) end(command string, end func() error) error {
	w := t.conn.watch(t.ctx, command, nil)
	err := end()
	tag := ""
	if t.conn.session.HasTags() {
		tag = command // these drivers return an error when the server answers COMMIT with ROLLBACK
	}
	w.finish(tag, 0, err)
	return err
}

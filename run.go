package pgtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/source"
)

func (c *conn) modeFor(r request) Mode {
	if r.hasMode {
		return r.mode
	}
	return c.mode
}

// query runs every query, direct or prepared.
func (c *conn) query(ctx context.Context, call backend.Call) (driver.Rows, error) {
	if request := source.Claim(ctx, call.SQL); request != nil {
		return c.export(ctx, call, request)
	}
	req := requestOf(ctx)
	w := c.watch(ctx, call.SQL, req.tags)
	mode := c.modeFor(req)
	if mode == Native && w == nil {
		return backend.Query(ctx, c.inner, call)
	}
	call.Native, call.ServerText = mode == Native, c.serverText
	call, err := c.admit(ctx, call, mode, w)
	var result backend.Rows
	if err == nil {
		result, err = c.session.Query(ctx, call)
	}
	if err != nil {
		w.finish("", 0, err)
		return nil, err
	}
	return &rows{source: result, mode: mode, byteValues: c.byteValues, watcher: w}, nil
}

// exec runs every statement that returns no rows, direct or prepared.
func (c *conn) exec(ctx context.Context, call backend.Call) (driver.Result, error) {
	req := requestOf(ctx)
	w := c.watch(ctx, call.SQL, req.tags)
	call, err := c.admit(ctx, call, c.modeFor(req), w)
	if err != nil {
		w.finish("", 0, err)
		return nil, err
	}
	if w == nil {
		return backend.Exec(ctx, c.inner, call)
	}
	result, tag, err := c.session.Exec(ctx, call)
	w.finishExec(result, tag, err)
	return result, err
}

// admit does what comes before a statement runs, and returns the call to run.
func (c *conn) admit(ctx context.Context, call backend.Call, mode Mode, w *watcher) (backend.Call, error) {
	if err := mode.check(); err != nil || w == nil || w.log == nil || !w.log.args {
		return call, err
	}
	// The arguments are rendered now, since the application may change them before it closes the rows.
	call, args, err := c.session.Render(ctx, call)
	if err == nil {
		w.args, w.replay = w.log.render(w.sql, call.SQL, args)
	}
	return call, err
}

// A watcher follows a statement whose tag or log record is wanted. A nil watcher does nothing.
type watcher struct {
	tags []*Tag

	log    *logger // nil if nothing is to be logged
	ctx    context.Context
	start  time.Time
	sql    string
	args   []string
	replay string
}

// watch empties the tags, and returns nil if nobody wants to know how the statement ends.
func (c *conn) watch(ctx context.Context, query string, tags []*Tag) *watcher {
	setTags(tags, "")
	switch {
	case c.log != nil && c.log.out.Enabled(ctx, c.log.level):
		return &watcher{tags: tags, log: c.log, ctx: ctx, start: time.Now(), sql: query}
	case len(tags) > 0:
		return &watcher{tags: tags}
	}
	return nil
}

// finish reports the statement's end. rows is its count, in case the tag has none.
func (w *watcher) finish(tag string, rows int64, err error) {
	if w == nil || errors.Is(err, driver.ErrSkip) { // a skipped statement comes again, prepared
		return
	}
	if err != nil {
		tag = ""
	}
	setTags(w.tags, tag)
	if w.log != nil {
		w.log.write(w, Tag{tag}, rows, err)
	}
}

func (w *watcher) finishExec(result driver.Result, tag string, err error) {
	var rows int64
	if w != nil && w.log != nil && err == nil && result != nil {
		rows, _ = result.RowsAffected() // a driver that has no count logs 0
	}
	w.finish(tag, rows, err)
}

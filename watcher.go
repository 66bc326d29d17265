package pgtext

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/querylog"
)

// A watcher reports how one statement ends, to the Tags that capture it and to the log. The zero watcher does nothing.
type watcher struct {
	tags    []*Tag
	entry   *querylog.Entry
	session backend.LogSession

	// Once either of these is closed, database/sql closes the statement's rows on a goroutine of its own.
	done, txDone <-chan struct{}
}

// watch empties the tags, and returns the watcher for a statement that is about to run.
func (c *conn) watch(ctx context.Context, query string, tags []*Tag) watcher {
	w := watcher{tags: tags, entry: c.log.Start(ctx, query), session: c.session}
	if len(tags) > 0 {
		setTags(tags, "")
		w.done = ctx.Done()
		w.txDone = c.txDone
	}
	return w
}

// active reports whether anybody wants to know how the statement ends.
func (w *watcher) active() bool { return len(w.tags) > 0 || w.entry != nil }

// send shows a call to the log before it runs, and returns the call to run in its place.
func (w *watcher) send(ctx context.Context, call backend.Call) (backend.Call, error) {
	if !w.entry.NeedsArgs() {
		return call, nil
	}
	return w.session.Sending(ctx, call, w.entry.Sending())
}

// addRow shows the log the row that rows has just moved to. The entry must want rows.
func (w *watcher) addRow(rows backend.Rows) {
	for i := range rows.Driver().Columns() {
		form, text, err := rows.Cell(i)
		if err == nil && form == column.AsIs {
			value, _ := rows.Value(i) // Cell has just read it without an error
			if s, ok := value.(string); ok {
				form, text = column.Text, []byte(s)
			}
		}
		w.entry.AddCell(form, text, err)
	}
}

// addBatch shows the log as many rows of an export's batch as it wants.
func (w *watcher) addBatch(columns []column.Column, batch *column.Batch) {
	if !w.entry.WantsRows() {
		return
	}
	// The export itself reports a row that is not well formed.
	_ = batch.Each(len(columns), func(values [][]byte) error {
		for i := 0; i < len(values) && w.entry.WantsRows(); i++ {
			w.entry.AddCell(columns[i].Cell(new(column.Scratch), values[i]))
		}
		return nil
	})
}

// dropTagsIfCancelled comes before finish wherever that may run on database/sql's goroutine.
// Writing a Tag there would race with the application, which may be reading it or running its next statement.
func (w *watcher) dropTagsIfCancelled() {
	select {
	case <-w.done:
		w.tags = nil
	case <-w.txDone:
		w.tags = nil
	default:
	}
}

// finish reports the statement's end, the first time that it is called. rows is its count, in case the tag has none.
func (w *watcher) finish(text string, rows int64, err error) {
	tags, entry := w.tags, w.entry
	*w = watcher{}
	if errors.Is(err, driver.ErrSkip) { // database/sql will prepare the statement and run it again
		entry.Discard()
		return
	}
	if err != nil {
		text = ""
	}
	setTags(tags, text)
	entry.Finish(querylog.End{Tag: text, Rows: rows, Err: err})
}

package pgtext

import (
	"context"
	"database/sql/driver"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/textcodec"
)

// A copyStmt is lib/pq's COPY FROM. It is one statement from Prepare to its end, however many rows go through Exec.
type copyStmt struct {
	*stmt
	watcher watcher
	rows    int64
}

func (s *copyStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	s.watcher.entry.Resume()
	result, err := backend.Exec(ctx, s.conn.inner, s.call(args))
	if err == nil && len(args) > 0 {
		s.rows++
		s.watcher.entry.Pause()
		return result, nil
	}
	var tag string
	if err == nil {
		if count, countErr := result.RowsAffected(); countErr == nil { // the count in the server's tag
			tag = string(textcodec.AppendTag(nil, "COPY", uint64(count)))
		}
	}
	setTags(requestOf(ctx).tags, tag)
	s.watcher.finish(tag, s.rows, err)
	return result, err
}

func (s *copyStmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), named(args))
}

// Close also ends the COPY, but the driver then keeps the tag to itself.
func (s *copyStmt) Close() error {
	s.watcher.entry.Resume()
	err := s.inner.Close()
	s.watcher.dropTagsIfCancelled()
	s.watcher.finish("", s.rows, err)
	return err
}

package pqtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/textcodec"
)

// Exec runs the statement as a query, since lib/pq's Exec drops the tag.
func (s *pqSession) Exec(ctx context.Context, call backend.Call) (driver.Result, string, error) {
	inner, err := backend.Query(ctx, s.conn, call)
	if err != nil {
		return nil, "", err
	}
	err = inner.Close()
	if errors.Is(err, driver.ErrBadConn) {
		// The statement has run, in part at least, so database/sql must not try it again.
		return nil, "", errLostConnection
	}
	if err != nil {
		return nil, "", err
	}
	done, ok := inner.(finishedRows)
	if !ok {
		return nil, "", fmt.Errorf("pgtext: the statement ran, but lib/pq's %T has no result", inner)
	}
	return done.Result(), tagOf(done), nil
}

// A finishedRows is what lib/pq's rows know once they are closed.
type finishedRows interface {
	Tag() string
	Result() driver.Result
}

// tagOf puts back the count that lib/pq takes out of a tag. It leaves MERGE's in.
func tagOf(done finishedRows) string {
	command := done.Tag()
	count, err := done.Result().RowsAffected()
	if err != nil { // an empty statement
		return ""
	}
	var buf [64]byte
	return string(textcodec.AppendTag(buf[:0], command, uint64(count)))
}

func tagOfRows(rows driver.Rows) string {
	if done, ok := rows.(finishedRows); ok {
		return tagOf(done)
	}
	return ""
}

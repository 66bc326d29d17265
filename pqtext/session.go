package pqtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/textcodec"
)

var _ backend.Copier = (*session)(nil)

type session struct {
	conn       driver.Conn
	infinities *[2]time.Time
}

func openSession(ctx context.Context, conn driver.Conn) (backend.Session, error) {
	s := &session{conn: conn}
	// After pq.EnableInfinityTs, lib/pq sends the latest times as infinity. It does not tell which times it gives
	// for the infinities, so the server is asked for them.
	if latest := time.Date(1e9, 1, 1, 0, 0, 0, 0, time.UTC); timeText(latest) == "infinity" {
		row, err := s.ask(ctx, "SELECT '-infinity'::pg_catalog.timestamp, 'infinity'::pg_catalog.timestamp", 2)
		if err != nil {
			return nil, err
		}
		s.infinities = new([2]time.Time)
		s.infinities[0], _ = row[0].(time.Time)
		s.infinities[1], _ = row[1].(time.Time)
	}
	return s, nil
}

// ask returns the one row of the wrapper's own query.
func (s *session) ask(ctx context.Context, sql string, columns int) ([]driver.Value, error) {
	rows, err := backend.Query(ctx, s.conn, backend.Call{SQL: sql})
	if err != nil {
		return nil, err
	}
	row := make([]driver.Value, columns)
	err = rows.Next(row)
	if closeErr := rows.Close(); err == nil {
		err = closeErr
	}
	return row, err
}

func (s *session) HasTags() bool { return true }

func (s *session) BeforeBegin(context.Context) error { return nil }

// IsCopy knows COPY's statement as the only one of lib/pq's that takes any number of arguments.
func (s *session) IsCopy(stmt driver.Stmt) bool { return stmt.NumInput() < 0 }

func (s *session) Query(ctx context.Context, call backend.Call) (backend.Rows, error) {
	if call.Export != nil {
		// lib/pq would start a goroutine only to ask the server to cancel what is over at once.
		row, err := s.ask(context.WithoutCancel(ctx), "SHOW client_encoding", 1)
		if err != nil {
			return nil, err
		}
		encoding, _ := row[0].(string)
		if err := call.Export.CheckEncoding(encoding); err != nil {
			return nil, err
		}
	}
	inner, err := backend.Query(ctx, s.conn, call)
	if err != nil {
		return nil, err
	}
	return &rows{backend.ValueRows{Inner: inner, BytesAreText: true, Infinities: s.infinities}}, nil
}

// Exec runs the statement as a query, since lib/pq's Exec drops the tag.
func (s *session) Exec(ctx context.Context, call backend.Call) (driver.Result, string, error) {
	inner, err := backend.Query(ctx, s.conn, call)
	if err != nil {
		return nil, "", err
	}
	if err := inner.Close(); errors.Is(err, driver.ErrBadConn) {
		// The statement has run, in part at least, so database/sql must not try it again.
		return nil, "", errors.New("pgtext: the connection was lost while the statement ran")
	} else if err != nil {
		return nil, "", err
	}
	done, ok := inner.(finished)
	if !ok {
		return nil, "", fmt.Errorf("pgtext: the statement ran, but lib/pq's %T has no result", inner)
	}
	return done.Result(), tagOf(done), nil
}

// finished is what lib/pq's rows know once they are closed.
type finished interface {
	Tag() string
	Result() driver.Result
}

// tagOf puts back the count that lib/pq takes out of a tag. It leaves MERGE's in.
func tagOf(done finished) string {
	command := done.Tag()
	count, err := done.Result().RowsAffected()
	if err != nil { // an empty statement
		return ""
	}
	var buf [64]byte
	return string(textcodec.AppendTag(buf[:0], command, uint64(count)))
}

type rows struct{ backend.ValueRows }

func (r *rows) Tag() string {
	if done, ok := r.Inner.(finished); ok {
		return tagOf(done)
	}
	return ""
}

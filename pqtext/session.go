package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
)

var (
	_ backend.Copier = (*pqSession)(nil)
	_ source.Stopper = (*pqSession)(nil)
)

var errLostConnection = errors.New("pgtext: the connection was lost while the statement ran")

// A pqSession is what pgtext keeps for one connection of lib/pq's.
type pqSession struct {
	conn   driver.Conn
	socket *socket     // nil if this version of lib/pq does not let an export use it
	cut    atomic.Bool // Cut has been called

	zones      session.Zones
	infinities map[time.Time]string // the text of each time that lib/pq gives for an infinity
}

func openSession(ctx context.Context, conn driver.Conn) (backend.Session, error) {
	s := &pqSession{conn: conn}
	if socketWorks() {
		s.socket = findSocket(conn)
	}
	if err := s.findInfinities(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// firstRow has lib/pq run SQL of pgtext's own, and returns its first row. That must have no []byte, which lib/pq would overwrite.
func (s *pqSession) firstRow(ctx context.Context, sql string) ([]driver.Value, error) {
	rows, err := backend.Query(ctx, s.conn, backend.Call{SQL: sql})
	if err != nil {
		return nil, err
	}
	row := make([]driver.Value, len(rows.Columns()))
	err = rows.Next(row)
	return row, cmp.Or(err, rows.Close())
}

// Cut implements source.Stopper. The call that is waiting reports the error.
func (s *pqSession) Cut() {
	s.cut.Store(true)
	if s.socket != nil {
		_ = s.socket.realNetwork.Close()
		return
	}
	_ = s.conn.Close() // it touches only the socket, so it is safe beside another call
}

// IsValid implements driver.Validator. lib/pq learns that its socket has been cut only when it next uses it.
func (s *pqSession) IsValid() bool { return !s.cut.Load() }

// Cancelling implements source.Stopper. An export waits for the end of its statement itself.
func (s *pqSession) Cancelling() <-chan struct{} { return nil }

func (s *pqSession) HasTags() bool { return true }

func (s *pqSession) BeforeBegin(context.Context) error { return nil }

// IsCopy implements backend.Copier. Of lib/pq's statements, only that of a COPY takes any number of arguments.
func (s *pqSession) IsCopy(stmt driver.Stmt) bool { return stmt.NumInput() < 0 }

func (s *pqSession) Query(ctx context.Context, call backend.Call) (backend.Rows, error) {
	if !call.Native && backend.ColumnsCanChange(call.SQL) {
		call.Stmt = nil
	}
	inner, err := backend.Query(ctx, s.conn, call)
	if err != nil {
		return nil, err
	}
	if !call.Native {
		if access, ok := provenRowLayout().access(s.conn, inner); ok {
			return newRawRows(inner, access), nil
		}
	}
	return &parsedRows{backend.ValueRows{Inner: inner, BytesAreText: true, Restore: s.restore}}, nil
}

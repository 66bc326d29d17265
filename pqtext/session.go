package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/textcodec"
)

var (
	_ backend.Copier = (*pqSession)(nil)
	_ source.Stopper = (*pqSession)(nil)
)

var errLostConnection = errors.New("pgtext: the connection was lost while the statement ran")

type pqSession struct {
	conn       driver.Conn
	socket     *socket  // nil if this version of lib/pq does not let an export use it
	network    net.Conn // that of socket, which Cut may use while a script is in its place
	cut        atomic.Bool
	infinities []time.Time // what lib/pq gives for -infinity and infinity, if it gives times

	zones session.Zones
}

func openSession(ctx context.Context, conn driver.Conn) (backend.Session, error) {
	s := &pqSession{conn: conn}
	if socketWorks() {
		s.socket = findSocket(conn)
		s.network = *s.socket.network
	}
	// After pq.EnableInfinityTs, lib/pq sends the latest times as infinity. It does not tell which times it gives
	// for the infinities, so the server is asked for them.
	if latest := time.Date(1e9, 1, 1, 0, 0, 0, 0, time.UTC); timeText(latest) == "infinity" {
		row, err := s.firstRow(ctx, "SELECT '-infinity'::pg_catalog.timestamp, 'infinity'::pg_catalog.timestamp")
		if err != nil || len(row) != 2 {
			return nil, cmp.Or(err, errors.New("pgtext: the server did not give the infinities"))
		}
		s.infinities = make([]time.Time, 2)
		s.infinities[0], _ = row[0].(time.Time)
		s.infinities[1], _ = row[1].(time.Time)
	}
	return s, nil
}

// firstRow has lib/pq run SQL of pgtext's own, which returns a row without bytes.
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
	if s.network != nil {
		_ = s.network.Close()
		return
	}
	_ = s.conn.Close() // it touches only the socket, so it is safe beside another call
}

// IsValid implements driver.Validator. lib/pq learns that its socket has been cut only when it next uses it.
func (s *pqSession) IsValid() bool { return !s.cut.Load() }

// Cancelling implements source.Stopper. A call of lib/pq's returns only when the server has answered the cancel request.
func (s *pqSession) Cancelling() <-chan struct{} { return nil }

// restore returns the text or the time that lib/pq has lost in decoding a t, or nil if it has lost nothing.
func (s *pqSession) restore(at time.Time, t *column.Type) driver.Value {
	// time.Parse takes the offset -00:00:01 for none, and gives UTC. For +00 it gives Local or a fixed zone.
	if t == column.TimeTZ && at.Location() == time.UTC && time.Local != time.UTC {
		return at.Add(time.Second).In(time.FixedZone("", -1))
	}
	// == also compares locations, so that fewer real values are taken for an infinity.
	if i := slices.Index(s.infinities, at); i >= 0 {
		return []byte("-infinity"[i:])
	}
	return nil
}

func (s *pqSession) HasTags() bool { return true }

func (s *pqSession) BeforeBegin(context.Context) error { return nil }

// IsCopy knows COPY's statement as the only one of lib/pq's that takes any number of arguments.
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

// Exec runs the statement as a query, since lib/pq's Exec drops the tag.
func (s *pqSession) Exec(ctx context.Context, call backend.Call) (driver.Result, string, error) {
	inner, err := backend.Query(ctx, s.conn, call)
	if err != nil {
		return nil, "", err
	}
	if err := inner.Close(); errors.Is(err, driver.ErrBadConn) {
		// The statement has run, in part at least, so database/sql must not try it again.
		return nil, "", errLostConnection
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

func tagOfRows(rows driver.Rows) string {
	if done, ok := rows.(finished); ok {
		return tagOf(done)
	}
	return ""
}

// parsedRows have lib/pq parse every cell, and make any text from its Go values. They serve Native mode, and a lib/pq
// on which rawRows do not work.
type parsedRows struct{ backend.ValueRows }

func (r *parsedRows) Tag() string { return tagOfRows(r.Inner) }

package pqtext

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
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
	infinities []time.Time // what lib/pq gives for -infinity and infinity, if it gives times

	zones session.Zones
}

func openSession(ctx context.Context, conn driver.Conn) (backend.Session, error) {
	s := &pqSession{conn: conn}
	// After pq.EnableInfinityTs, lib/pq sends the latest times as infinity. It does not tell which times it gives
	// for the infinities, so the server is asked for them.
	if latest := time.Date(1e9, 1, 1, 0, 0, 0, 0, time.UTC); timeText(latest) == "infinity" {
		row, _, err := s.values(ctx, backend.Call{SQL: "SELECT '-infinity'::pg_catalog.timestamp, 'infinity'::pg_catalog.timestamp"})
		if err != nil || len(row) != 2 {
			return nil, cmp.Or(err, errors.New("pgtext: the server did not give the infinities"))
		}
		s.infinities = make([]time.Time, 2)
		s.infinities[0], _ = row[0].(time.Time)
		s.infinities[1], _ = row[1].(time.Time)
	}
	return s, nil
}

// values runs SQL of pgtext's own. It returns the values of the first result, row after row and with strings for
// bytes, and the columns of the second, if there is one.
func (s *pqSession) values(ctx context.Context, call backend.Call) (values []driver.Value, second []source.Field, _ error) {
	rows, err := backend.Query(ctx, s.conn, call)
	if err != nil {
		return nil, nil, err
	}
	row := make([]driver.Value, len(rows.Columns()))
	for err = rows.Next(row); err == nil; err = rows.Next(row) {
		for _, value := range row {
			if b, ok := value.([]byte); ok {
				value = string(b) // lib/pq reuses the memory
			}
			values = append(values, value)
		}
	}
	if source.AtEnd(err) {
		err = nil
		if sets, ok := rows.(driver.RowsNextResultSet); ok && sets.HasNextResultSet() {
			err = sets.NextResultSet()
			second = fieldsOf(rows)
		}
	}
	return values, second, cmp.Or(err, rows.Close())
}

// Ask implements session.Conn, for queries whose columns are all text.
func (s *pqSession) Ask(ctx context.Context, sql string) ([]string, error) {
	values, _, err := s.values(ctx, backend.Call{SQL: sql})
	return asTexts(values), err
}

func asTexts(values []driver.Value) (texts []string) {
	for _, value := range values {
		text, _ := value.(string)
		texts = append(texts, text)
	}
	return texts
}

// Idle implements session.Conn. Over lib/pq a zone is checked only for an export, and so in a transaction.
func (s *pqSession) Idle() bool { return false }

// Cut implements source.Stopper. lib/pq's Close touches only the socket, so it is safe beside another call.
func (s *pqSession) Cut() { _ = s.conn.Close() } // the waiting call reports the error

// Cancelling implements source.Stopper. A call of lib/pq's returns only when the server has answered the cancel request.
func (s *pqSession) Cancelling() <-chan struct{} { return nil }

// appendValue appends the text of a Go value that lib/pq has made of a t.
func (s *pqSession) appendValue(dst []byte, value driver.Value, t *column.Type) []byte {
	if at, ok := value.(time.Time); ok {
		switch restored := s.restore(at, t).(type) {
		case []byte:
			return append(dst, restored...)
		case time.Time:
			value = restored
		}
	}
	dst, _ = column.AppendValue(dst, value, t) // all of lib/pq's values have a text
	return dst
}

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
	return &rows{backend.ValueRows{Inner: inner, BytesAreText: true, Restore: s.restore}}, nil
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

type rows struct{ backend.ValueRows }

func (r *rows) Tag() string {
	if done, ok := r.Inner.(finished); ok {
		return tagOf(done)
	}
	return ""
}

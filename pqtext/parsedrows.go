package pqtext

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

// parsedRows have lib/pq parse every cell, and make any text from its Go values. They serve Native mode, and a lib/pq
// on which rawRows do not work.
type parsedRows struct{ backend.ValueRows }

func (r *parsedRows) Tag() string { return tagOfRows(r.Inner) }

// findInfinities asks the server for the two infinities, if pq.EnableInfinityTs has made lib/pq give times for them.
// lib/pq does not tell which times those are.
func (s *pqSession) findInfinities(ctx context.Context) error {
	distant := time.Date(1e9, 1, 1, 0, 0, 0, 0, time.UTC)
	if timeText(distant) != "infinity" {
		return nil
	}
	row, err := s.firstRow(ctx, "SELECT '-infinity'::pg_catalog.timestamp, 'infinity'::pg_catalog.timestamp")
	if err != nil {
		return err
	}
	if len(row) != 2 {
		return errors.New("pgtext: the server did not give the infinities")
	}
	earliest, _ := row[0].(time.Time)
	latest, _ := row[1].(time.Time)
	s.infinities = map[time.Time]string{earliest: "-infinity", latest: "infinity"}
	return nil
}

// restore returns the text or the time that lib/pq has lost in parsing a t, or nil if it has lost nothing.
func (s *pqSession) restore(at time.Time, t *column.Type) driver.Value {
	// time.Parse takes the offset -00:00:01 for none, and gives UTC. For +00 it gives Local or a fixed zone.
	if t == column.TimeTZ && at.Location() == time.UTC && time.Local != time.UTC {
		return at.Add(time.Second).In(time.FixedZone("", -1))
	}
	// A map's key includes the location, so that fewer real values are taken for an infinity.
	if text, ok := s.infinities[at]; ok {
		return []byte(text)
	}
	return nil
}

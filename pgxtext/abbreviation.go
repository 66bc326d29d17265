package pgxtext

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session/tz"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Outside the ISO style a timestamptz's text has an abbreviation in place of its offset. When such text must become
// a time.Time, only the server can say what the abbreviation meant: it was asked for text because this machine's
// rules were not known to be right.

// An abbreviationSpan is a stretch of Unix time in which a zone has one abbreviation and offset.
type abbreviationSpan struct {
	from, to     int64
	offset       int64
	abbreviation string
}

func (s *session) offsetOf(ctx context.Context, w column.WallTime) (int64, error) {
	name := s.conn.PgConn().ParameterStatus("TimeZone")
	spans, ok := s.abbreviations[name]
	if !ok {
		var err error
		if spans, err = s.learnAbbreviations(ctx, name); err != nil {
			return 0, err
		}
		s.abbreviations.Put(name, spans)
	}
	offset, found := int64(0), false
	for _, span := range spans {
		if unix := w.Local - span.offset; span.abbreviation != w.Abbreviation || unix < span.from || unix >= span.to {
			continue
		}
		if found && offset != span.offset {
			return 0, errors.New("the zone's clocks showed that time twice, under one abbreviation")
		}
		offset, found = span.offset, true
	}
	if !found {
		return 0, fmt.Errorf("%s does not have that abbreviation then", name)
	}
	return offset, nil
}

// spansSQL finds the days on which the session's zone changes, and halves each until it has the second.
const spansSQL = `
WITH RECURSIVE days AS (
	SELECT s, to_char(to_timestamp(s), 'TZ') || extract(timezone FROM to_timestamp(s)) AS period
	FROM generate_series(%[1]d, %[2]d, 86400) AS s
), search(low, high, period) AS (
	SELECT s - 86400, s, period FROM (SELECT *, lag(period) OVER (ORDER BY s) AS before FROM days) AS d WHERE period <> before
	UNION ALL
	SELECT CASE WHEN past THEN low ELSE middle END, CASE WHEN past THEN middle ELSE high END, period
	FROM search, LATERAL (SELECT (low + high) / 2 AS middle) AS m,
		LATERAL (SELECT to_char(to_timestamp(middle), 'TZ') || extract(timezone FROM to_timestamp(middle)) = period AS past) AS p
	WHERE high - low > 1
)
SELECT s, extract(timezone FROM to_timestamp(s))::int, left(to_char(to_timestamp(s), 'TZ'), 10)
FROM (SELECT %[1]d UNION ALL SELECT high FROM search WHERE high - low = 1) AS starts(s) ORDER BY s`

// learnAbbreviations asks on a short connection of its own, since this one is in the middle of a result.
func (s *session) learnAbbreviations(ctx context.Context, name string) ([]abbreviationSpan, error) {
	if table, err := tz.Load(name); err == nil && table.Fixed {
		p := table.Periods[0]
		return []abbreviationSpan{{math.MinInt64, math.MaxInt64, int64(p.Offset), p.Abbrev[:min(len(p.Abbrev), 10)]}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	side, err := pgconn.ConnectConfig(ctx, s.sameServer())
	if err != nil {
		return nil, err
	}
	defer side.Close(ctx)

	first, last := time.Date(1830, 1, 1, 0, 0, 0, 0, time.UTC).Unix(), int64(tz.Horizon)
	sql := "SELECT set_config('TimeZone', " + sqlscan.QuoteLiteral(name) + ", true), set_config('jit', 'off', true);" +
		fmt.Sprintf(spansSQL, first, last)
	results, err := side.Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, err
	}
	var spans []abbreviationSpan
	for i, row := range results[len(results)-1].Rows {
		from, fromErr := strconv.ParseInt(string(row[0]), 10, 64)
		offset, offsetErr := strconv.ParseInt(string(row[1]), 10, 64)
		if err := errors.Join(fromErr, offsetErr); err != nil {
			return nil, err
		}
		// The periods of the first and the last year repeat for ever, each under its own abbreviation.
		if i > 0 && from < last-366*day {
			spans[i-1].to = from
		}
		if from < first+366*day {
			from = math.MinInt64
		}
		spans = append(spans, abbreviationSpan{from, math.MaxInt64, offset, string(row[2])})
	}
	return spans, nil
}

// sameServer returns the connection's configuration, with any list of hosts narrowed to the address in use.
func (s *session) sameServer() *pgconn.Config {
	config := &s.conn.Config().Config
	config.OnNotice, config.OnNotification = nil, nil
	address, dial := s.conn.PgConn().Conn().RemoteAddr(), config.DialFunc
	config.DialFunc = func(ctx context.Context, network, target string) (net.Conn, error) {
		if len(config.Fallbacks) > 0 && network == "tcp" && address.Network() == "tcp" {
			target = address.String()
		}
		return dial(ctx, network, target)
	}
	return config
}

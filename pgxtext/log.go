package pgxtext

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/textcodec"
)

func (s *session) PID() uint32 { return s.conn.PgConn().PID() }

func (s *session) BackslashEscapes(context.Context) bool {
	return s.conn.PgConn().ParameterStatus("standard_conforming_strings") == "off"
}

func (s *session) TextChangesScan(ctx context.Context, call backend.Call) bool {
	plan, err := s.plan(ctx, call, s.optionsOf(call)) // first, since PrepareText needs the zone check that it makes
	if err != nil {
		return true
	}
	// pgx decodes the formats that the application chooses a little differently. Through database/sql only this
	// option can choose them: pgx.QueryResultFormats has no effect.
	for _, arg := range call.Args {
		if _, ok := arg.Value.(pgx.QueryResultFormatsByOID); ok {
			return true
		}
	}
	// If the client cannot print times they come as text, and only ISO's text can always be read back.
	return plan.textTimes && plan.Known&column.TimeZone == 0 && !strings.HasPrefix(s.conn.PgConn().ParameterStatus("DateStyle"), "ISO")
}

// PrepareText has times that came in binary printed in the session's style and zone. If the zone's rules are not known
// it takes UTC, which gives the right instant where a guess at the offset might not.
func (s *session) PrepareText(result backend.Rows) {
	r, _ := result.(*rows)
	settings, _ := s.wire.DateStyle(r.ctx, false) // neither call can fail, since neither may ask
	if _ = s.wire.AddZone(r.ctx, &settings, false); settings.Zone == nil {
		settings.Zone = new(textcodec.Zone)
	}
	for i := range r.encoders {
		r.encoders[i].Style, r.encoders[i].Zone = settings.Style, settings.Zone
	}
}

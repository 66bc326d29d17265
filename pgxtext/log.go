package pgxtext

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
)

func (s *session) PID() uint32 { return s.conn.PgConn().PID() }

func (s *session) BackslashEscapes(context.Context) bool {
	return s.conn.PgConn().ParameterStatus("standard_conforming_strings") == "off"
}

func (s *session) TextChangesScan(ctx context.Context, call backend.Call) bool {
	// pgx decodes the formats that the application chooses a little differently. Through database/sql only this
	// option can choose them: pgx.QueryResultFormats has no effect.
	for _, arg := range call.Args {
		if _, ok := arg.Value.(pgx.QueryResultFormatsByOID); ok {
			return true
		}
	}
	// If the client cannot print times they come as text, and only ISO's text can always be read back.
	if strings.HasPrefix(s.conn.PgConn().ParameterStatus("DateStyle"), "ISO") {
		return false
	}
	plan, err := s.plan(ctx, call, s.optionsOf(call))
	return err != nil || plan.textTimes && plan.Known&column.TimeZone == 0
}

package pgxtext

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/backend"
)

func (s *session) PID() uint32 { return s.conn.PgConn().PID() }

func (s *session) BackslashEscapes(context.Context) bool {
	return s.conn.PgConn().ParameterStatus("standard_conforming_strings") == "off"
}

// ChoosesFormats leaves out pgx.QueryResultFormats, which has no effect through database/sql.
func (s *session) ChoosesFormats(call backend.Call) bool {
	return slices.ContainsFunc(call.Args, func(arg driver.NamedValue) bool {
		_, ok := arg.Value.(pgx.QueryResultFormatsByOID)
		return ok
	})
}

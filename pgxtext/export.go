package pgxtext

import (
	"context"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
)

// typesWithDefaultOutput asks for the two settings that the server does not report by itself.
func (s *session) typesWithDefaultOutput(ctx context.Context) (types wireSet, err error) {
	shown, err := s.ask(ctx, "SHOW extra_float_digits; SHOW bytea_output")
	if err != nil || len(shown) != 2 {
		return 0, err
	}
	if digits, err := strconv.Atoi(shown[0]); err == nil && digits > 0 {
		types |= floatTypes
	}
	if shown[1] == "hex" {
		types |= byteaType
	}
	return types, nil
}

// noteExport decides whether the next export of the same SQL is worth that round trip.
// Without it floats and byteas come as text, which is always right.
func (s *session) noteExport(sql string, types wireSet, rows int64) {
	const manyRows = 1000
	if skip := types&byteaType == 0 && (types&floatTypes == 0 || rows < manyRows); skip != s.skipsProbe[sql] {
		s.skipsProbe.put(sql, skip)
	}
}

// checkExport lets an export refuse the query before it runs, and returns the call to run.
func (s *session) checkExport(ctx context.Context, call backend.Call) (backend.Call, error) {
	export := call.Export
	if err := export.CheckEncoding(s.conn.PgConn().ParameterStatus("client_encoding")); err != nil || export.CheckColumns == nil {
		return call, err
	}
	call, err := s.rewrite(ctx, call)
	if err != nil || !s.optionsOf(call).described || mayBeStatementName(call.SQL) {
		return call, err
	}
	description, err := s.conn.PgConn().Prepare(ctx, "", call.SQL, nil)
	if err != nil {
		return call, err
	}
	return call, export.CheckColumns(columnNames(description.Fields))
}

// mayBeStatementName allows for pgx taking the name of a prepared statement in place of SQL.
func mayBeStatementName(sql string) bool { return !strings.ContainsAny(sql, " \t\r\n") }

package pqtext

import (
	"context"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// PID returns 0, since lib/pq keeps the process ID to itself.
func (s *pqSession) PID() uint32 { return 0 }

// Sending asks the server about backslashes where they matter, since lib/pq does not keep what it reports.
func (s *pqSession) Sending(ctx context.Context, call backend.Call, sent *querylog.Sent) (backend.Call, error) {
	sent.AddArgs(call.Args)
	sent.Encoder = s
	if sqlscan.DependsOnBackslashes(call.SQL) {
		// If SHOW fails, as in a failed transaction, so will the statement, whose error is the one to report.
		row, err := s.firstRow(ctx, "SHOW standard_conforming_strings")
		sent.Backslashes = err == nil && len(row) == 1 && row[0] == "off"
	}
	return call, nil
}

// EncodeArg gives the text that lib/pq sends. database/sql has called any Valuer already, and the argument is its answer.
func (s *pqSession) EncodeArg(arg *querylog.Arg) bool {
	switch v := arg.Value.(type) {
	case nil:
		arg.Null = true
		return true
	case string:
		arg.MayBeBytea = true
	case []byte:
		arg.MayBeBytea = true
		arg.Null = v == nil
	}
	text, ok := argText(arg.Value)
	arg.Text = text
	return ok
}

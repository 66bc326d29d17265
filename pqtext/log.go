package pqtext

import (
	"context"
	"slices"

	"github.com/pgtext/pgtext/internal/backend"
)

// PID returns 0, since lib/pq keeps the process ID to itself.
func (s *pqSession) PID() uint32 { return 0 }

// BackslashEscapes asks the server, since lib/pq does not keep what it reports.
// If SHOW fails, as in a failed transaction, so will the statement, whose error is the one to report.
func (s *pqSession) BackslashEscapes(ctx context.Context) bool {
	row, err := s.Ask(ctx, "SHOW standard_conforming_strings")
	return err == nil && slices.Equal(row, []string{"off"})
}

// TextChangesScan and PrepareText have nothing to do, since the text is made from lib/pq's values.
func (s *pqSession) TextChangesScan(context.Context, backend.Call) bool { return false }

func (s *pqSession) PrepareText(backend.Rows) {}

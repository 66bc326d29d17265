package pqtext

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// PID returns 0, since lib/pq keeps the process ID to itself.
func (s *pqSession) PID() uint32 { return 0 }

// Sending asks the server about backslashes where they matter, since lib/pq does not keep what it reports.
func (s *pqSession) Sending(ctx context.Context, call backend.Call, sent *querylog.Sent) (backend.Call, error) {
	sent.AddArgs(call.Args)
	if sent.Encoder = s; sqlscan.DependsOnBackslashes(call.SQL) {
		// If SHOW fails, as in a failed transaction, so will the statement, whose error is the one to report.
		row, err := s.Ask(ctx, "SHOW standard_conforming_strings")
		sent.Backslashes = err == nil && slices.Equal(row, []string{"off"})
	}
	return call, nil
}

// EncodeArg gives the text that lib/pq sends. database/sql has called any Valuer already, and the argument is its answer.
func (s *pqSession) EncodeArg(arg *querylog.Arg) bool {
	switch v := arg.Value.(type) {
	case nil:
		arg.Null = true
	case int64, bool:
		arg.Text = fmt.Sprint(v)
	case float64:
		arg.Text = strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		arg.Text = timeText(v)
	case string:
		arg.Text, arg.MayBeBytea = v, true
	case []byte:
		arg.Text, arg.MayBeBytea, arg.Null = string(v), true, v == nil
	default:
		return false
	}
	return true
}

// timeText goes through an array, the only public way to lib/pq's encoder that heeds pq.EnableInfinityTs.
func timeText(t time.Time) string {
	array, _ := pq.GenericArray{A: []time.Time{t}}.Value() // fails only for other types
	text, _ := array.(string)
	return strings.Trim(text, `{"}`)
}

package backend

import (
	"cmp"
	"slices"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/nest"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// Outside a transaction an export runs read-only. The generic Session sends no statement of its own, so it cannot have
// a server enforce that. It reads the statement's keywords instead.

// checkReadOnly refuses an export's INSERT, UPDATE, DELETE or MERGE outside a transaction.
func checkReadOnly(call Call) error {
	statement, ok := nest.Parse(call.SQL, false)
	if call.InTx || !ok || !statement.Writes {
		return nil
	}
	plan := source.Plan{ReadOnly: true}
	return plan.Failed(readOnlyError{})
}

// A readOnlyError stands for the server's refusal, and has its SQLSTATE.
type readOnlyError struct{}

func (readOnlyError) Error() string    { return "cannot write in a read-only transaction" }
func (readOnlyError) SQLState() string { return "25006" }

// InTxAfter reports whether a connection is in a transaction after it has run sql, going by its first words.
func InTxAfter(sql string, before bool) bool {
	var first sqlscan.Token
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.Blank {
			continue
		}
		first = cmp.Or(first, t)
		switch {
		case first.Is("begin"), first.Is("start"):
			return true
		case !slices.ContainsFunc(endsTx, first.Is), t.Is("to"): // ROLLBACK TO keeps the transaction
			return before
		}
	}
	return before && first.Text == ""
}

var endsTx = []string{"commit", "end", "rollback", "abort"}

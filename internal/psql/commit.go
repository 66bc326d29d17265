package psql

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/source"
)

// doubtful matches the error codes that do not say whether a COMMIT went through: none at all, a lost connection as a
// pooler reports it, a shutdown, a fault of the server's, and statement_completion_unknown.
var doubtful = regexp.MustCompile(`^($|08|57|58|XX|40003)`)

// Commit commits tx. Its error wraps atomicfile.ErrUnknownOutcome unless it is sure that nothing was committed.
func Commit(ctx context.Context, tx *sql.Tx) error {
	// This also shows that the connection was still there just before.
	id, err := source.Ask(ctx, source.Of(tx), "SELECT pg_catalog.pg_current_xact_id_if_assigned()")
	if err != nil {
		return fmt.Errorf("nothing was committed: %w", err)
	}
	switch err := tx.Commit(); {
	case err == nil:
		return nil
	case !doubtful.MatchString(source.SQLState(err)):
		return fmt.Errorf("the commit failed, and nothing was changed: %w", err)
	case id[0][0] == "": // it wrote to no table of this server's, but may have to a foreign one
		return fmt.Errorf("%w: %w", atomicfile.ErrUnknownOutcome, err)
	default:
		return fmt.Errorf("%w, which SELECT pg_xact_status('%s') tells: %w", atomicfile.ErrUnknownOutcome, id[0][0], err)
	}
}

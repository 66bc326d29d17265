package psql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/source"
)

// ErrUnknownOutcome marks the error of a commit that may have gone through.
var ErrUnknownOutcome = errors.New("it is not known whether the commit went through")

// Commit commits tx. Its error wraps ErrUnknownOutcome unless it is sure that nothing was committed.
func Commit(ctx context.Context, tx *sql.Tx) error {
	id, err := transactionID(ctx, tx)
	if err != nil {
		return err
	}
	return commit(tx, id)
}

// transactionID returns the ID by which a user can look up the outcome of a commit, or "" if tx has none.
// The answer also shows that the connection was still there just before the commit.
func transactionID(ctx context.Context, tx *sql.Tx) (string, error) {
	rows, err := source.Ask(ctx, source.Of(tx), "SELECT pg_catalog.pg_current_xact_id_if_assigned()")
	if err != nil {
		return "", fmt.Errorf("nothing was committed: %w", err)
	}
	return rows[0][0], nil
}

// commit is Commit for a transaction whose ID is known.
func commit(tx *sql.Tx, id string) error {
	err := tx.Commit()
	switch {
	case err == nil:
		return nil
	case !servererror.MayHaveCommitted(err):
		return fmt.Errorf("the commit failed, and nothing was changed: %w", err)
	case id == "": // it wrote to no table of this server's, but may have to a foreign one
		return fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	default:
		return fmt.Errorf("%w, which SELECT pg_xact_status('%s') tells: %w", ErrUnknownOutcome, id, err)
	}
}

package export

import (
	"errors"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/servererror"
)

// ErrNotCommitted is for the error of a [Files.Commit] to wrap, if it is sure that nothing was committed.
// The new files are then removed.
var ErrNotCommitted = errors.New("export: nothing was committed")

// errCommitAfterLimit keeps a DELETE … RETURNING from being committed when only some of its rows were written.
var errCommitAfterLimit = refusef("Limit has left rows out of the files, so the transaction was not committed: limit the statement itself")

// commitStep returns the step that commits f.Commit, or nil if there is nothing to commit.
func (f Files) commitStep() atomicfile.Commit {
	if f.Commit == nil {
		return nil
	}
	return func() (mayHaveCommitted bool, err error) {
		err = f.Commit.Commit()
		return !errors.Is(err, ErrNotCommitted) && servererror.MayHaveCommitted(err), err
	}
}

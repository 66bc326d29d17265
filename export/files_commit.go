package export

import "github.com/pgtext/pgtext/internal/atomicfile"

// finish comes after the last row is written, and before the commit. sync waits until the files are on the disk.
func (f Files) finish(stats Stats, sync func() error) error {
	if f.Commit != nil && stats.Truncated { // the rows that were left out would be lost
		return refusef("Limit has left rows out of the files, so the transaction was not committed: limit the statement itself")
	}
	if f.Finish == nil {
		return nil
	}
	if err := sync(); err != nil {
		return err
	}
	return f.Finish.Finish()
}

// commit returns the function that commits f.Commit, or nil if there is nothing to commit.
func (f Files) commit() atomicfile.Commit {
	if f.Commit == nil {
		return nil
	}
	return f.Commit.Commit
}

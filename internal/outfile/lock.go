package outfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const lockName = ".pgtext.lock"

// lockFolder waits until no other feed, of any process, is publishing into a folder.
// The system ends the lock of a killed process, so a lock file that is left behind does no harm.
func lockFolder(ctx context.Context, folder string) (unlock func(), err error) {
	path := filepath.Join(folder, lockName)
	for {
		var lock *os.File
		err := temporaries.change(func() (err error) {
			if lock, err = tryLock(path); lock != nil {
				temporaries.add(path, os.Remove)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("export: cannot lock %s: %w", path, withoutPath(err))
		}
		if lock != nil {
			return func() {
				temporaries.remove(path)
				_ = lock.Close() // nothing was written
			}, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

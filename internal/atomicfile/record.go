package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// A record is a hidden file in which a set lists its temporary files. The set keeps it locked, so a record that can be
// locked is that of a killed run. The records of a folder are numbered from 0, so that they can be found without
// reading the folder, which may be huge.

// note adds a temporary file to the set's record. If no record can be made, the set works without one.
func (s *Set) note(path string) {
	if s.record == nil {
		s.Home = cmp.Or(s.Home, filepath.Dir(path))
		s.record = newRecord(s.Home)
	}
	if rel, err := filepath.Rel(s.Home, path); err == nil && s.record != nil {
		_, _ = fmt.Fprintf(s.record, "%q\n", rel) // a full disk fails the file itself
	}
}

// newRecord clears away the killed runs of a folder, and takes the first number that is free.
func newRecord(folder string) (record *os.File) {
	const maxGap = 16 // runs that have ended leave gaps in the numbers
	for n, gap := 0, 0; gap < maxGap; n++ {
		path := filepath.Join(folder, fmt.Sprintf(".pgtext.%d.tmp", n))
		if exists(path) {
			clearIfDead(path)
		} else {
			gap++
		}
		if record != nil {
			continue
		}
		var err error
		record, err = tryLock(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil
		}
	}
	return record
}

// clearIfDead removes a record and the files that it lists, unless its run is alive or is another user's.
func clearIfDead(path string) {
	if dead, _ := tryLock(path, os.O_RDWR, 0); dead != nil {
		removeListed(dead)
		unlock(dead)
	}
}

func removeListed(record *os.File) {
	if info, err := record.Stat(); err != nil || !info.Mode().IsRegular() {
		return
	}
	for lines := bufio.NewScanner(record); lines.Scan(); {
		if path, _ := strconv.Unquote(lines.Text()); isTemporary.MatchString(filepath.Base(path)) {
			_ = os.Remove(filepath.Join(filepath.Dir(record.Name()), path)) // it may have been renamed before the run died
		}
	}
}

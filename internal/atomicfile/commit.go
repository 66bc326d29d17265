package atomicfile

import (
	"fmt"
	"os"
	"strings"

	"github.com/pgtext/pgtext/internal/servererror"
)

// A Commit ends a transaction that leaves a set's files as the only copy of their rows.
type Commit func() error

// keepAndCommit renames the files to NAME.TOKEN.kept, which no later run removes, and then commits. So the rows are safe
// whenever the process is killed. The files lose that protection only if the server has refused the commit.
func (s *Set) keepAndCommit() error {
	for _, f := range s.files {
		if f.temporary == "" {
			continue
		}
		kept := keptName(f.target.Path, s.token)
		if err := os.Rename(f.temporary, kept); err != nil {
			return f.target.Fail(err)
		}
		f.temporary = kept
	}
	s.syncNames(s.files)
	s.keep = true // even if the commit panics
	err := s.commit()
	s.keep = err == nil || servererror.MayHaveCommitted(err)
	return err
}

// tellWhatIsKept adds the names of the kept files, if there are any, to an error during or after the commit.
func (s *Set) tellWhatIsKept(err error) error {
	var paths []string
	for _, f := range s.files {
		if s.keep && f.temporary != "" {
			paths = append(paths, f.temporary)
		}
	}
	if paths == nil {
		return err
	}
	const most = 3
	names := strings.Join(paths[:min(most, len(paths))], ", ")
	if len(paths) > most {
		names += fmt.Sprintf(" and %d more files with the same ending", len(paths)-most)
	}
	return fmt.Errorf("%w\nThe output is kept in %s", err, names)
}

package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// Steps come when a set's files are whole and synced, and before any gets its name. Either may be nil.
// If one fails, the old files stay and the new ones are removed.
type Steps struct {
	Check func() error
	// Commit is for a transaction that leaves the files as the only copy of their rows. They are first renamed to
	// NAME.TOKEN.kept, which nothing removes. They stay there if its error wraps [ErrUnknownOutcome], if the process
	// is killed, or if they cannot get their names. Once it has succeeded, the end of the context stops nothing.
	Commit func() error
}

// ErrUnknownOutcome marks the error of a commit that may have gone through.
var ErrUnknownOutcome = errors.New("it is not known whether the commit went through")

type stepsKey struct{}

// WithSteps returns a context whose sets take these steps. That gets them through export's functions, whose
// arguments are public.
func WithSteps(ctx context.Context, steps Steps) context.Context {
	return context.WithValue(ctx, stepsKey{}, steps)
}

func (s *Set) commit(commit func() error) error {
	for _, f := range s.files {
		if f.temporary == "" {
			continue
		}
		dir, base := splitShort(f.target.Path)
		kept := dir + base + "." + s.token + ".kept"
		if err := os.Rename(f.temporary, kept); err != nil {
			return f.target.Fail(err)
		}
		f.temporary = kept
	}
	s.syncNames(s.files)
	s.keep = true // even if it panics
	err := commit()
	s.keep = err == nil || errors.Is(err, ErrUnknownOutcome)
	return err
}

// A KeptError is a failure during or after a commit, which leaves rows in files that lack their names.
type KeptError struct {
	Err   error
	Paths []string
}

func (e *KeptError) Unwrap() error { return e.Err }

func (e *KeptError) Error() string {
	const most = 3
	names := strings.Join(e.Paths[:min(most, len(e.Paths))], ", ")
	if len(e.Paths) > most {
		names += fmt.Sprintf(" and %d more files that end alike", len(e.Paths)-most)
	}
	return fmt.Sprintf("%v\nThe output is kept in %s", e.Err, names)
}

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
	return &KeptError{err, paths}
}

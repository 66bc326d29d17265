package outfile

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// A Spool is a private file in the system's temporary folder, for output that is sent on only once it is whole.
type Spool struct {
	*os.File
	named bool
}

// NewSpool returns an empty Spool. Discard must be called.
func NewSpool() (*Spool, error) {
	f, err := temporaries.create(filepath.Join(os.TempDir(), "pgtext-"+rand.Text()), 0o600)
	if err != nil {
		return nil, err
	}
	// Where an open file can do without its name, not even a killed process leaves it behind.
	s := &Spool{File: f, named: os.Remove(f.Name()) != nil}
	if !s.named {
		temporaries.forget(f.Name())
	}
	return s, nil
}

// Discard closes and removes the file.
func (s *Spool) Discard() {
	_ = s.Close() // nothing in it is wanted any more
	if s.named {
		temporaries.remove(s.Name())
	}
}

// TempDir makes a private folder in the system's temporary folder, which RemoveTemporaries removes with all that is
// in it. So does remove, which must be called.
func TempDir() (path string, remove func(), err error) {
	err = temporaries.change(func() (err error) {
		if path, err = os.MkdirTemp("", "pgtext-"); err == nil {
			temporaries.add(path, os.RemoveAll)
		}
		return err
	})
	if err != nil {
		return "", nil, err
	}
	return path, func() {
		_ = os.RemoveAll(path) // the export's own result matters more
		temporaries.forget(path)
	}, nil
}

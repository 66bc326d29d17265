package outfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxSyncs is how many closed files may be waiting for the disk. A file system serves several with one commit of its
// journal, and the limit bounds the open files.
const maxSyncs = 16

// A Set is files that get their names together, once all are whole. Several goroutines may create and write its files.
type Set struct {
	// OneAtATime may be set before files are created, to say that only one is written at a time. It may use more cores.
	OneAtATime bool

	ctx   context.Context
	token string // is in each temporary name
	syncs errgroup.Group

	mu      sync.Mutex
	files   []*File
	syncErr error
}

// NewSet returns an empty set, which cannot be published once ctx has ended. Discard must be called.
func NewSet(ctx context.Context) *Set {
	s := &Set{ctx: ctx, token: rand.Text()[:10]}
	s.syncs.SetLimit(maxSyncs)
	return s
}

// Create starts a file, which is compressed if its extension asks for that.
// It refuses a name that leads to the same file as an earlier one, and a file that is sure not to be replaceable.
func (s *Set) Create(name string) (*File, error) {
	t, err := findTarget(name)
	if err == nil && s.has(t) {
		err = errSameFile
	}
	if err != nil {
		return nil, fmt.Errorf("export: %w", writeError(name, err))
	}
	f := &File{name: name, target: t, compression: s.compressionFor(name)}
	if err := s.add(f); err != nil {
		return nil, err
	}
	return f, nil
}

func (s *Set) compressionFor(name string) *Compression {
	c := CompressionFor(name)
	if c == Zstd && s.OneAtATime {
		return parallelZstd
	}
	return c
}

// has finds the names of one file that its temporary name does not give away: hard links and descriptors.
func (s *Set) has(t target) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.files {
		if os.SameFile(f.target.old, t.old) {
			return true
		}
	}
	return false
}

// add opens f as one of the set.
func (s *Set) add(f *File) error {
	f.set = s
	if err := f.open(); err != nil {
		return fmt.Errorf("export: %w", writeError(f.name, err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, f)
	return s.syncErr // there is no point in going on
}

func (s *Set) syncAndClose(f *File) {
	f.synced = make(chan struct{})
	s.syncs.Go(func() (err error) {
		defer close(f.synced)
		if !f.target.inPlace {
			err = f.disk.file.Sync()
		}
		if err = errors.Join(err, f.disk.file.Close()); err != nil {
			err = fmt.Errorf("export: %w", writeError(f.name, err))
			s.mu.Lock()
			defer s.mu.Unlock()
			s.syncErr = err
		}
		return err
	})
}

// Publish gives the files their names, one after another. Each must have been closed.
func (s *Set) Publish() error {
	if err := s.waitUntilWhole(); err != nil {
		return err
	}
	if err := s.checkTargets(); err != nil {
		return err
	}
	if err := temporaries.change(func() error { return rename(s.files) }); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	return nil
}

// waitUntilWhole returns nil once every file is on the disk, unless the context has ended.
func (s *Set) waitUntilWhole() error {
	if err := s.syncs.Wait(); err != nil {
		return err
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	for _, f := range s.files {
		if !f.closed {
			return fmt.Errorf("export: %s is not whole", f.name)
		}
	}
	return nil
}

// checkTargets looks again for what would stop the renames halfway, since the export may have taken hours.
func (s *Set) checkTargets() error {
	for _, f := range s.files {
		if f.temporary == "" {
			continue
		}
		if _, err := os.Lstat(f.temporary); err != nil {
			return fmt.Errorf("export: cannot write %s: its temporary file is gone: %w", f.name, err)
		}
		if now, err := os.Lstat(f.target.path); err == nil && now.IsDir() {
			return fmt.Errorf("export: %w", writeError(f.name, errDirectory))
		}
	}
	return nil
}

// rename gives whole files their names, and makes that last through a loss of power.
func rename(files []*File) error {
	folders := map[string]bool{}
	for i, f := range files {
		if f.temporary == "" {
			continue
		}
		if err := os.Rename(f.temporary, f.target.path); err != nil {
			if len(files) > 1 {
				err = fmt.Errorf("after %d of %d files had been replaced: %w", i, len(files), err)
			}
			return err
		}
		temporaries.forget(f.temporary)
		f.temporary, folders[filepath.Dir(f.target.path)] = "", true
	}
	syncFolders(folders)
	return nil
}

// syncFolders reports no error, since not every system can sync a folder, and then does without.
func syncFolders(paths map[string]bool) {
	var syncs errgroup.Group
	syncs.SetLimit(maxSyncs)
	for path := range paths {
		syncs.Go(func() error {
			folder, err := os.Open(path)
			if err != nil {
				return err
			}
			return errors.Join(folder.Sync(), folder.Close())
		})
	}
	_ = syncs.Wait()
}

// Discard removes whatever has not been published. Nothing may be writing to the files.
func (s *Set) Discard() {
	_ = s.syncs.Wait() // Publish reports this error, and otherwise another has come first
	for _, f := range s.files {
		f.discard()
	}
}

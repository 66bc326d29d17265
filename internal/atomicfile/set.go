// Package atomicfile writes files that appear whole or not at all.
//
// A [File] is written under a temporary name beside its target. Its [Set] renames all its files once all are whole.
// renameio syncs, closes and renames in one step, but a set closes thousands of files long before it renames the first.
package atomicfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Whole files are synced in rounds, since a file system serves many syncs at once with few commits of its journal.
// A sync after each file would hold up the making of the next. A round has from minRound to maxRound files, which
// also bounds the number of open files, and maxSyncs is how many syncs run at a time.
const (
	minRound = 64
	maxRound = 256
	maxSyncs = 64
)

// A Set is files that get their names together. Several goroutines may create and write them.
type Set struct {
	// Home is the folder in which the set lists its temporary files, so that a later set can remove them if the
	// process is killed. The default is the folder of the first file.
	Home string

	ctx       context.Context
	cancel    context.CancelFunc
	commit    Commit // or nil
	token     string // is in each temporary name
	stopWatch func() bool
	keep      bool // the files may be the only copy of their rows

	// disk keeps rounds of syncs apart from the making of files. The end of the context does not wait for it.
	disk      sync.Mutex
	unsynced  []*File
	roundSize int
	syncErr   error

	mu      sync.Mutex
	files   []*File
	folders []string // that the set has made, each after its parent
	record  *os.File
}

// NewSet returns an empty set, which cannot be published once ctx has ended. commit may be nil.
// Discard must be called.
func NewSet(ctx context.Context, commit Commit) *Set {
	s := &Set{commit: commit, token: rand.Text()[:tokenSize], roundSize: roundSize()}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.stopWatch = context.AfterFunc(s.ctx, s.removeAll)
	return s
}

// Create starts a file. Nobody may read it who could not read the one that it replaces, or whom limit keeps out.
// limit may be nil.
func (s *Set) Create(t Target, limit *Access) (_ *File, err error) {
	f := &File{set: s, target: t}
	if t.InPlace {
		f.file, err = openInPlace(s.ctx, t.name)
	} else if t.Old != nil {
		limit = limit.narrow(t.Path)
	}
	s.disk.Lock()
	defer s.disk.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.InPlace && s.ctx.Err() == nil {
		err = f.createTemporary(limit)
	}
	if f.file != nil {
		s.files = append(s.files, f)
	}
	if err != nil {
		return nil, t.Fail(err)
	}
	return f, cmp.Or(s.ctx.Err(), s.syncErr) // after a failed sync the set cannot be published, so stop early
}

// syncAndClose takes a whole file, and may leave it for a later round.
func (s *Set) syncAndClose(f *File) {
	s.disk.Lock()
	defer s.disk.Unlock()
	s.unsynced = append(s.unsynced, f)
	if len(s.unsynced) >= s.roundSize || f.target.InPlace { // a pipe's reader waits for its end
		s.syncRound()
	}
}

// syncRound is called with disk locked.
func (s *Set) syncRound() {
	var syncs errgroup.Group
	syncs.SetLimit(maxSyncs)
	for _, f := range s.unsynced {
		syncs.Go(func() (err error) {
			if f.temporary != "" {
				err = f.file.Sync()
			}
			closeErr := f.file.Close()
			if err := errors.Join(err, closeErr); err != nil {
				return f.target.Fail(err)
			}
			return nil
		})
	}
	s.syncErr = cmp.Or(s.syncErr, syncs.Wait())
	s.unsynced = nil
}

// Wait returns nil once every file is on the disk, unless the context has ended. Each must have been closed.
func (s *Set) Wait() error {
	s.disk.Lock()
	defer s.disk.Unlock()
	s.syncRound()
	return cmp.Or(s.ctx.Err(), s.syncErr)
}

// Publish waits for the files, commits, calls before, and gives the files their names.
// last gets its name only when the others' are on the disk. Both arguments may be nil.
func (s *Set) Publish(before func() error, last *File) error {
	if err := s.Wait(); err != nil {
		return err
	}
	// From here on the end of the context stops nothing, since stopping halfway would be worse than finishing.
	if !s.stopWatch() {
		return s.ctx.Err()
	}
	if err := s.checkTargets(); err != nil {
		return err
	}
	if s.commit != nil {
		if err := s.keepAndCommit(); err != nil {
			return s.tellWhatIsKept(err)
		}
	}
	if err := s.renameAll(before, last); err != nil {
		return s.tellWhatIsKept(fmt.Errorf("export: %w", err))
	}
	return nil
}

func (s *Set) renameAll(before func() error, last *File) error {
	if before != nil {
		if err := before(); err != nil {
			return err
		}
	}
	others := slices.DeleteFunc(slices.Clone(s.files), func(f *File) bool { return f == last })
	if err := s.rename(others); err != nil {
		return err
	}
	if last == nil {
		return nil
	}
	return s.rename([]*File{last})
}

// checkTargets looks again for what would stop the renames halfway, since the export may have taken hours.
func (s *Set) checkTargets() error {
	for _, f := range s.files {
		if !f.closed {
			return f.target.Fail(errors.New("it is not whole"))
		}
		if f.temporary != "" && !exists(f.temporary) {
			return f.target.Fail(errors.New("its temporary file is gone"))
		}
		if now, err := os.Lstat(f.target.Path); err == nil && now.IsDir() {
			return f.target.Fail(errDirectory)
		}
	}
	return nil
}

// rename gives whole files their names, and makes that last through a loss of power.
func (s *Set) rename(files []*File) error {
	for i, f := range files {
		if f.temporary == "" {
			continue
		}
		if err := os.Rename(f.temporary, f.target.Path); err != nil {
			if len(files) > 1 {
				err = fmt.Errorf("after %d of %d files had been replaced: %w", i, len(files), err)
			}
			return err
		}
		f.temporary = ""
	}
	s.syncNames(files)
	return nil
}

// syncNames syncs the folders that hold the files, and those that hold the set's new folders.
func (s *Set) syncNames(files []*File) {
	paths := slices.Clone(s.folders)
	for _, f := range files {
		if !f.target.InPlace {
			paths = append(paths, f.target.Path)
		}
	}
	SyncParents(paths...)
}

// SyncParents syncs the folder of each path. It reports no error, since not every system can sync a folder.
func SyncParents(paths ...string) {
	folders := map[string]bool{}
	for _, path := range paths {
		folders[filepath.Dir(path)] = true
	}
	var syncs errgroup.Group
	syncs.SetLimit(maxSyncs)
	for path := range folders {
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

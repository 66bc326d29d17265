package atomicfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// temporaries are the files and folders that this process has made, and has neither published nor removed.
var temporaries = registry{paths: map[string]bool{}}

type registry struct {
	// Each change on the disk holds running for reading. So exports do not wait for each other, but
	// RemoveTemporaries waits for them all.
	running sync.RWMutex
	stopped bool

	mu    sync.Mutex
	paths map[string]bool
}

var errStopped = errors.New("the process is about to exit")

// RemoveTemporaries removes every file of the process that has not been published, and the folders made for them.
// It is for a signal handler that is about to exit. It waits for a set that is being renamed, and makes every later
// attempt to create or publish a file fail.
func RemoveTemporaries() {
	temporaries.running.Lock()
	defer temporaries.running.Unlock()
	temporaries.stopped = true
	temporaries.mu.Lock()
	defer temporaries.mu.Unlock()
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(temporaries.paths))) { // a folder comes after what is in it
		_ = os.Remove(path) // nobody is left to tell
	}
}

// change runs do, which RemoveTemporaries then cannot interrupt. Calls must not be nested.
func (r *registry) change(do func() error) error {
	r.running.RLock()
	defer r.running.RUnlock()
	if r.stopped {
		return errStopped
	}
	return do()
}

func (r *registry) add(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.paths[path] = true
}

func (r *registry) forget(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.paths, path)
}

// create makes a file that must not exist yet.
func (r *registry) create(path string, mode fs.FileMode) (f *os.File, err error) {
	err = r.change(func() error {
		if f, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode); err == nil {
			r.add(path)
		}
		return err
	})
	return f, err
}

// remove removes a file or an empty folder. It reports no error, since the one that led here matters more.
func (r *registry) remove(path string) (removed bool) {
	err := r.change(func() error {
		r.forget(path) // first, since another export of this process may use the path as soon as it is free
		return os.Remove(path)
	})
	return err == nil
}

// temporaryName returns .NAME.TOKEN.tmp, beside target.
//
// The files of a set share one token. So two names that the file system takes for one, whether by their case, their
// accents or a mount, also have one temporary name, and creating the second fails.
func temporaryName(target, token string) string {
	dir, base := splitShort(target)
	return dir + "." + base + "." + token + ".tmp"
}

const tokenSize = 10

// splitShort splits a path, and shortens its last element to leave room within the usual limit of 255 bytes.
func splitShort(path string) (dir, base string) {
	const longest = 200
	if dir, base = filepath.Split(path); len(base) > longest {
		sum := sha256.Sum256([]byte(strings.ToLower(base)))
		base = fmt.Sprintf("%s~%x", strings.ToValidUTF8(base[:longest], ""), sum[:8])
	}
	return dir, base
}

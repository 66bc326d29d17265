package atomicfile

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
)

// An Access says who may use a file.
type Access struct {
	mode     fs.FileMode
	uid, gid int    // -1 for the process's own
	acl      string // as the system stores it, or "" for none
}

// AccessOf returns an access that lets in nobody whom one of these files or folders keeps out.
// It returns nil if none of them exists.
func AccessOf(paths ...string) (a *Access) {
	for _, path := range paths {
		a = a.narrow(path)
	}
	return a
}

// narrow returns what both a, which may be nil, and the file at path allow.
func (a *Access) narrow(path string) *Access {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return a
	}
	b := &Access{mode: info.Mode().Perm(), acl: readACL(path)}
	b.uid, b.gid = ownerOf(info)
	if info.IsDir() { // a user who may enter a folder can reach its files, and any other cannot
		b.mode = b.mode & 0o111 * 7 // whoever may enter it gets all three rights
		if b.mode == 0o777 && b.acl == "" {
			return a
		}
	}
	if a == nil {
		return b
	}
	both := *a
	if a.gid != b.gid || a.acl != b.acl {
		both = a.withoutGroups()
		*b = b.withoutGroups()
	}
	both.mode &= b.mode
	if a.uid != b.uid {
		both.uid = -1
	}
	return &both
}

// withoutGroups returns an access that is no wider than a, whichever group the file gets, and without an ACL.
// The owner keeps its rights, and the others get only those that everybody had.
func (a *Access) withoutGroups() Access {
	everybody := a.mode >> 3 & a.mode & 0o7
	if a.acl != "" { // an ACL may deny a user whom the mode lets in
		everybody = 0
	}
	return Access{mode: a.mode&0o700 | everybody<<3 | everybody, uid: a.uid, gid: -1}
}

// giveTo gives a private file this access. Where it cannot, the file gets a narrower one.
func (a *Access) giveTo(file *os.File) error {
	given := *a
	if a.gid >= 0 && file.Chown(-1, a.gid) != nil {
		given = a.withoutGroups()
	}
	if err := writeACL(file, given); err == nil {
		_ = file.Chmod(given.mode) // some file systems have no modes
	} else if runtime.GOOS == "windows" { // where no mode keeps a file private
		return fmt.Errorf("it cannot be given the old file's ACL: %w", err)
	}
	_ = file.Chown(a.uid, -1) // only root may; if the writer stays the owner, it learns nothing new
	return nil
}

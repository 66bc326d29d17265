package outfile

import (
	"errors"
	"io/fs"
	"os"
)

// retarget makes a closed file go to another target. Its temporary file moves beside that.
func (f *File) retarget(t target) error {
	if f.target.inPlace || t.inPlace {
		return errNotRegular
	}
	<-f.synced // Windows does not rename a file that is open
	path := temporaryName(t.path, f.set.token)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(errSameFile, err)
	}
	err := temporaries.change(func() error {
		temporaries.add(path, os.Remove)
		return os.Rename(f.temporary, path)
	})
	if err != nil {
		temporaries.forget(path)
		return err
	}
	temporaries.forget(f.temporary)
	f.name, f.temporary, f.target = t.path, path, t
	if t.old == nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	copyPermissions(file, t.old)
	return file.Close()
}

package feed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

// A Manifest is export.Manifest, which declares the keys where users can read of them.
type Manifest interface {
	Paths() ([]string, error)
}

// A Lister returns the paths that a stored manifest lists. It is List[export.Manifest].
type Lister func(name string) ([]string, error)

// List is ReadManifest for the paths alone.
func List[M Manifest](name string) ([]string, error) {
	_, paths, err := ReadManifest[M](name)
	return paths, err
}

// ReadManifest reads and checks a manifest. None of its paths leaves its folder, except through a link.
func ReadManifest[M Manifest](name string) (m M, paths []string, _ error) {
	data, err := readSmallFile(name)
	if err == nil && len(data) == 0 {
		err = errEmptyFile
	}
	if err == nil {
		jsonErr := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &m) // an editor may have added a byte-order mark
		// A later version explains keys of other types.
		_, otherType := errors.AsType[*json.UnmarshalTypeError](jsonErr)
		if paths, err = m.Paths(); jsonErr != nil && (err == nil || !otherType) {
			err = fmt.Errorf("it is not a manifest's JSON in UTF-8: %w", jsonErr)
		}
	}
	if err != nil {
		return m, nil, fmt.Errorf("cannot read the manifest %s: %w", name, atomicfile.WithoutPath(err))
	}
	return m, paths, nil
}

var errEmptyFile = errors.New("it is empty")

// maxManifestSize allows for about a million files.
const maxManifestSize = 256 << 20

func readSmallFile(name string) ([]byte, error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, atomicfile.ErrNotRegular
	case info.Size() > maxManifestSize:
		return nil, fmt.Errorf("it is larger than %d MB", maxManifestSize>>20)
	}
	return os.ReadFile(name)
}

// CheckUnlisted refuses to replace files that a manifest other than own lists, since it would then describe the new
// ones wrongly. It looks in the files' folders and those above, at the names that end in .json or hold "manifest".
func CheckUnlisted(names []string, own string, list Lister) error {
	files, folders := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if path, err := realPath(name); err == nil {
			files[path] = true
			for dir := filepath.Dir(path); !folders[dir]; dir = filepath.Dir(dir) {
				folders[dir] = true
			}
		}
	}
	own, _ = realPath(own) // "" if there is none yet
	for dir := range folders {
		entries, _ := os.ReadDir(dir) // a folder above need not be readable
		for _, entry := range entries {
			name := filepath.Join(dir, entry.Name())
			if files[name] || name == own || !entry.Type().IsRegular() || !startsAsManifest(name) {
				continue
			}
			paths, _ := list(name) // none if it is something else
			for _, path := range paths {
				if files[filepath.Join(dir, path)] {
					return fmt.Errorf("export: the manifest %s lists %s, which this run would replace: make it this run's manifest, or remove it", name, path)
				}
			}
		}
	}
	return nil
}

// startsAsManifest spares reading a file of rows, which may be large.
func startsAsManifest(name string) bool {
	if base := strings.ToLower(filepath.Base(name)); !strings.HasSuffix(base, ".json") && !strings.Contains(base, "manifest") {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 1024)
	n, _ := file.Read(start)
	return bytes.Contains(start[:n], []byte(`"started_at"`))
}

package outfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ManifestVersion is the version of the manifests that this release writes and reads.
// Later releases add keys without changing it.
const ManifestVersion = 1

// maxManifestSize allows for about a million files.
const maxManifestSize = 256 << 20

// A FileEntry is what a manifest says of one file.
type FileEntry struct {
	Path   string `json:"path"` // relative to the manifest's folder, with forward slashes
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// A listing is the part of a manifest that concerns its files. The whole is export.Manifest.
type listing struct {
	Version int           `json:"version"`
	Tables  []listedTable `json:"tables"`
}

type listedTable struct {
	Name  string      `json:"name"`
	Files []FileEntry `json:"files"`
}

var errEmptyFile = errors.New("it is empty")

// readManifest returns the files that a manifest lists. None of their paths leaves its folder, except through a link.
func readManifest(name string) ([]FileEntry, error) {
	files, err := readListing(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the manifest %s: %w", name, withoutPath(err))
	}
	return files, nil
}

func readListing(name string) (files []FileEntry, _ error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotRegular
	case info.Size() == 0:
		return nil, errEmptyFile
	case info.Size() > maxManifestSize:
		return nil, fmt.Errorf("it is larger than %d MB", maxManifestSize>>20)
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var l listing
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &l) // an editor may have added a byte-order mark
	switch {
	case l.Version > ManifestVersion:
		return nil, fmt.Errorf("it has version %d, which needs a later release of pgtext", l.Version)
	case err != nil:
		return nil, fmt.Errorf("it is not a manifest's JSON in UTF-8: %w", err)
	case l.Version < 1 || l.Tables == nil:
		return nil, errors.New(`it lacks "version" or "tables"`)
	}
	for _, table := range l.Tables {
		if len(table.Files) == 0 {
			return nil, fmt.Errorf("table %q has no files", table.Name)
		}
		for _, file := range table.Files {
			if !filepath.IsLocal(filepath.FromSlash(file.Path)) {
				return nil, fmt.Errorf("the path %q is not inside its folder", file.Path)
			}
		}
		files = append(files, table.Files...)
	}
	return files, nil
}

var errNotRegular = errors.New("it is not an ordinary file")

// isAbsent reports whether readManifest found nothing to read. An empty file is what mktemp or touch leaves.
func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errEmptyFile) }

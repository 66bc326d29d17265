package feed

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

// CheckUnlisted refuses to replace files that a manifest other than own lists, since it would then describe the new
// ones wrongly. It looks for manifests in the files' folders and in those above.
func CheckUnlisted(names []string, own string) error {
	files := existingFiles(names)
	own, _ = realPath(own) // "" if there is none yet
	for folder := range foldersAbove(files) {
		for _, name := range FindManifests(folder) {
			if files[name] || name == own {
				continue
			}
			_, paths, _ := ReadManifest(name) // none if it is something else
			for _, path := range paths {
				if files[filepath.Join(folder, path)] {
					return fmt.Errorf("export: the manifest %s lists %s, which this run would replace: "+
						"make it this run's manifest, or remove it", name, path)
				}
			}
		}
	}
	return nil
}

// FindManifests returns the names of the files in a folder that look like manifests. [ReadManifest] tells for sure.
func FindManifests(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be read shows none
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if entry.Type().IsRegular() && mayBeManifest(name) {
			names = append(names, name)
		}
	}
	return names
}

// existingFiles returns the real paths of those names that lead to ordinary files.
func existingFiles(names []string) map[string]bool {
	files := map[string]bool{}
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if path, err := realPath(name); err == nil {
			files[path] = true
		}
	}
	return files
}

func foldersAbove(files map[string]bool) map[string]bool {
	folders := map[string]bool{}
	for path := range files {
		for folder := filepath.Dir(path); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	return folders
}

// mayBeManifest judges by a file's name and first bytes, which spares reading large files of rows.
func mayBeManifest(name string) bool {
	// The manifest of a run that is still under way, or was killed, describes files that have not got their names.
	if atomicfile.IsUnpublished(name) {
		return false
	}
	base := strings.ToLower(filepath.Base(name))
	if !strings.HasSuffix(base, ".json") && !strings.Contains(base, "manifest") {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4<<10)
	n, _ := file.Read(start) // a file that cannot be read has no first bytes
	start = bytes.TrimLeft(start[:n], byteOrderMark+" \t\r\n")
	return bytes.HasPrefix(start, []byte("{")) &&
		(bytes.Contains(start, []byte(`"version"`)) || bytes.Contains(start, []byte(`"tables"`)))
}

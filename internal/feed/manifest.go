package feed

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

// This package knows two things of a manifest: its version, and the paths of its tables' files.
// Package export declares and fills in all the other keys.

// ManifestVersion is the version that pgtext writes, and the latest that it reads.
const ManifestVersion = 1

// maxManifestSize allows for about a million files.
const maxManifestSize = 256 << 20

const byteOrderMark = "\uFEFF"

var (
	errEmptyFile   = errors.New("it is empty")
	errNotManifest = errors.New(`it lacks "version" or "tables"`)
	errNoFiles     = errors.New("one of its tables has no files")
)

// Paths takes a manifest's version and the paths of each of its tables, and returns the paths in one list.
// It fails for a manifest that nobody may act on: one of a later version, one that lacks its tables or their files,
// or one with a path that leaves its folder.
func Paths(version int, tables [][]string) ([]string, error) {
	if err := checkVersion(version); err != nil {
		return nil, err
	}
	if tables == nil {
		return nil, errNotManifest
	}
	var all []string
	for _, paths := range tables {
		if len(paths) == 0 {
			return nil, errNoFiles
		}
		for _, path := range paths {
			if err := checkPath(path); err != nil {
				return nil, err
			}
		}
		all = append(all, paths...)
	}
	return slices.Compact(all), nil // the sheets of a workbook share one file
}

func checkVersion(version int) error {
	switch {
	case version > ManifestVersion:
		return fmt.Errorf("it has version %d, which needs a later release of pgtext", version)
	case version < 1:
		return errNotManifest
	}
	return nil
}

func checkPath(path string) error {
	if !filepath.IsLocal(filepath.FromSlash(path)) {
		return fmt.Errorf("the path %.200q is not inside its folder", path)
	}
	return nil
}

// ReadManifest returns the JSON of a stored manifest, and what [Paths] returns for it.
// None of the paths leaves the manifest's folder, except through a symbolic link.
func ReadManifest(name string) (data []byte, paths []string, err error) {
	data, err = readJSON(name)
	if err == nil {
		paths, err = decodePaths(data)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the manifest %s: %w", name, atomicfile.WithoutPath(err))
	}
	return data, paths, nil
}

// readJSON reads a file that holds one JSON value. Of a file of JSON Lines it reads little more than the first line.
func readJSON(name string) (json.RawMessage, error) {
	if err := checkSmallFile(name); err != nil {
		return nil, err
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	r := bufio.NewReader(file)
	start, err := r.Peek(len(byteOrderMark))
	if len(start) == 0 && errors.Is(err, io.EOF) {
		return nil, errEmptyFile
	}
	if bytes.Equal(start, []byte(byteOrderMark)) { // an editor may have added it
		_, _ = r.Discard(len(start)) // Peek has buffered these bytes
	}
	var data json.RawMessage
	decoder := json.NewDecoder(r)
	if err := decoder.Decode(&data); err != nil {
		return nil, notJSON(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, notJSON(errors.New("more follows its end"))
	}
	return data, nil
}

func notJSON(cause error) error {
	return fmt.Errorf("it is not a manifest's JSON in UTF-8: %w", cause)
}

// checkSmallFile refuses what could keep a reader waiting, or fill its memory.
func checkSmallFile(name string) error {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return atomicfile.ErrNotRegular
	case info.Size() > maxManifestSize:
		return fmt.Errorf("it is larger than %d MB", maxManifestSize>>20)
	}
	return nil
}

func decodePaths(data []byte) ([]string, error) {
	// The version is read alone and first, since in a later one the other keys may have other types.
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, notJSON(err)
	}
	if err := checkVersion(head.Version); err != nil {
		return nil, err
	}
	var body struct{ Tables []storedTable }
	err := json.Unmarshal(data, &body)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil, notJSON(err)
	}
	if err != nil {
		return nil, err
	}
	if body.Tables == nil {
		return nil, errNotManifest
	}
	tables := make([][]string, len(body.Tables))
	for i, table := range body.Tables {
		tables[i] = table
	}
	return Paths(head.Version, tables)
}

// A storedTable is the paths of one table, and a storedFile is one of them. Each is checked as soon as it is decoded,
// so that millions of empty objects are refused at the first, before they take any memory.
type (
	storedTable []string
	storedFile  string
)

func (t *storedTable) UnmarshalJSON(data []byte) error {
	var table struct{ Files []storedFile }
	if err := json.Unmarshal(data, &table); err != nil {
		return err
	}
	if len(table.Files) == 0 {
		return errNoFiles
	}
	for _, file := range table.Files {
		*t = append(*t, string(file))
	}
	return nil
}

func (f *storedFile) UnmarshalJSON(data []byte) error {
	var file struct{ Path string }
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	*f = storedFile(file.Path)
	return checkPath(file.Path)
}

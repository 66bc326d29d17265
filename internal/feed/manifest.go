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
	var body struct{ Tables json.RawMessage }
	if err := json.Unmarshal(data, &body); err != nil {
		return nil, notJSON(err)
	}
	if isMissing(body.Tables) {
		return nil, errNotManifest
	}
	tables := [][]string{}
	err := DecodeEach(body.Tables, func(table struct{ Files json.RawMessage }) error {
		paths, err := decodeFiles(table.Files)
		tables = append(tables, paths)
		return err
	})
	if err != nil {
		return nil, err
	}
	return Paths(head.Version, tables)
}

// decodeFiles returns the paths of one table.
func decodeFiles(files json.RawMessage) (paths []string, err error) {
	err = DecodeEach(files, func(file struct{ Path string }) error {
		paths = append(paths, file.Path)
		return checkPath(file.Path)
	})
	if err == nil && len(paths) == 0 {
		return nil, errNoFiles
	}
	return paths, err
}

// DecodeEach decodes the items of a manifest's array one at a time, until use fails. So millions of empty objects are
// refused at the first, before they take any memory. An UnmarshalJSON method could not do that: from Go 1.27 on,
// json.Unmarshal goes on to the next item after its error.
func DecodeEach[T any](array json.RawMessage, use func(T) error) error {
	if isMissing(array) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(array))
	if token, _ := decoder.Token(); token != json.Delim('[') {
		return notJSON(fmt.Errorf("it has %.40s in place of an array", array))
	}
	for decoder.More() {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return notJSON(err)
		}
		if err := use(item); err != nil {
			return err
		}
	}
	return nil
}

func isMissing(value json.RawMessage) bool { return value == nil || string(value) == "null" }

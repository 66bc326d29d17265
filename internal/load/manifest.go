package load

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/feed"
)

// A Feed is a manifest and its folder. It reads nothing outside that.
type Feed struct {
	export.Manifest
	folder      *os.Root
	isSelection bool // Select has chosen some of the tables
	unselected  []export.ManifestTable
}

// ErrNotJSON is wrapped by Open's error for a file that does not even start as a manifest, such as a CSV file.
var ErrNotJSON = errors.New("is not a manifest's JSON")

// Open reads a manifest. Unless it fails, Close must be called.
func Open(manifest string) (*Feed, error) {
	data, _, err := feed.ReadManifest(manifest)
	if err != nil {
		return nil, explainName(manifest, err)
	}
	m, err := decodeManifest(data)
	if err != nil {
		return nil, fmt.Errorf("cannot read the manifest %s: %w", manifest, err)
	}
	dir, _ := filepath.Split(manifest)
	folder, err := os.OpenRoot(dir + ".")
	if err != nil {
		return nil, err
	}
	return &Feed{Manifest: m, folder: folder}, nil
}

// Close lets go of the folder.
func (f *Feed) Close() { _ = f.folder.Close() }

// explainName gives a better error than err if the name is that of a feed's folder, or of a file of rows.
func explainName(name string, err error) error {
	info, statErr := os.Stat(name)
	switch {
	case statErr != nil:
	case info.IsDir():
		if manifests := feed.FindManifests(name); len(manifests) > 0 {
			return fmt.Errorf("%s is a folder: name the manifest in it, %s", name, list(manifests))
		}
		return fmt.Errorf("%s is a folder, and has no manifest: export writes one with --manifest", name)
	case info.Mode().IsRegular() && startsAsOther(name):
		return fmt.Errorf("%s %w, which export writes with --manifest", name, ErrNotJSON)
	}
	return err
}

// startsAsOther reports whether a file starts with something other than a JSON object.
func startsAsOther(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	start = bytes.TrimLeft(start, "\uFEFF \t\r\n")
	return len(start) > 0 && start[0] != '{'
}

// decodeManifest is json.Unmarshal, but stops at the first column or sequence that has no name, and at the first file
// that has no hash. Each is far larger in memory than the few bytes of its JSON, so a damaged manifest could otherwise
// take gigabytes.
func decodeManifest(data []byte) (export.Manifest, error) {
	var stored struct {
		export.Manifest
		Options   map[string]json.RawMessage `json:"options"`
		Tables    json.RawMessage            `json:"tables"`
		Sequences json.RawMessage            `json:"sequences"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return export.Manifest{}, err
	}
	m := stored.Manifest
	m.Options = decodeOptions(stored.Options)

	err := feed.DecodeEach(stored.Tables, func(stored storedTable) error {
		table, err := stored.decode()
		m.Tables = append(m.Tables, table)
		return err
	})
	if err != nil {
		return m, err
	}
	err = feed.DecodeEach(stored.Sequences, func(sequence export.ManifestSequence) error {
		m.Sequences = append(m.Sequences, sequence)
		return needName("sequence", sequence.Name)
	})
	return m, err
}

// A storedTable is a table's entry whose longest lists are still JSON.
type storedTable struct {
	export.ManifestTable
	Columns json.RawMessage `json:"columns"`
	Files   json.RawMessage `json:"files"`
}

func (stored storedTable) decode() (export.ManifestTable, error) {
	table := stored.ManifestTable
	err := feed.DecodeEach(stored.Columns, func(column export.ManifestColumn) error {
		table.Columns = append(table.Columns, column)
		return needName("column", column.Name)
	})
	if err != nil {
		return table, err
	}
	// A load checks each file's count of rows, so the table's is taken from those.
	table.Rows = 0
	err = feed.DecodeEach(stored.Files, func(file export.ManifestFile) error {
		if len(file.SHA256) != hex.EncodedLen(sha256.Size) {
			return fmt.Errorf("it has no SHA-256 for the file %q", excerpt(file.Path))
		}
		table.Files = append(table.Files, file)
		table.Rows += file.Rows
		return nil
	})
	return table, err
}

// decodeOptions keeps the strings and bools, which are all that a load uses.
func decodeOptions(stored map[string]json.RawMessage) map[string]any {
	options := map[string]any{}
	for name, value := range stored {
		var text string
		var flag bool
		switch {
		case string(value) == "null":
		case json.Unmarshal(value, &text) == nil:
			options[name] = text
		case json.Unmarshal(value, &flag) == nil:
			options[name] = flag
		}
	}
	return options
}

func needName(kind, name string) error {
	if name == "" {
		return fmt.Errorf("one of its %ss has no name", kind)
	}
	return nil
}

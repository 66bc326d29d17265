package format

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Kind is one line in the table of formats.
type Kind struct {
	ID          int    // its export.Format
	Name        string // in the command and in a manifest
	ContentType string
	Extensions  []string // that stand for it in a file's name
	takes       option   // the options that it takes; the others are refused
}

// The table of formats.
var (
	CSV         = &Kind{0, "csv", "text/csv; charset=utf-8", []string{".csv", ".tsv"}, null | delimiter | quoting | crlf}
	Text        = &Kind{1, "text", "text/plain; charset=utf-8", nil, null | delimiter}
	Spreadsheet = &Kind{2, "spreadsheet", "text/csv; charset=utf-8", nil, null | delimiter | quoting | crlf | decimalComma}
	JSON        = &Kind{3, "json", "application/json", []string{".json"}, numbersAsStrings}
	JSONLines   = &Kind{4, "jsonl", "application/x-ndjson", []string{".jsonl", ".ndjson"}, numbersAsStrings}
	Aligned     = &Kind{5, "aligned", "text/plain; charset=utf-8", nil, null}
	XLSX        = &Kind{100, "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", []string{".xlsx"}, null | asText}
	Parquet     = &Kind{101, "parquet", "application/vnd.apache.parquet", []string{".parquet"}, asText | parquetTypes}

	Kinds = []*Kind{CSV, Text, Spreadsheet, JSON, JSONLines, Aligned, XLSX, Parquet}
)

// A Constructor returns the format for options that its Kind has checked.
type Constructor func(Options) (Format, error)

// Linked holds the formats that the program links, by their ID. It is filled by init functions.
var Linked = map[int]Constructor{}

// Named returns the format with this name in any case, or nil.
func Named(name string) *Kind {
	return find(func(k *Kind) bool { return strings.EqualFold(k.Name, name) })
}

// WithID returns the format that an export.Format stands for, or nil.
func WithID(id int) *Kind { return find(func(k *Kind) bool { return k.ID == id }) }

// OfFile returns the format that a file's last extension stands for, or nil.
func OfFile(name string) *Kind {
	return find(func(k *Kind) bool { return slices.Contains(k.Extensions, strings.ToLower(filepath.Ext(name))) })
}

func find(match func(*Kind) bool) *Kind {
	if i := slices.IndexFunc(Kinds, match); i >= 0 {
		return Kinds[i]
	}
	return nil
}

// CheckFileName refuses a name that promises another format. People call any delimited text CSV, and JSON Lines JSON.
func (k *Kind) CheckFileName(name string) error {
	promised := OfFile(name)
	if promised == nil || promised == k || promised == CSV || promised == JSON && k == JSONLines {
		return nil
	}
	return fmt.Errorf("export: the name %s promises %s, but the format is %s", name, promised.Name, k.Name)
}

// CheckUniqueNames is the CheckColumns of a format whose readers find a column by its name.
func (k *Kind) CheckUniqueNames(names []string) error {
	var repeated []string
	seen := make(map[string]int, len(names))
	for _, name := range names {
		seen[name]++
		if seen[name] == 2 {
			repeated = append(repeated, strconv.Quote(name))
		}
	}
	if repeated == nil {
		return nil
	}
	return fmt.Errorf("export: more than one column is named %s, and a reader of %s would find only one: rename them with AS",
		strings.Join(repeated, " and "), k.Name)
}

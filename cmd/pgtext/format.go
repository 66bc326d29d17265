package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
)

var formats = []struct {
	name       string
	format     export.Format
	extensions []string // that choose it
}{
	{"csv", export.CSV, nil},
	{"text", export.Text, nil},
	{"spreadsheet", export.Spreadsheet, nil},
	{"json", export.JSON, []string{".json"}},
	{"jsonl", export.JSONLines, []string{".jsonl", ".ndjson"}},
	{"xlsx", xlsx.Format, []string{".xlsx"}},
	{"aligned", export.Aligned, nil},
}

// refusedExtensions promise a content that pgtext cannot write.
var refusedExtensions = []string{".xz", ".bz2", ".zip", ".parquet"}

func formatNames() string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return strings.Join(names, ", ")
}

// chooseFormat goes by --format, then by any of CSV's options, and then by the output's extension.
func (f *exportFlags) chooseFormat() (export.Format, error) {
	if f.given("format") {
		for _, known := range formats {
			if strings.EqualFold(known.name, f.format) {
				return known.format, nil
			}
		}
		return 0, fmt.Errorf("unknown format %q: want one of %s", f.format, formatNames())
	}
	extension := contentExtension(f.output)
	hasCSVOption := f.anyGiven("no-header", "delimiter", "null", "quote", "escape", "force-quote", "decimal-comma")
	for _, known := range formats {
		if slices.Contains(known.extensions, extension) {
			if !hasCSVOption {
				return known.format, nil
			}
			say("warning: %s gets CSV, since one of CSV's options is given. Say which you mean with --format", f.output)
		}
	}
	if slices.Contains(refusedExtensions, extension) && !hasCSVOption {
		return 0, fmt.Errorf("cannot write a %s file: the formats are %s, and .gz and .zst compress", extension, formatNames())
	}
	return export.CSV, nil
}

// contentExtension returns a name's extension in lower case, looking under one that chooses a compression.
func contentExtension(name string) string {
	name = strings.ToLower(name)
	if last := filepath.Ext(name); last == ".gz" || last == ".zst" || last == ".zstd" {
		name = strings.TrimSuffix(name, last)
	}
	return filepath.Ext(name)
}

func (f *exportFlags) options() (opts export.Options, err error) {
	opts = export.Options{DecimalComma: f.decimalComma, NumbersAsStrings: f.numbersAsStrings, FailIfEmpty: f.failIfEmpty}
	if opts.Format, err = f.chooseFormat(); err != nil {
		return opts, err
	}
	wantsNone := f.noHeader || f.given("header") && !f.header
	if opts.Format == export.Aligned && wantsNone {
		return opts, errors.New("an aligned table always has its header")
	}
	opts.Header = !wantsNone && opts.Format != export.JSON && opts.Format != export.JSONLines
	if f.given("null") {
		opts.Null = &f.null
	}
	character := func(flag, value string) rune {
		r, size := utf8.DecodeRuneInString(value)
		switch {
		case !f.given(flag):
			return 0
		case value == "tab" || value == `\t`:
			return '\t'
		case size == 0 || size != len(value):
			err = fmt.Errorf("--%s must be one character, not %q", flag, value)
		}
		return r
	}
	opts.Delimiter, opts.Quote, opts.Escape = character("delimiter", f.delimiter), character("quote", f.quote), character("escape", f.escape)
	if opts.ForceQuoteAll = slices.Contains(f.forceQuote, "*"); err == nil && !opts.ForceQuoteAll {
		opts.ForceQuote, err = parseNameLists("force-quote", f.forceQuote)
	}
	if err != nil {
		return opts, err
	}
	return opts, opts.Validate()
}

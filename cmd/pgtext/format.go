package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/compress"
)

var formats = []export.Format{
	export.CSV, export.Text, export.Spreadsheet, export.JSON, export.JSONLines, export.Aligned, xlsx.Format, parquet.Format,
}

// formatOfExtension has the extensions that choose a format. Any other gets CSV.
var formatOfExtension = map[string]export.Format{
	".json": export.JSON, ".jsonl": export.JSONLines, ".ndjson": export.JSONLines, ".xlsx": xlsx.Format, ".parquet": parquet.Format,
}

// extension returns that of the output's name in lower case, without any .gz or .zst.
func (f *exportFlags) extension() string {
	return strings.ToLower(filepath.Ext(compress.Trim(f.output)))
}

func formatNames() (names []string) {
	for _, format := range formats {
		names = append(names, format.String())
	}
	return names
}

// options returns the options of the export, as far as the flags give them.
func (f *exportFlags) options() (opts export.Options, err error) {
	opts = export.Options{
		AnyFileName:      f.given("format"),
		CRLF:             f.crlf,
		DecimalComma:     f.decimalComma,
		FailIfEmpty:      f.failIfEmpty,
		NumbersAsStrings: f.numbersAsStrings,
	}
	opts.Format, err = f.chooseFormat()
	if err != nil {
		return opts, err
	}
	opts.Header, err = f.chooseHeader(opts.Format)
	if err != nil {
		return opts, err
	}
	if f.given("null") {
		opts.Null = &f.null
	}
	if err := f.setDelimiter(&opts); err != nil {
		return opts, err
	}
	if err := f.setQuoting(&opts); err != nil {
		return opts, err
	}
	if err := f.setTypes(&opts); err != nil {
		return opts, err
	}
	return opts, opts.Validate()
}

// chooseFormat goes by --format, and then by the output's extension.
func (f *exportFlags) chooseFormat() (export.Format, error) {
	if f.given("format") {
		return export.ParseFormat(f.format)
	}
	if format, ok := formatOfExtension[f.extension()]; ok {
		return format, nil
	}
	return export.CSV, nil
}

func (f *exportFlags) chooseHeader(format export.Format) (bool, error) {
	wantsNone := f.noHeader || f.given("header") && !f.header
	if wantsNone && format == export.Aligned {
		return false, errors.New("an aligned table always has its header")
	}
	return !wantsNone && format != export.JSON && format != export.JSONLines, nil
}

func (f *exportFlags) setDelimiter(opts *export.Options) (err error) {
	isCSV := opts.Format == export.CSV || opts.Format == export.Spreadsheet
	if isCSV && f.extension() == ".tsv" && !f.given("delimiter") {
		opts.Delimiter = '\t'
		return nil
	}
	opts.Delimiter, err = f.character("delimiter", f.delimiter)
	return err
}

func (f *exportFlags) setQuoting(opts *export.Options) (err error) {
	opts.Quote, err = f.character("quote", f.quote)
	if err != nil {
		return err
	}
	opts.Escape, err = f.character("escape", f.escape)
	if err != nil {
		return err
	}
	if slices.Contains(f.forceQuote, "*") {
		opts.ForceQuoteAll = true
		return nil
	}
	opts.ForceQuote, err = parseNameLists("force-quote", f.forceQuote)
	return err
}

// character reads the value of a flag that takes one character. It returns 0 if the flag is not given.
func (f *exportFlags) character(flag, value string) (rune, error) {
	r, size := utf8.DecodeRuneInString(value)
	switch {
	case !f.given(flag):
		return 0, nil
	case value == "tab" || value == `\t`:
		return '\t', nil
	case size == 0 || size != len(value):
		return 0, fmt.Errorf("--%s must be one character, not %q", flag, value)
	}
	return r, nil
}

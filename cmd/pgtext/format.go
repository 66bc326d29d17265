package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/compress"
	"github.com/pgtext/pgtext/internal/format"
)

func formatNames() (names []string) {
	for _, kind := range format.Kinds {
		names = append(names, kind.Name)
	}
	return names
}

// chooseFormat goes by --format, and then by the output's extension.
func (f *exportFlags) chooseFormat() (export.Format, error) {
	name := f.format
	if !f.given("format") {
		name = cmp.Or(format.OfFile(compress.Trim(f.output)), format.CSV).Name
	}
	chosen, err := export.ParseFormat(name)
	return chosen, cmp.Or(err, compress.CheckName(f.output))
}

func (f *exportFlags) options() (opts export.Options, err error) {
	opts = export.Options{DecimalComma: f.decimalComma, NumbersAsStrings: f.numbersAsStrings, FailIfEmpty: f.failIfEmpty, CRLF: f.crlf}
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
	isCSV := opts.Format == export.CSV || opts.Format == export.Spreadsheet
	if isCSV && !f.given("delimiter") && strings.EqualFold(filepath.Ext(compress.Trim(f.output)), ".tsv") {
		opts.Delimiter = '\t'
	}
	if opts.ForceQuoteAll = slices.Contains(f.forceQuote, "*"); err == nil && !opts.ForceQuoteAll {
		opts.ForceQuote, err = parseNameLists("force-quote", f.forceQuote)
	}
	if err == nil {
		opts.AsText, err = parseNameLists("as-text", f.asText)
	}
	if err != nil {
		return opts, err
	}
	return opts, opts.Validate()
}

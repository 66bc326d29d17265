package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

// partMark in the output's name asks for one file for each job.
const partMark = "{part}"

// exportFlags holds the flags of "pgtext export" as they were typed.
type exportFlags struct {
	connection
	command, file, output            string
	params                           []string
	format, delimiter, quote, escape string
	null, forceQuote                 string
	noHeader, decimalComma           bool
	table, columns, where            string
	snapshot, shard                  string
	jobs                             int
	readWrite, quiet                 bool
}

func (f *exportFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.addFlags(cmd)
	flags.StringVarP(&f.command, "command", "c", "", "the query's `SQL`")
	flags.StringVarP(&f.file, "file", "f", "", "read the query from this `file`, or - for stdin")
	flags.StringVarP(&f.table, "table", "t", "", "export this table or view; the `name` is read as in SQL")
	flags.StringArrayVar(&f.params, "param", nil, "`value` for $1, then for $2 and so on; repeat the flag")
	flags.StringVarP(&f.output, "output", "o", "", "write this `file`, not stdout; .gz and .zst compress, and "+partMark+" makes a file for each job")
	flags.StringVar(&f.timeZone, "timezone", "", "print times in this `zone` (default the session's)")
	flags.BoolVar(&f.readWrite, "read-write", false, "let the query write; it is committed once the output is whole")

	flags.StringVar(&f.format, "format", "csv", "`name` of the format: csv, text or spreadsheet")
	flags.BoolVar(&f.noHeader, "no-header", false, "leave out the line of column names")
	flags.StringVar(&f.delimiter, "delimiter", "", "`character` between fields, or tab (default a comma; a tab for text)")
	flags.StringVar(&f.null, "null", "", "`text` for NULL (default nothing; \\N for text)")
	flags.StringVar(&f.quote, "quote", "", "quoting `character` (default \")")
	flags.StringVar(&f.escape, "escape", "", "`character` before a quote inside quotes (default the quote)")
	flags.StringVar(&f.forceQuote, "force-quote", "", "always quote these `columns`, or * for all")
	flags.BoolVar(&f.decimalComma, "decimal-comma", false, "in a spreadsheet, write 1,5 for 1.5 and ; between fields")

	flags.StringVar(&f.columns, "columns", "", "with -t, only these `columns`, with commas between")
	flags.StringVar(&f.where, "where", "", "with -t, only the rows that meet this SQL `condition`")
	flags.IntVarP(&f.jobs, "jobs", "j", 1, "with -t, read on `N` connections; rows come in no particular order")
	flags.StringVar(&f.snapshot, "snapshot", "", "with -t, export the instant with this `ID`, from \"pgtext snapshot\"")
	flags.StringVar(&f.shard, "shard", "", "with --snapshot, export only share `i/n`, counted from 1")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no progress and no summary")

	complete(cmd, "format", "csv", "text", "spreadsheet")
}

// check finds the flags that do not go together.
func (f *exportFlags) check(given func(flag string) bool) error {
	sources := 0
	for _, flag := range []string{"command", "file", "table"} {
		if given(flag) {
			sources++
		}
	}
	if sources != 1 {
		return errors.New("give exactly one of -c SQL, -f FILE and -t TABLE")
	}
	if f.jobs < 1 {
		return errors.New("--jobs must be at least 1")
	}
	if given("output") && f.output == "" {
		return errors.New("-o needs a file name, or - for stdout")
	}
	if given("table") {
		if f.readWrite {
			return errors.New("--read-write is for a query; a table is only read")
		}
		return nil
	}
	for _, flag := range []string{"columns", "where", "snapshot", "shard"} {
		if given(flag) {
			return fmt.Errorf("--%s needs -t TABLE", flag)
		}
	}
	if f.jobs > 1 || strings.Contains(f.output, partMark) {
		return errors.New("--jobs and " + partMark + " need -t TABLE: a query cannot be split")
	}
	return nil
}

func (f *exportFlags) options(given func(flag string) bool) (export.Options, error) {
	opts := export.Options{Header: !f.noHeader, DecimalComma: f.decimalComma, ForceQuoteAll: f.forceQuote == "*"}
	var ok bool
	formats := map[string]export.Format{"csv": export.CSV, "text": export.Text, "spreadsheet": export.Spreadsheet}
	if opts.Format, ok = formats[strings.ToLower(f.format)]; !ok {
		return opts, fmt.Errorf("unknown format %q: want csv, text or spreadsheet", f.format)
	}
	if given("null") {
		opts.Null = &f.null
	}
	var err error
	character := func(flag, value string) rune {
		r, size := utf8.DecodeRuneInString(value)
		switch {
		case !given(flag):
			return 0
		case value == "tab" || value == `\t`:
			return '\t'
		case size == 0 || size != len(value):
			err = fmt.Errorf("--%s must be one character, not %q", flag, value)
		}
		return r
	}
	opts.Delimiter, opts.Quote, opts.Escape = character("delimiter", f.delimiter), character("quote", f.quote), character("escape", f.escape)
	if err == nil && given("force-quote") && !opts.ForceQuoteAll {
		opts.ForceQuote, err = parseNames("force-quote", f.forceQuote)
	}
	if err != nil {
		return opts, err
	}
	return opts, opts.Validate()
}

func (f *exportFlags) tableSpec(given func(flag string) bool) (spec export.TableSpec, err error) {
	spec = export.TableSpec{Name: f.table, Where: f.where, Args: f.args(), Jobs: f.jobs, Snapshot: f.snapshot}
	if given("columns") {
		if spec.Columns, err = parseNames("columns", f.columns); err != nil {
			return spec, err
		}
	}
	if given("snapshot") && f.snapshot == "" { // most likely an unset variable
		return spec, errors.New("--snapshot is empty")
	}
	if given("shard") {
		i, n, _ := strings.Cut(f.shard, "/")
		spec.Shard, _ = strconv.Atoi(i) // 0 on error
		if spec.Shards, err = strconv.Atoi(n); err != nil || spec.Shards < 1 {
			return spec, fmt.Errorf("--shard must look like 2/8, not %q", f.shard)
		}
	}
	return spec, spec.Validate()
}

func (f *exportFlags) args() []any {
	args := make([]any, len(f.params))
	for i, param := range f.params {
		args[i] = param
	}
	return args
}

// parseNames reads a list of names as SQL does: folded to lower case, unless in double quotes.
func parseNames(flag, list string) (names []string, _ error) {
	wantName := true
	for t := range sqlscan.Tokens(list) {
		switch quotes := strings.Count(t.Text, `"`); {
		case t.Kind == sqlscan.Blank:
			continue
		case wantName && t.Kind == sqlscan.Word:
			names = append(names, strings.Map(lowerASCII, t.Text))
		case wantName && t.Kind == sqlscan.Name && quotes%2 == 0 && len(t.Text) > 2:
			names = append(names, strings.ReplaceAll(t.Text[1:len(t.Text)-1], `""`, `"`))
		case wantName || !t.Is(","):
			return nil, namesError(flag, list)
		}
		wantName = !wantName
	}
	if wantName {
		return nil, namesError(flag, list)
	}
	return names, nil
}

func namesError(flag, list string) error {
	return fmt.Errorf(`--%s must be column names with commas between, such as id,"Full Name", not %q`, flag, list)
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}
